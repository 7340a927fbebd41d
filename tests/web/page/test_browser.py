import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import finloom
from finloom.report.page import page

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(tab, client):
    tab.set_default_timeout(60_000)
    tab.on("dialog", lambda dialog: pytest.fail("a document's script ran"))

    def visit(path, served=client, forecasts=False):
        if not forecasts:
            tab.route("**/part/forecast*", lambda route: route.fulfill(body=""))  # they cost seconds
        assert tab.goto(str(served.base_url.join(path))).ok
        expect(tab.locator("#waiting")).to_be_hidden()

    return visit


def edge(tab, words):
    return tab.locator(f'#network .edge[aria-label*="{words}"]')


def test_the_date_rules_every_panel_and_the_search_and_back_undoes_it(tab, visit):
    visit("/?as_of=2021-02-10")
    tab.keyboard.press("/")
    tab.keyboard.type("latec")
    expect(tab.get_by_role("listbox")).to_contain_text("Nothing of that name was known on 2021-02-10")
    tab.fill("#pick-q", "hlcy")
    expect(tab.get_by_role("option")).to_contain_text("Halcyra")
    tab.keyboard.press("Enter")
    expect(edge(tab, "Tindrel")).to_have_class("edge rumoured new")
    expect(edge(tab, "Tindrel")).to_have_text("rumoured: acquires")
    assert not re.search("Latecomer|denied|940|2021-0[34]", tab.inner_html("main"))
    expect(tab.locator("#quote")).to_have_text("127.00 at the close of 2021-02-10")
    expect(tab.locator("#prices .event.rumoured")).to_have_text("?")

    tab.fill("#day", "2021-04-06")
    expect(edge(tab, "Tindrel")).to_have_class("edge denied new")
    assert tab.url.endswith("as_of=2021-04-06&since=2021-02-10")
    assert tab.locator("#network .edge.new").count() == 2 and edge(tab, "Latecomer Software, new").count()
    expect(tab.locator("#figures td.new")).to_have_text("940m +17.5%")
    expect(tab.locator("#prices .event.denied")).to_have_text("×")
    expect(tab.locator("#timeline li").first).to_contain_text("2021-04-05")

    tab.go_back()
    expect(edge(tab, "Tindrel")).to_have_class("edge rumoured new")
    expect(tab.locator("#day")).to_have_value("2021-02-10")
    entries = tab.evaluate("history.length")
    tab.focus("#slider")
    for _ in range(10):
        tab.keyboard.press("ArrowLeft")
    expect(tab).to_have_title("Halcyra Semiconductor on 2021-01-31 · Finloom")
    assert not edge(tab, "Tindrel").count() and tab.evaluate("history.length") <= entries + 1
    expect(tab.locator("#slider")).to_be_focused()


def test_filter_open_and_read_the_sources_by_mouse_and_keyboard(tab, visit):
    visit("/entity?entity=HLCY")
    tab.click(".node:has-text('Oskavel')")
    expect(edge(tab, "Pelmar Mining supplies")).to_be_visible()
    tab.keyboard.press("ArrowRight")
    expect(edge(tab, "Oskavel Wafer supplies")).to_be_focused()
    tab.keyboard.press("Enter")
    expect(tab.locator("#sources mark")).to_have_text(["Oskavel Wafer", "Halcyra Semiconductor"])
    expect(tab.locator("#sources a[target]")).to_have_attribute("href", "https://wire.example/1")
    tab.keyboard.press("Escape")
    tab.click("#timeline a:has-text('940 million')")
    expect(tab.locator("#sources mark")).to_have_text(["Halcyra Semiconductor", "revenue", "12%", "$940 million"])
    tab.click("text=Whole text")
    expect(tab.locator("#passage")).to_have_text("Halcyra Semiconductor 🎉 said revenue rose 12% to $940 million.")
    tab.go_back()
    tab.click("#status-denied")
    expect(tab.locator("#network a.edge")).to_have_text(["denied: acquires"])
    tab.click("#reset")
    expect(tab.locator("#reset")).to_be_hidden()
    tab.click("#relations summary")
    tab.click("#relation-supplies")
    expect(tab.locator("#network a.edge")).to_contain_text(["supplies"] * 3)
    expect(tab.locator("#network a.edge")).to_have_count(3)
    tab.select_option("#confidence", "0.9")
    expect(tab).to_have_url(re.compile("relation=supplies&confidence=0.9"))
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_text_stays_text(tab, visit):
    def is_clean():
        return not tab.locator("body :is(script, img[onerror], [href*=javascript])").count()

    visit("/entity?entity=HLCY")
    edge(tab, "sues").locator("text").hover()
    expect(tab.locator("#tip b")).to_contain_text("<script>alert(1)</script> sues Halcyra")
    assert is_clean()
    edge(tab, "Tindrel").locator("text").click()
    expect(tab.locator("#sources li")).to_contain_text(["<script>"] * 2)
    tab.fill("#pick-q", "img")
    expect(tab.get_by_role("listbox")).to_contain_text("<script>")
    assert is_clean()
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_contain_text("<script>")
    tab.click("text=Paths from here")
    tab.fill("#pick-to", "Pelmar")
    tab.get_by_role("option", name="Pelmar").click()
    tab.check("#planned")
    tab.click("#find")
    expect(tab.locator(".stop")).to_contain_text(["<script>", "Halcyra", "Oskavel", "Pelmar"])
    assert is_clean()
    tab.click("#nav-read")
    tab.fill("#text", "<script>alert(1)</script> 😀😀. Orion Pharma's operating profit rose 42.5% to EUR 12.1 mn.")
    tab.keyboard.press("Control+Enter")
    expect(tab.locator("blockquote mark")).to_have_text(["Orion Pharma", "operating profit", "42.5%", "EUR 12.1 mn"])
    assert is_clean()


def test_reject_merge_and_undo(tab, visit, serve, small_store, tmp_path):
    store = finloom.open(shutil.copy(small_store.database.path, tmp_path))
    visit("/entity?entity=HLCY", serve(store))
    edge(tab, "Latecomer").locator("text").click()
    tab.get_by_role("button", name="Reject").click()
    expect(tab.locator("#toast")).to_contain_text("The fact is rejected")
    assert not edge(tab, "Latecomer").count() and store.facts(relation="collaborates_with").empty
    tab.click("#toast .undo")
    expect(edge(tab, "Latecomer")).to_be_visible()

    edge(tab, "Korvanth Autos").locator("text").click()
    expect(tab.locator("#claim")).to_contain_text("Korvanth Autos")
    tab.click("#merging summary")
    tab.fill("#pick-into", "Nobody")
    tab.click(".merge button")
    expect(tab.locator("#toast")).to_contain_text("Nothing in the store is called 'Nobody'")
    tab.fill("#pick-into", "korvanth mo")
    tab.get_by_role("option", name="Korvanth Motors").click()
    tab.click(".merge button")
    expect(tab.locator("#toast")).to_contain_text("Korvanth Autos is now Korvanth Motors")
    assert edge(tab, "Korvanth").count() == 1 and tab.locator("#sources li").count() == 2
    tab.click("#nav-store")
    tab.click("#corrections button")
    expect(tab.locator("#corrections")).to_contain_text("None yet")
    assert store.corrections().empty


def test_forecasts_calls_and_reports_come_after_the_page(tab, visit, serve, demo_store, tmp_path):
    store = finloom.open(shutil.copy(demo_store.database.path, tmp_path))
    (tmp_path / "saved.html").write_text(page("A <b>test", "", ["It added nothing."], [], []), encoding="utf-8")
    visit("/entity?entity=HLCY&as_of=2022-10-25", client := serve(store), forecasts=True)
    assert edge(tab, "Oskavel").count() and tab.locator("#forecasts [aria-busy]").count() == 5
    expect(tab.locator("#forecasts [aria-busy]")).to_have_count(0, timeout=240_000)
    ranked = client.get("/api/forecasts/ranking?as_of=2022-10-25").json()["rows"]
    ranking = pd.DataFrame(ranked).set_index("ticker")["score"]
    place = (ranking >= ranking["HLCY"]).sum()
    expect(tab.locator(".ranking .later")).to_contain_text(
        f"{place} of 24 stocks, with a score of {ranking['HLCY']:+.3f}"
    )
    expect(tab.locator(".ranking .figure b")).to_have_count(3)
    expect(tab.locator(".risk .later")).to_contain_text("value at risk (95%) on 2022-10-26")
    expect(tab.locator(".revenue .later")).to_contain_text("That is the figure to beat")
    expect(tab.locator(".stance .later")).to_contain_text("on 2022-10-25, the latest day with any")
    expect(tab.locator(".links .later")).to_contain_text("guess Halcyra")
    tab.click("text=Its calls")
    expect(tab.frame_locator("iframe").locator("blockquote").filter(has_text="revenue").first).to_be_visible()
    tab.fill("#day", "2022-10-24")
    expect(tab.locator("h1")).to_have_text("No calls of Halcyra Semiconductor Inc by 2022-10-24")
    tab.click("#nav-reports")
    expect(tab.locator("#reports li")).to_contain_text("A <b>test")
    expect(tab.frame_locator("iframe").locator(".findings")).to_have_text("It added nothing.")
