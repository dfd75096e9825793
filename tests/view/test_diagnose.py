"""From a symptom to its causes, with what matters first."""

import numpy as np

import sumout
from tests.view.browsing import expect, focused_variable, press, pump, rows, state, visit
from tests.view.serving import served


def test_a_technician_follows_the_best_check(page, shared):
    with served(sumout.load(shared / "corpus" / "bnlearn" / "win95pts.bif.gz")) as address:
        visit(page, f"{address}#Problem1=No_Output")
        assert rows(page, "#causes .causes")[2] == ["PrtOn = No", "18.4%", "10.0%"]
        page.locator("#causes .checks td button").first.click()
        assert focused_variable(page) == "PrtStatOff"
        state(page, "PrtStatOff", "OFFLINE__OFF").click()
        assert rows(page, "#causes .causes")[0][0] == "PrtOn = No"


def test_roles_choose_the_causes_and_the_checks(page):
    with served(pump()) as address:
        visit(page, address)
        assert rows(page, "#causes .causes") == [["Roulement usé = worn", "10.0%", "10.0%"]]
        assert [row[0] for row in rows(page, "#causes .checks")] == ["Température"]
        state(page, "B", "warm").click()
        expect(page.locator("#causes .checks")).to_contain_text("Nothing is left to observe")


def test_the_likeliest_of_many_states_leads_and_all_can_be_seen(page):
    states, chances = [f"d{at}" for at in range(150)], np.full((150, 2), [1e-6, 1 - 1e-6])
    chances[134] = 0.9, 0.1
    disease = sumout.node("disease", states, np.full(150, 1 / 150))
    with served(
        sumout.bayesian(disease, sumout.node("sign", ["y", "n"], chances, "disease"))
    ) as address:
        visit(page, f"{address}?target=disease#sign=y")
        assert rows(page, ".posterior")[0] == ["d134", "99.983%"]
        for label, count in [("Show more", 100), ("Show more", 150), ("Show fewer", 8)]:
            page.locator(".posterior").get_by_role("button", name=label).click()
            assert len(rows(page, ".posterior")) == count
        expect(page.locator(".posterior .actions button")).to_be_focused()


def test_sensitivity_for_a_chosen_state(page, asia):
    visit(page, f"{asia}?target=lung")
    assert rows(page, ".sensitivity")[0][2] == "-0.5"
    page.locator("#state").select_option(label="yes")
    expect(page.locator(".sensitivity h3")).to_have_text("Sensitivity of P(lung = yes | e)")
    assert rows(page, ".sensitivity")[0][2] == "0.5"
    assert page.url == f"{asia}?target=lung&state=yes"


def test_the_explanation_leads_with_the_unusual(page, asia):
    visit(page, f"{asia}?mpe#xray=yes&dysp=yes")
    unusual = [["lung", "yes", "no"], ["either", "yes", "no"], ["bronc", "yes", "no"]]
    assert rows(page, "#best .unusual") == unusual
    press(page, "Retract all")
    expect(page.locator("#best .unusual")).to_contain_text("is in its usual state")


def test_figures_do_not_break_and_have_help(page, asia):
    page.set_viewport_size({"width": 640, "height": 400})
    visit(page, f"{asia}?target=lung#xray=yes&asia=yes&tub=yes")
    count_lines = """cells => cells.map(cell => {
      const range = new Range();
      range.selectNodeContents(cell);
      return range.getClientRects().length;
    })"""
    assert set(page.locator("td.figure").evaluate_all(count_lines)) == {1}
    for words in ("Shift is", "Bits are", "P(e) is"):
        expect(page.locator("aside")).to_contain_text(words)


def test_a_short_state_is_not_broken_from_its_bracket(page, asia):
    visit(page, f"{asia}?target=lung")
    expect(page.locator("#report th", has_text="least P(no)").locator("wbr")).to_have_count(0)
    expect(page.locator("#report th", has_text="least P(no)")).to_be_visible()
