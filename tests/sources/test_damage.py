"""Files that `tools/fuzz.py` found to end in a traceback."""

import pytest


@pytest.mark.parametrize(
    "table",
    [
        "execution_date,split_from,split_to\n2020-08-31,1,1e308\n2021-08-31,1,4\n",
        "execution_date,split_from,split_to\n2020-08-31,1e-308,1\n2021-08-31,1,4\n",
        "period_end,revenue (millions)\n2021-03-31,(1e308)\n2021-06-30,7\n",
    ],
)
def test_a_number_that_would_overflow_costs_only_its_row(load, write, table):
    found = load(write("AAPL.csv", table))
    assert (len(found.rows), [problem.row for problem in found.problems]) == (1, [2])


def test_an_unknown_date_tag_with_attributes_is_passed_over(load, write):
    item = '<item><title>Up</title><pubDate>15 Mar 2021 08:30 GMT</pubDate><date kind="x">one</guid></item>'
    [document] = load(write("a.xml", f'<rss version="2.0"><channel>{item}</channel></rss>')).documents
    assert document.published.at.day == 15
