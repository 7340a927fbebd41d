from pathlib import Path

import lxml.html
import nbformat
import pandas as pd
from nbclient import NotebookClient

from finloom.report.plot import line_chart

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "backtest.ipynb"
NASTY = "</title><script>alert(1)</script>"


def test_the_example_runs_from_files_to_a_backtest(tmp_path):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        output["data"].get("text/html", output["data"]["text/plain"])
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        if output["output_type"] == "execute_result"
    ]
    _, summary, store, _, network, _, study, result, _, forecast = shown
    assert summary.startswith("Added ") and "15,048 prices" in summary
    assert "<td>15,048</td>" in store and "backdated" in store
    assert "Halcyra Semiconductor Inc</text>" in network and network.count("<path") > 20
    assert study.count("<polygon") == 1
    assert "Holding the top" in result and "<td>ridge</td>" in result and result.count("<svg") == 2
    assert "reasons" in forecast and (tmp_path / "report.html").exists()


def test_displays_keep_text_as_text_and_hold_only_what_was_known(store):
    assert "Nothing is in it" in store._repr_html_() and "0 edges" in store.network()._repr_html_()
    facts = {"subject": [NASTY, "Later"], "relation": "supplies", "object": "Buyer", "evidence": NASTY}
    store.ingest(pd.DataFrame(facts | {"published_at": ["2020-01-02", "2020-06-01"]}))
    view = store.as_of("2020-03-02")
    picture = lxml.html.fromstring(view.network()._repr_html_())
    assert not picture.xpath("//script") and "Later" not in picture.text_content()
    assert sorted(picture.xpath("//text/text()")) == [NASTY[:29] + "…", "Buyer"]
    assert lxml.html.fromstring(view._repr_html_()).xpath("//td/text()") == ["facts", "1", "2020-01-02", "2020-01-02"]
    assert "Nothing was known by then" in store.as_of("2019-01-01")._repr_html_()


def test_a_line_steps_over_gaps_and_may_be_flat():
    chart = lxml.html.fromstring(line_chart(pd.DataFrame({NASTY: [2.0, None, 2.0]})))
    assert chart.xpath("//polyline/@points") == ["52.0,114.0 746.0,114.0"]
    assert not chart.xpath("//script") and NASTY in chart.text_content()
