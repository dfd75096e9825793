"""Workbooks in and out, written and read back by a second library."""

import os
import signal
import subprocess
import sys
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

import sumout
from sumout.cases.files import workbooks
from tests.cases.command import predict
from tests.pump import pump

pytestmark = pytest.mark.filterwarnings("ignore::sumout.SumoutWarning")

CLEAN = [["id", "age"], ["a", 1], ["b", 7.5]]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pump().save("pump.xdsl")


def make(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    workbook.save("in.xlsx")


def run(source="in.xlsx", destination="out.xlsx", **options):
    predict("pump.xdsl", source, ["bearing"], destination, **options)


def worn(**options):
    run(destination="out.csv", **options)
    return pd.read_csv("out.csv")["bearing=worn"].tolist()


def written():
    return list(openpyxl.load_workbook("out.xlsx").active.iter_rows())


@pytest.mark.parametrize(
    "rows",
    [
        CLEAN,
        [
            ["Age (years)"],
            [],
            [None, "id", " AGE (Years) "],
            [],
            [None, "a", "1"],
            [],
            [None, "b", 7.5],
        ],
        [["id", None, "age"], ["a", None, "0 to 2"], ["b", None, "7,5"], [None], [None]],
    ],
)
def test_a_sheet_as_people_keep_it(rows):
    make(cases=rows)
    assert worn() == pytest.approx([0.02, 0.3])


def test_the_first_visible_sheet_with_cases_is_read_unless_one_is_named():
    other = [["age"], [3]]
    make(
        hidden=other,
        empty=[],
        notes=[["age", "in years"], ["heat", "in C"]],
        cases=CLEAN,
        more=other,
    )
    with pytest.warns(sumout.SumoutWarning, match="'cases' was read, and not .*'more'"):
        assert worn() == pytest.approx([0.02, 0.3])
    assert worn(sheet="MORE") == worn(sheet="4") == worn(sheet="hidden") == pytest.approx([0.1])
    with pytest.raises(sumout.EvidenceError, match="no sheet 'case': did you mean 'cases'"):
        worn(sheet="case")
    with pytest.raises(sumout.EvidenceError, match="no column of 'empty' is named"):
        worn(sheet="empty")


def test_a_faulty_cell_is_named_by_the_sheets_own_row():
    make(cases=[[], ["id", "age"], ["a", "#N/A"], [], ["b", "#DIV/0!"]])
    with pytest.raises(sumout.EvidenceError, match=r"row 5 of the sheet, column 'age'.*#DIV/0!"):
        run()
    run(errors="mark")
    _, blank, faulty = ([cell.value for cell in row] for row in written())
    assert (blank[3], blank[-1]) == (pytest.approx(0.136), None)
    assert faulty[:5] == ["b", "#DIV/0!", None, None, None]


def test_cells_keep_their_types_and_text_stays_text():
    cells = [
        "007",
        "12",
        12,
        0.5,
        True,
        datetime(2020, 1, 2, 3, 4),
        "=1+1",
        "{=A1}",
        "http://a.example",
    ]
    cells += ["<r><t>x</t></r>", None]
    make(cases=[["=note", "age"], *([cell, 1] for cell in cells)])
    run()
    column = [row[0] for row in written()]
    assert [cell.value for cell in column] == ["=note", *cells]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in column)


def test_only_plain_numbers_of_a_text_file_become_numbers(tmp_path):
    cells = ["02", "1e5", "1234567890123456789", "+4", "=A1", "-1.5", "47"]
    (tmp_path / "in.csv").write_text("id,age\n" + "".join(f"{cell},1\n" for cell in cells))
    run("in.csv")
    assert [row[0].value for row in written()[1:]] == [*cells[:5], -1.5, 47]


def test_a_workbook_is_not_replaced_by_its_own_scores():
    make(cases=CLEAN)
    with pytest.raises(sumout.QueryError, match="would lose"):
        run(destination="./in.xlsx")


def test_too_many_rows_leave_the_old_file(tmp_path, monkeypatch):
    make(cases=CLEAN)
    (tmp_path / "out.xlsx").write_text("old")
    monkeypatch.setattr(workbooks, "_MOST_ROWS", 2)
    with pytest.raises(sumout.QueryError, match="at most 2 rows"):
        run()
    assert (tmp_path / "out.xlsx").read_text() == "old"


def test_only_a_workbook_has_sheets(tmp_path):
    (tmp_path / "in.csv").write_text("age\n1\n")
    with pytest.raises(sumout.EvidenceError, match="no workbook"):
        run("in.csv", sheet="1")


def test_a_formula_without_a_saved_value_is_no_blank():
    pd.DataFrame({"total": ["=B2", "=B3"], "age": [1, "=B2*7"]}).to_excel(
        "in.xlsx", index=False, engine="openpyxl"
    )
    with pytest.raises(sumout.EvidenceError, match=r"row 3 .* 'age'.* formula with no saved value"):
        run()
    first, second = worn(errors="mark")
    assert first == pytest.approx(0.02)
    assert pd.isna(second)


def test_termination_leaves_no_rows_behind(tmp_path):
    script = """import signal, pyarrow as pa
from sumout.cases.files.workbooks import WorkbookWriter
def pieces():
    yield [("private",)]
    signal.raise_signal(signal.SIGTERM)
WorkbookWriter("out.xlsx").save(pa.schema({"note": pa.string()}), pieces())"""
    ended = subprocess.run([sys.executable, "-c", script], env={**os.environ, "TMPDIR": "."})
    assert ended.returncode == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["pump.xdsl"]
