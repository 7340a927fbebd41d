import re

import pytest

from finloom.calls.reading import CallReading

TITLE = "Marlow Corp Q3 2021 Earnings Call"


@pytest.mark.parametrize(
    ("said", "lines"),
    [
        ("Sales of $275 million increased 12% on higher prices.", ["Q3 sales rose 12 percent to $275 million."]),
        ("Marlow's revenue was $40 million, against a tough year.", ["Q3 revenue $40 million."]),
        ("Revenue was $40 million compared to $44 million last year.", ["Q3 revenue $40 million versus $44 million."]),
        ("Revenue fell 5% sequentially to $73 million.", ["Q3 revenue $73 million."]),
        ("Adjusted EPS decreased from $0.62 to $0.21.", ["Q3 adjusted earnings per share $0.21."]),
        ("We delivered $0.44 of earnings per share on an adjusted basis.", ["Q3 adjusted earnings per share $0.44."]),
        (
            "We had a net loss of $9 million, or $0.48 per share, compared with net income of $3 million.",
            ["Q3 net loss $9 million.", "Q3 loss per share $0.48."],
        ),
        (
            "We are raising our full-year EPS guidance from $2.40 to $2.60 to $2.55 to $2.65.",
            ["Raises FY earnings per share view to $2.55 to $2.65."],
        ),
        (
            "For the fourth quarter we expect sales to decline between 3% and 5%.",
            ["Sees Q4 sales down 3 to 5 percent."],
        ),
        (
            "Turning to our outlook for next year. We expect capex of €90 million.",
            ["Sees next year capital expenditures €90 million."],
        ),
        ("In Marine, revenue rose 30% to $180 million.", []),
        ("Software revenue rose 30% to $180 million.", []),
        ("Currency increased sales by nearly $70 million.", []),
        ("We expect a $0.30 earnings per share headwind.", []),
        ("Sales and net income were $90 million and $8 million, respectively.", []),
        ("If rates fall, EPS would be $2.10.", []),
        ("We do not expect revenue of $2 billion.", []),
        ("Last year, revenue was $700 million.", []),
        ("We no longer expect full-year EPS of $2.00.", []),
        ("We are unable to reaffirm our EPS guidance of $2.00.", []),
        ("Our full-year EPS guidance of $2.00 has been withdrawn.", []),
        ("Analysts expect fourth quarter EPS of $0.55.", []),
        ("Revenue will be $2 billion only if the deal closes.", []),
        ("In a downside scenario, EPS is $1.00.", []),
        ("The claim that revenue fell 20% is simply wrong.", []),
        ("We raised prices, and we expect full-year revenue of $2 billion.", ["Sees FY revenue $2 billion."]),
        ("We are raising our outlook and now expect EPS of $2.00.", ["Raises earnings per share view to $2.00."]),
        (
            "We are raising our revenue guidance to $2 billion and maintaining EPS guidance of $2.00.",
            ["Raises revenue view to $2 billion.", "Reaffirms earnings per share view $2.00."],
        ),
    ],
)
def test_figures_of_the_whole_company(said, lines):
    assert [figure.text for figure in CallReading(said, title=TITLE).figures] == lines


def test_a_loss_and_a_range_are_numbers():
    [figure] = CallReading("For 2022 we expect a loss per share of between $0.23 and $0.31.").figures
    assert (figure.status, figure.low, figure.value, figure.high, figure.unit) == (
        "forecast",
        -0.31,
        -0.27,
        -0.23,
        "USD",
    )


def test_bad_news_is_in_the_summary_with_its_condition():
    said = "Revenue rose 2% to $90 million. And we have suspended the dividend, which had cost us dearly."
    assert CallReading(said).summary()[1].text == "Suspended dividend."
    said = "We agreed to acquire Quill for $2 billion in cash, which is subject to approval."
    assert CallReading(said).summary()[0].text.endswith("subject to approval.")


@pytest.mark.parametrize(
    ("said", "line"),
    [
        ("As Keith noted, revenue was $9 million.", "Revenue $9 million."),
        ("Looking at the P&L, consolidated sales were $9 million.", "Sales $9 million."),
        ("We are forecasting EPS from $0.60 to $0.70.", "Sees earnings per share $0.60 to $0.70."),
        ("We estimate that EPS could range from $0.25 to $0.45.", "Sees earnings per share $0.25 to $0.45."),
        ("We expect earnings of $1.70 to $1.90.", "Sees earnings per share $1.70 to $1.90."),
        (
            "So far, we have agreed to sell $9 million of assets.",
            "So far, we have agreed to sell $9 million of assets.",
        ),
        (
            "We reduced headcount by 6%, most of which was in sales.",
            "Reduced headcount by 6%, most of which was in sales.",
        ),
    ],
)
def test_a_summarys_line(said, line):
    assert [bullet.text for bullet in CallReading(said).summary()] == [line]


def test_guidance_for_cash_flow_is_in_the_summary():
    said = "EPS was $1.10. We expect EPS of $4 to $5. We expect free cash flow of $7 million to $9 million."
    assert CallReading(said).summary()[2].text == "Sees free cash flow $7 million to $9 million."


def test_no_summary_has_a_figure_that_its_sentence_lacks(data):
    import tarfile

    with tarfile.open(data / "ectsum" / "ectsum_final.tar.xz") as archive:
        members = (member for member in archive if "/train/ects/" in member.name)
        texts = [archive.extractfile(member).read().decode() for member, _ in zip(members, range(25), strict=False)]
    bullets = [bullet for text in texts for bullet in CallReading(text.replace("\n", "\n\n")).summary()]
    assert len(bullets) > 50
    for bullet in bullets:
        figures = re.findall(r"(?<![QH\d])\d+(?:[.,]\d+)*", bullet.text)
        assert all(figure in bullet.quote.evidence for figure in figures), bullet
