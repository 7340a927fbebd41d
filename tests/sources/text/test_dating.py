import pytest


@pytest.mark.parametrize(
    "text",
    [
        "Acme rises\n\nNEW YORK, March 15, 2021 (Reuters) - Acme said it would buy Bolt.",
        "ST. PAUL, Minn., Mar. 15, 2021 /PRNewswire/ -- Acme said it would buy Bolt.",
        "Silicon Valley, CA (March 15, 2021) – Acme said it would buy Bolt.",
        "Cupertino, California — March 15, 2021 — Acme said it would buy Bolt.",
        "Zurich, 15 March 2021: Acme said it would buy Bolt.",
        "For Immediate Release: Monday, March 15th, 2021\nAcme said it would buy Bolt.",
        "Published: March 1, 2021\nUpdated: 2021-03-15\nAcme said it would buy Bolt.",
    ],
)
def test_a_dateline_dates_a_text_that_has_no_other_date(load, write, text):
    for path in write("a.txt", text), write("a.jsonl", [{"text": text}]), write("since-2020-01-01.txt", text):
        [document] = load(path).documents
        assert (str(document.published.at.date()), document.published.date_only) == ("2021-03-15", True)
        assert (document.dated_by, document.text) == ("dateline", text)
    [document] = load(write("2021-04-01.txt", text)).documents
    assert (document.published.at.month, document.dated_by) == (4, "path")


@pytest.mark.parametrize(
    "text",
    [
        "Annual report\n\nDecember 31, 2020\n\nAcme said it would buy Bolt.",
        "Fourth Quarter, December 31, 2020 - revenue rose by a tenth.",
        "On March 15, 2021, Acme said it would buy Bolt.",
        "Effective date: March 15, 2021\nAcme will buy Bolt.",
        "Acme sold bonds with a payment\ndate March 15, 2021.",
        "Acme Corp - December 31, 2020 - Unaudited",
        "NEW YORK, March 15 (Reuters) - Acme said it would buy Bolt in 2021.",
    ],
)
def test_a_date_that_the_text_speaks_of_is_no_dateline(load, write, text):
    assert load(write("a.txt", text)).documents[0].published is None
