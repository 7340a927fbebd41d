import re

import pandas as pd

from finloom.forecast.charts import Chart
from finloom.report.page import page

NASTY = "</script><img src=x onerror=document.title=1><b>"


def test_a_browser_draws_every_kind_of_chart_and_text_stays_text(tmp_path, tab):
    series = pd.DataFrame({NASTY: [1.0, 2], f"{NASTY} low": 0.5, f"{NASTY} high": 3, "other": 1}, [NASTY, "b"])
    points = pd.DataFrame({"x": [1, 2], "y": [3, 4], "group": [NASTY, "b"]})
    charts = [Chart(NASTY, kind, series, NASTY, NASTY, NASTY) for kind in ("line", "bar", "heatmap", "table")]
    path = tmp_path / "report.html"
    path.write_text(page(NASTY, NASTY, [NASTY], [*charts, Chart("", "scatter", points)], [NASTY]), encoding="utf-8")
    tab.goto(path.as_uri())
    tab.wait_for_selector("#chart-4 .trace")
    dom = tab.content()
    shown = re.sub(r'(?s)<script.*?</script>|data-unformatted=".*?"', "", dom)
    drawn = [re.findall(r'class="(trace scatter|trace bars|hm)\b', part) for part in shown.split("<h2>")[1:6]]
    assert drawn == [["trace scatter"] * 4, ["trace bars"] * 2, ["hm"], [], ["trace scatter"] * 2]
    assert "<img" not in shown and "<b>" not in shown and "<title>&lt;/script" in shown
    assert re.search(r'class="legendtext"[^>]*>&lt;/script&gt;&lt;img', shown)
