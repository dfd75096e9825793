"""Results as tables, in plain text and in a notebook."""

from collections.abc import Iterable, Sequence
from itertools import islice

Row = Sequence[str | float]

_ROWS_IN_REPR = 200


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def text_table(header: Sequence[str], rows: Iterable[Row]) -> str:
    """Columns of left-aligned cells under a header."""
    lines = [[printable(_text(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def html_table(header: Sequence[str], rows: Iterable[Row]) -> str:
    """An HTML table, with bars in a column headed "probability"."""
    from html import escape

    def cell(title: str, value: str | float) -> str:
        style = "text-align:left"
        if title == "probability" and isinstance(value, float):
            style += (
                f";min-width:9em;background:linear-gradient(90deg,#4c8dd966 {value:.1%},#0000 0)"
            )
        return f'<td style="{style}">{escape(_text(value))}</td>'

    titles = "".join(f'<th style="text-align:left">{escape(title)}</th>' for title in header)
    body = "".join(f"<tr>{''.join(map(cell, header, row))}</tr>" for row in rows)
    return f"<table><thead><tr>{titles}</tr></thead><tbody>{body}</tbody></table>"


def _text(cell: str | float) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    return cell if isinstance(cell, str) else f"{cell:,}"


class Tabular:
    """Prints as the table that `_header` and `_rows` describe, cut short if it is very long."""

    __slots__ = ()

    def _header(self) -> Sequence[str]:
        raise NotImplementedError

    def _rows(self) -> Iterable[Row]:
        raise NotImplementedError

    def as_table(self) -> tuple[Sequence[str], Iterable[Row]]:
        """The header, and every row."""
        return self._header(), self._rows()

    def _first_rows(self) -> list[Row]:
        rows = list(islice(self._rows(), _ROWS_IN_REPR + 1))
        if len(rows) > _ROWS_IN_REPR:
            rows[-1] = ["..."] * len(rows[-1])
        return rows

    def __repr__(self) -> str:
        return text_table(self._header(), self._first_rows())

    def _repr_html_(self) -> str:
        return html_table(self._header(), self._first_rows())
