from datetime import datetime

from finloom.sources.text import pdf


def printed(*pages):
    """A PDF with these lines on each page, made in 2001."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</CreationDate(D:20010101120000Z)>>"]
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for lines in pages:
        stream = "BT /F 10 Tf 14 TL 50 750 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    kids = " ".join(f"{number} 0 R" for number in range(4, len(objects), 2))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode()


def test_paragraphs_cross_pages_and_leave_out_tables_and_page_numbers(load, write):
    first = ["Results", "Halden Optics said on Monday that its revenue for the quarter rose to", "1"]
    [document] = load(write("a.pdf", printed(first, ["$412 million.", "Revenue $ 412 $ 378", "Thank you."]))).documents
    assert document.text == f"Results\n\n{first[1]}\n$412 million.\n\nThank you."
    assert document.published is None


def test_a_dateline_dates_it(load, write):
    [document] = load(write("a.pdf", printed(["AKRON, Ohio, March 15, 2021 - Halden said that sales rose."]))).documents
    assert (document.published.at, document.dated_by) == (datetime(2021, 3, 15), "dateline")


def test_scans_damage_and_the_limit_are_named(load, write, monkeypatch):
    assert "OCR" in load(write("a.pdf", printed([], []))).problems[0].cause
    partly = load(write("b.pdf", printed(["Cover"], [], [])))
    assert (len(partly.documents), "2 of its 3 pages" in partly.problems[0].cause) == (1, True)
    assert "damaged" in load(write("c.pdf", printed(["Cover"])[:60])).problems[0].cause
    monkeypatch.setattr(pdf, "MOST_PAGES", 1)
    assert "limit" in load(write("d.pdf", printed(["a"], ["b"]))).problems[0].cause
