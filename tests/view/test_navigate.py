"""Finding the way, by pointer, keys and fingers, and at 200% zoom."""

import re

import pytest

import sumout
from tests.view.browsing import box, chips, expect, focused_variable, press, settle, state, visit
from tests.view.serving import served

ZOOMED = {"viewport": {"width": 640, "height": 360}, "device_scale_factor": 2}


def middle(locator):
    at = locator.bounding_box()
    return at["x"] + at["width"] / 2, at["y"] + at["height"] / 2


def test_a_double_click_from_afar_only_zooms_in(page):
    nodes = [sumout.node(f"v{at}", [*"abcdefgh"], [1 / 8] * 8) for at in range(9)]
    placed = sumout.bayesian(*nodes)
    for at in range(9):
        placed = placed.with_about(f"v{at}", position=(at * 100, 0))
    with served(placed) as address:
        visit(page, f"{address}?at=700,80,0.28")
        expect(page.locator("#canvas")).to_have_class(re.compile("far"))
        page.mouse.dblclick(*middle(box(page, "v4")))
        expect(page.locator("#canvas")).not_to_have_class(re.compile("far"))
        assert "#" not in page.url
        page.mouse.down()  # A deliberate click on the same spot does observe.
        page.mouse.up()
        expect(chips(page)).to_have_count(1)


@pytest.mark.parametrize("page", [{"viewport": {"width": 900, "height": 600}}], indirect=True)
def test_a_double_click_on_a_small_state_zooms_in_and_keeps_the_findings(page, asia):
    visit(page, f"{asia}?at=200,150,0.6#lung=no")
    page.mouse.dblclick(*middle(state(page, "lung", "yes")))
    expect(page).to_have_url(re.compile(r",1#lung=no$"))
    expect(chips(page)).to_have_text(["lung = no"])
    expect(state(page, "lung", "no")).to_contain_text("100%")


def test_a_double_click_retracts_one_finding_and_the_focus_stays(page, asia):
    visit(page, f"{asia}#xray=no&dysp=no&tub=no")
    page.locator(".retract").first.dblclick()
    expect(chips(page)).to_have_text(["dysp = no", "tub = no"])
    expect(page.locator(".retract").first).to_be_focused()
    for _ in range(3):
        page.keyboard.down("Enter")  # The later ones are repeats.
    page.keyboard.up("Enter")
    expect(chips(page)).to_have_text(["tub = no"])
    page.keyboard.press("Enter")
    expect(page.locator("#case")).to_be_focused()


def test_holding_enter_in_the_search_box_observes_nothing(page, asia):
    visit(page, asia)
    page.locator("#search").fill("lung")
    for _ in range(2):
        page.keyboard.down("Enter")
    assert focused_variable(page) == "lung"
    assert "#" not in page.url


def test_keys_lead_to_parents_children_and_the_neighbourhood(page, asia):
    visit(page, f"{asia}#either=yes")
    press(page, "either = yes")
    reached = []
    for key in "pocco":
        page.keyboard.press(key)
        reached.append(focused_variable(page))
    assert sorted(reached[:2]) == ["lung", "tub"]
    assert (reached[2], sorted(reached[3:])) == ("either", ["dysp", "xray"])
    page.keyboard.press("p")
    page.locator("#search").fill("tub")
    page.keyboard.press("Enter")
    page.keyboard.press("n")
    expect(page.locator(".title")).to_have_text(["asia", "tub", "either"])
    expect(state(page, "tub", "yes")).to_contain_text("16.0%")  # .0104 / .064828
    page.keyboard.press("n")
    expect(page.locator(".box")).to_have_count(8)
    assert focused_variable(page) == "tub"


def test_a_part_widens_and_follows_a_search(page):
    with served(sumout.example("asia"), around="asia") as address:
        visit(page, address)
        press(page, "Wider")
        expect(page.locator(".box")).to_have_count(3)
        page.locator("#search").fill("xray")
        page.keyboard.press("Enter")
        expect(state(page, "xray", "yes")).to_be_focused()
        press(page, "Whole network")
        page.reload()
        expect(page.locator(".box")).to_have_count(8)


def test_a_stale_neighbourhood_says_so_and_can_be_left(page, asia):
    visit(page, f"{asia}?around=liver#xray=yes")
    press(page, "Retract all")
    expect(page.locator("#problem")).to_contain_text("no variable 'liver'")
    press(page, "Whole network")
    expect(state(page, "lung", "yes")).to_contain_text("5.5%")
    expect(page.locator("#problem")).to_be_hidden()


def test_the_address_keeps_zoom_and_position(page, asia):
    visit(page, asia)
    for key in ["/", *"dysp", "Enter", "+", "+", "Shift+ArrowLeft"]:
        page.keyboard.press(key)
    before = state(page, "dysp", "no").bounding_box()
    page.wait_for_url(re.compile("at="))
    state(page, "dysp", "yes").click()
    page.reload()
    settle(page)
    assert state(page, "dysp", "no").bounding_box() == pytest.approx(before, abs=3)


@pytest.mark.parametrize("page", [ZOOMED], indirect=True)
def test_at_200_percent_the_graph_is_no_smaller_and_errors_stay_in_sight(page, asia):
    visit(page, f"{asia}?target=lung#lung=yes&either=no")
    assert state(page, "lung", "yes").bounding_box()["height"] >= 13
    page.locator("#keys").scroll_into_view_if_needed()
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)
    press(page, "Hide panel")
    assert page.locator("#canvas").bounding_box()["width"] == 640
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)


def test_the_browsers_zoom_enlarges_an_open_graph(page, asia):
    visit(page, asia)
    before = box(page, "lung").bounding_box()["width"]
    metrics = {**ZOOMED["viewport"], "deviceScaleFactor": 2, "mobile": False}
    page.context.new_cdp_session(page).send("Emulation.setDeviceMetricsOverride", metrics)
    page.wait_for_url(re.compile("at="))
    assert box(page, "lung").bounding_box()["width"] == pytest.approx(before, abs=1)


@pytest.mark.parametrize("page", [{"has_touch": True}], indirect=True)
def test_pinching_zooms(page, asia):
    visit(page, asia)
    (x, y), before = middle(box(page, "lung")), box(page, "lung").bounding_box()["width"]
    touch = page.context.new_cdp_session(page)
    for kind, apart in [("Start", 30), ("Move", 45), ("Move", 60), ("End", None)]:
        fingers = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    page.wait_for_url(re.compile("at="))
    assert box(page, "lung").bounding_box()["width"] == pytest.approx(2 * before, rel=0.02)
    assert middle(box(page, "lung")) == pytest.approx((x, y), abs=2)
    assert "#" not in page.url
