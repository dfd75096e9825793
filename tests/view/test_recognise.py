"""An owner recognises the model, and enters every kind of finding."""

import pytest

import sumout
from tests.view.browsing import box, chips, expect, press, pump, rows, state, visit
from tests.view.serving import served


@pytest.fixture(scope="module")
def address():
    with served(pump()) as address:
        yield address


def test_titles_layout_comments_means_and_tables(page, address):
    visit(page, address)
    expect(page.locator(".title")).to_have_text(["Roulement usé", "Température", "C"])
    a, b, c = (box(page, name).bounding_box() for name in "ABC")
    assert b["x"] < a["x"] < c["x"]
    assert a["y"] > b["y"]
    expect(box(page, "B").locator(".line")).to_contain_text("49.6 ± ")  # 40, 70, 100 by .73 .22 .05
    box(page, "A").locator(".title").click()
    expect(page.locator("#about .comment")).to_have_text("Replace it <b>yearly</b>.")
    page.locator("#about").get_by_role("button", name="Température").click()
    press(page, "Show its table")
    assert rows(page, "#entries") == [["sound", "80%", "20%", "0%"], ["worn", "10%", "40%", "50%"]]
    page.keyboard.press("Escape")
    expect(page.locator("#table")).to_be_hidden()


def test_search_covers_titles_ignores_accents_and_counts(page, address):
    visit(page, address)
    for typed, count in [("e", "2 matches"), ("zz", "No variable matches"), ("TEMPE", "1 match")]:
        page.locator("#search").fill(typed)
        expect(page.locator("#count")).to_contain_text(count)
    page.keyboard.press("Enter")
    expect(state(page, "B", "cool")).to_be_focused()


def test_a_typed_number_finds_its_interval_and_a_bad_one_is_kept_out(page, address):
    visit(page, f"{address}?target=B")
    for typed, complaint in [("150", "outside its range, 20 to 120"), ("?", "Type a number")]:
        page.locator("#number").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#editor .problem")).to_contain_text(complaint)
    expect(chips(page)).to_have_count(0)
    page.locator("#number").fill("72")
    page.keyboard.press("Enter")
    expect(state(page, "A", "worn")).to_contain_text("18.2%")  # .04 / .22
    page.reload()
    expect(chips(page)).to_have_text(["Température = 72 (warm)"])
    state(page, "B", "warm").click()
    expect(chips(page)).to_have_count(0)


def test_ruling_out_a_likelihood_and_an_intervention(page, address):
    visit(page, f"{address}?target=B")
    worn = state(page, "A", "worn")
    page.locator("#editor summary").click()
    press(page, "Rule out: cool")
    expect(worn).to_contain_text("33.3%")  # .09 / .27
    state(page, "B", "warm").click(modifiers=["Shift"])
    expect(chips(page)).to_have_text(["Température ≠ cool, warm"])
    expect(worn).to_contain_text("100%")
    page.get_by_label("Likelihood of hot").fill("9")
    press(page, "Enter the likelihood")
    expect(worn).to_contain_text("35.7%")  # .5 / 1.4
    press(page, "Intervene: hot")
    expect(chips(page)).to_have_text(["do(Température = hot)"])
    expect(state(page, "B", "hot")).to_contain_text("100%")
    expect(worn).to_contain_text("10.0%")
    expect(page.locator(".severed")).to_have_count(1)
    page.go_back()
    expect(worn).to_contain_text("35.7%")


def test_soft_findings_come_from_the_command_too(page):
    findings = {"B": sumout.one_of("warm", "hot"), "C": sumout.likelihood([4, 1])}
    with served(pump().given(findings)) as address:
        visit(page, address)
        expect(chips(page)).to_have_text(["Température ≠ cool", "C: likelihood yes 4, no 1"])
        expect(state(page, "A", "worn")).to_contain_text("54.4%")  # .09 × 3.1 : .18 × 1.3


def test_stored_findings_take_one_click(page):
    network = sumout.Network(pump().model.changed(stored_findings=(("B", "warm"), ("C", "no"))))
    with served(network) as address:
        visit(page, f"{address}#C=yes")
        press(page, "Use the file's 2 stored findings")
        expect(chips(page)).to_have_text(["Température = warm", "C = no"])
        expect(page.locator("#stored")).to_be_hidden()


def test_a_clash_is_told_by_titles(page, address):
    visit(page, f"{address}#A=sound&B=hot&C=no")
    told = "impossible: Roulement usé = sound and Température = hot cannot hold together"
    expect(page.locator("#problem")).to_contain_text(told)
    visit(page, f"{address}#do:A=sound&B=hot")
    expect(page.locator("#problem")).to_contain_text("Température = hot has probability zero")


def test_a_number_may_have_a_decimal_comma_unless_that_is_unclear(page, address):
    visit(page, f"{address}?target=B")
    page.locator("#number").fill("72,500")
    page.keyboard.press("Enter")
    expect(page.locator("#editor .problem")).to_have_text(
        "Is that 72.500 or 72500? Type one of them."
    )
    page.locator("#number").fill("72,5")
    page.keyboard.press("Enter")
    expect(chips(page)).to_have_text(["Température = 72.5 (warm)"])


def test_the_findings_are_counted_since_their_list_may_scroll(page, address):
    visit(page, f"{address}#not:B=cool&not:B=warm&C=no")
    expect(page.locator("#findings-count")).to_have_text("(2)")
    press(page, "Retract all")
    expect(page.locator("#findings-count")).to_be_empty()
