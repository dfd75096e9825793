"""Saving, copying and printing what is on show."""

import pytest

import sumout
from sumout.view.subject import Source
from tests.view.browsing import expect, press, pump, visit
from tests.view.serving import printed_by, served

VIEW = "?target=A&state=worn&mpe#B=72&likelihood:C=yes:4&likelihood:C=no:1"
WORN = 0.04 * 3.1 / (0.04 * 3.1 + 0.18 * 1.3)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    pump().save(path := tmp_path_factory.mktemp("models") / "my pump.xdsl")
    with served(sumout.load(path), title=path.name, source=Source(str(path))) as address:
        yield address


def copied(page, what):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Save or copy")
    press(page, f"Copy the {what}")
    expect(page.locator("#outcome")).to_have_text("Copied to the clipboard")
    page.keyboard.press("Escape")
    return page.evaluate("navigator.clipboard.readText()")


def saved(page, label):
    press(page, "Save or copy")
    with page.expect_download() as download:
        press(page, label)
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_what_is_copied_gives_the_same_numbers(page, address, capsys):
    visit(page, address + VIEW)
    table = [line.split("\t") for line in copied(page, "numbers").splitlines()]
    [worn] = [row[2] for row in table if row[:2] == ["Roulement usé", "worn"]]
    assert float(worn) == pytest.approx(WORN)
    commands = copied(page, "command").splitlines()
    assert [line.split()[1] for line in commands] == ["query", "explain", "explain", "mpe"]
    report = printed_by(commands[1])
    assert (report["posterior"]["worn"], report["state"]) == (pytest.approx(WORN), "worn")
    exec(copied(page, "Python"), {})
    assert f"{WORN:.6g}" in capsys.readouterr().out


def test_awkward_names_survive_copying(page, tmp_path):
    states = ["=1+1", "a,b", "it's"]
    cause = sumout.node("-x", states, [0.2, 0.3, 0.5])
    effect = sumout.node("not:y", ["$on", "off"], [[1, 0], [0.5, 0.5], [0, 1]], "-x")
    network = sumout.bayesian(cause, effect, sumout.node("z", ["a", "b"], [0.5, 0.5]))
    network.save(path := tmp_path / "m.xdsl")
    case = network.given({"-x": sumout.none_of("a,b"), "not:y": sumout.likelihood([2, 1])})
    with served(case, source=Source(str(path))) as address:
        visit(page, address.replace("#", "?target=-x#do:z=b&"))
        assert "\n'-x\t'=1+1\t0.444" in copied(page, "numbers")
        report = printed_by(copied(page, "command").splitlines()[1])
        assert report["posterior"]["=1+1"] == pytest.approx(4 / 9)
        assert "case.do({'z': 'b'})" in copied(page, "Python")


def test_saving_the_picture_and_the_report(page, address):
    visit(page, address + VIEW)
    name, svg = saved(page, "Save the picture as SVG")
    assert name == "my pump.svg"
    assert all(text in svg.decode() for text in (f"{WORN:.1%}", "likelihood(yes:4, no:1)"))
    assert "Explanation of Roulement usé" in saved(page, "Save the report as HTML")[1].decode()
    pytest.importorskip("typst")
    assert saved(page, "Save the picture as PNG")[1].startswith(b"\x89PNG")


def test_printing_shows_everything_wherever_the_camera_is(page, asia):
    pdfium = pytest.importorskip("pypdfium2")
    visit(page, f"{asia}?target=lung&panel=no&at=0,0,4#xray=yes")
    with pdfium.PdfDocument(page.pdf()) as paper:
        text = " ".join(sheet.get_textpage().get_text_bounded() for sheet in paper)
    # The bars of the outermost boxes, the finding, and the end of the panel
    assert all(words in text for words in ("98.7%", "64.1%", "xray = yes", "Best checks"))


def test_marked_faults_are_copied_before_any_finding(page, address):
    visit(page, address)
    report = printed_by(copied(page, "command").splitlines()[1])
    assert report["causes"][0]["probability"] == pytest.approx(0.1)
    assert "case.diagnose()" in copied(page, "Python")
