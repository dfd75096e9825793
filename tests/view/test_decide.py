"""Influence diagrams on the page."""

import pytest

import sumout
from sumout.view.subject import Source
from tests.view.browsing import box, chips, expect, rows, state, visit
from tests.view.serving import printed_by, served


def test_each_option_shows_its_worth_and_can_be_taken(page, capsys):
    with served(sumout.example("oil-wildcatter"), source=Source("oil-wildcatter")) as address:
        visit(page, address)
        expect(box(page, "test").locator(".percent")).to_have_text(["22.5", "20"])
        expect(box(page, "payoff").locator(".line")).to_have_text("32.5")
        state(page, "result", "diffuse").click()
        expect(page.locator("#problem")).to_contain_text("depends on the decision 'test'")
        state(page, "test", "yes").click()
        expect(box(page, "drill").locator(".percent")).to_have_text(["-40.4878", "-10"])
        page.locator("#options .options").last.get_by_role("button", name="yes").click()
        expect(chips(page)).to_have_text(["result = diffuse", "test = yes", "drill = yes"])
        expect(page.locator("#options .strategy")).to_have_text("Expected utility = -40.4878")
        python = page.request.get(f"{address}api/python?is:test=yes&is:result=open&target=oil")
        exec(python.json()["text"], {})
        assert "expected utility 22.8571" in capsys.readouterr().out


def test_policies_and_utilities_have_tables(page):
    with served(sumout.example("umbrella")) as address:
        visit(page, f"{address}?target=umbrella")
        assert rows(page, "#report .policy")[-1][1:] == ["take", "56", "28"]
        page.locator("#about .children button").click()
        expect(page.locator("#report")).to_have_text("Its expected value is 77.")
        page.keyboard.press("t")
        assert {row[-1] for row in rows(page, "#entries")} == {"20", "100", "70", "0"}


def test_with_no_strategy_the_rest_is_still_shown(page):
    diagram = sumout.example("oil-wildcatter")
    refused = diagram.model.diagram._replace(refusal="its utilities do not add up")
    with served(type(diagram)(sumout.Network(diagram.model.changed(diagram=refused)))) as address:
        visit(page, address)
        expect(page.locator("#options")).to_contain_text("its utilities do not add up")
        expect(state(page, "oil", "dry")).to_contain_text("50.0%")
        expect(box(page, "result").locator(".percent")).to_have_text(["?"] * 4)


def test_a_decision_alone_has_no_probability_of_evidence(page):
    with served(sumout.example("oil-wildcatter")) as address:
        visit(page, f"{address}#test=yes")
        expect(page.locator("#evidence")).to_be_empty()
        state(page, "result", "open").click()
        expect(page.locator("#evidence")).to_have_text("P(e) = 35.0%")


def test_what_is_copied_gives_each_option_its_worth(page):
    with served(sumout.example("oil-wildcatter"), source=Source("oil-wildcatter")) as address:
        commands = page.request.get(f"{address}api/command?is:test=yes").json()["text"]
        python = page.request.get(f"{address}api/python?is:test=yes").json()["text"]
    worths = [printed_by(line)["expected_utility"] for line in commands.splitlines()]
    assert worths == pytest.approx([22.5, 10, -10])  # the best strategy, drilling, and not
    assert all(f"expected_utilities({name!r})" in python for name in ("test", "drill"))
