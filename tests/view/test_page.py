"""Clicking findings in headless Chromium, and never seeing a stale number."""

import re
from urllib.parse import urlsplit

import pytest

import sumout
from tests.show.awkward import NAMES, STATES, awkward_network
from tests.view.browsing import box, chips, expect, state, visit
from tests.view.serving import served


def test_a_click_observes_and_a_second_retracts(page, asia):
    visit(page, asia)
    lung = state(page, "lung", "yes")
    state(page, "xray", "yes").click()
    expect(lung).to_contain_text("48.9%")
    expect(page.locator("#evidence")).to_have_text("P(e) = 11.0%")
    bar, track = (float(lung.locator(part).get_attribute("width")) for part in (".bar", ".track"))
    assert bar / track == pytest.approx(0.48871, abs=1e-4)
    state(page, "xray", "no").click()
    expect(chips(page)).to_have_text(["xray = no"])
    state(page, "xray", "no").click()
    expect(lung).to_contain_text("5.5%")


def test_the_address_holds_the_view_and_back_undoes(page, asia):
    visit(page, asia)
    state(page, "xray", "yes").click()
    box(page, "lung").locator(".title").click()
    state(page, "smoke", "no").click()
    assert page.url == f"{asia}?target=lung#xray=yes&smoke=no"
    page.reload()
    expect(page.locator("#report .posterior")).to_contain_text("14.2%")
    expect(page.locator("#report")).to_contain_text("What each finding did to lung")
    page.go_back()
    expect(page.locator("#report .posterior")).to_contain_text("48.9%")


def test_impossible_evidence_shows_the_clash_and_loses_nothing(page, asia):
    visit(page, f"{asia}?target=tub#lung=yes&smoke=no")
    state(page, "either", "no").click()
    expect(page.locator("#problem")).to_contain_text("lung = yes and either = no cannot hold")
    expect(page.locator("#findings .clash")).to_have_text(["lung = yes", "either = no"])
    expect(page.locator(".box.clash")).to_have_count(2)
    expect(state(page, "tub", "yes").locator(".percent")).to_be_hidden()
    expect(page.locator("#report")).to_contain_text("no answer until the problem")
    page.get_by_role("button", name="Retract lung = yes").click()
    expect(chips(page)).to_have_text(["smoke = no", "either = no"])
    expect(page.locator("#problem")).to_be_hidden()
    expect(state(page, "bronc", "yes")).to_contain_text("30.0%")


def test_a_stale_bookmark_can_be_repaired(page, asia):
    visit(page, f"{asia}?target=gone#xray=yes&cough=yes")
    expect(page.locator("#problem")).to_contain_text("no variable 'cough'")
    page.get_by_role("button", name="Retract cough = yes").click()
    expect(state(page, "lung", "yes")).to_contain_text("48.9%")


def test_the_most_probable_explanation(page, asia):
    visit(page, f"{asia}#dysp=yes")
    page.locator("#mpe summary").click()
    expect(page.locator("#best")).to_contain_text("P(x | e) = 46.1%")
    expect(page.locator(".state.best")).to_have_count(7)
    expect(state(page, "bronc", "yes")).to_have_class(re.compile("best"))


def test_a_slow_answer_never_overwrites_a_newer_one(page, asia):
    visit(page, asia)
    held = []
    page.route("**/api/beliefs?is%3Axray=yes", lambda route: held.append(route))
    state(page, "xray", "yes").click()
    state(page, "smoke", "no").click()
    held.pop().continue_()
    expect(page.locator("#canvas")).to_have_attribute("aria-busy", "false")
    assert "14.2%" in state(page, "lung", "yes").text_content()


def test_no_old_number_stands_beside_new_findings(page, asia):
    visit(page, f"{asia}?target=lung&mpe")
    expect(page.locator("#report")).to_contain_text("5.5%")
    expect(page.locator("#best")).to_contain_text("P(x | e)")
    held = []
    page.route("**/api/beliefs?is%3Axray=yes", lambda route: held.append(route))
    state(page, "xray", "yes").click()
    assert not re.search(r"\d%|\) = \d", page.locator("body").text_content())
    expect(state(page, "lung", "yes").locator(".bar")).to_be_hidden()
    held.pop().continue_()
    expect(page.locator("#report .posterior")).to_contain_text("48.9%")


def test_a_late_report_on_old_findings_is_dropped(page, asia):
    visit(page, asia)
    reports, beliefs = [], []
    page.route("**/api/report?*", lambda route: reports.append(route))
    page.route("**/api/beliefs?is%3Axray=yes", lambda route: beliefs.append(route))
    with page.expect_request("**/api/report?*"):
        box(page, "lung").locator(".title").click()
    state(page, "xray", "yes").click()
    with page.expect_response("**/api/report?*"):
        reports.pop().continue_()
    page.wait_for_timeout(100)
    expect(page.locator("#report")).to_be_empty()
    beliefs.pop().abort()


@pytest.mark.parametrize(
    ("change", "options", "shown"),
    [({}, {"around": "xray", "steps": 2}, "48.9%"), ({"smoke": "yes"}, {}, "64.6%")],
)
def test_a_page_that_outlives_its_server_follows_the_next(page, change, options, shown):
    with served(sumout.example("asia")) as address:
        visit(page, address)
    network = sumout.example("asia").do(change)
    with served(network, urlsplit(address).port, interventions=change, **options):
        state(page, "xray", "yes").click()
        expect(state(page, "lung", "yes")).to_contain_text(shown)
        expect(page.locator("#interventions")).to_have_text("do(smoke = yes)" if change else "")
        expect(page.locator(".box.intervened")).to_have_count(len(change))


def test_the_keyboard_alone_is_enough(page, asia):
    visit(page, asia)
    for key in ["/", *"XRA", "Enter", "ArrowDown", "ArrowUp", "Space", "/", *"lung", "Enter", "e"]:
        page.keyboard.press(key)
    expect(page.locator("#report .posterior")).to_contain_text("48.9%")
    reached = set()
    for _ in range(8):
        page.keyboard.press("ArrowRight")
        reached.add(page.evaluate("document.activeElement.parentNode.dataset.name"))
    assert len(reached) == 8
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # Retract all
    expect(state(page, "lung", "yes")).to_contain_text("5.5%")


def test_dragging_pans_without_observing_and_the_wheel_zooms(page, asia):
    visit(page, asia)
    row = state(page, "lung", "yes")
    before = row.bounding_box()
    row.hover()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 90, before["y"], steps=4)
    page.mouse.up()
    assert row.bounding_box()["x"] == pytest.approx(before["x"] + 90, abs=2)
    assert page.url == asia
    page.mouse.wheel(0, 400)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert row.bounding_box()["width"] == pytest.approx(before["width"] / 2, abs=1)
    page.locator("#fit").click()
    assert row.bounding_box() == pytest.approx(before, abs=1)


def test_names_stay_text(page):
    findings = dict.fromkeys(NAMES[1:-1], STATES[0])
    with served(awkward_network().given(findings)) as address:
        visit(page, address)
        page.locator(".box").last.locator(".state").last.click()
        page.locator("#target").select_option(index=1)
        page.locator("#mpe summary").click()
        expect(page.locator("#best")).to_contain_text(NAMES[0])
        expect(page.locator("#report")).to_contain_text(f"{NAMES[1]} = {STATES[0]}")
        pairs = [*findings.items(), (NAMES[-1], STATES[1])]
        expect(chips(page)).to_have_text([f"{a} = {b}" for a, b in pairs])
        expect(page.locator(".title")).to_have_text(NAMES)
        page.get_by_role("button", name="Show its table").click()
        expect(page.locator("#entries th")).to_have_text(STATES)
        page.keyboard.press("Escape")
        page.locator("#search").fill("<b>")
        expect(page.locator("#matches li")).to_have_text([NAMES[0]])
        expect(page.locator("b, i, img")).to_have_count(0)


def test_search_brings_one_of_441_variables_within_reach(page, shared):
    with served(sumout.load(shared / "corpus" / "bnlearn" / "pigs.bif.gz")) as address:
        visit(page, address)
        page.locator("#search").press_sequentially("4812409")
        assert 400 < page.locator(".box.unmatched").count() < 441
        page.locator("#search").press_sequentially("1\n")
        row = state(page, "p48124091", "2")
        expect(row).to_be_in_viewport()
        assert row.bounding_box()["height"] >= 14
        row.click()
        expect(page.locator("#evidence")).to_have_text("P(e) = 25.0%")
