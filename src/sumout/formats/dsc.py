"""Microsoft's DSC format, a close relative of BIF whose rows are labelled by position."""

import re

from sumout.formats import bif, braces
from sumout.formats.draft import Draft, Family, Labels
from sumout.formats.numbers import unexpected
from sumout.formats.source import Passage
from sumout.model.model import Model
from sumout.model.table import Table

_HEADER = re.compile(r'\s*(?:(?:belief|diagnostic)\s+)?network\b\s*("\w*|(?!node\b)\w*)')


def parse(text: str) -> Model:
    source = braces.masked(text, braces.SLASH_COMMENTS)
    draft, tables = Draft(), []
    if header := _HEADER.match(source.text):  # It has no terminator of its own.
        draft.name = braces.unmasked(header[1])
        source = Passage(1 + header[0].count("\n"), source.text[header.end() :])
    for block in braces.statements(source):
        if block.keyword == "node":
            bif.declare(draft, block)
        elif block.keyword == "probability":
            tables.append(block)
        elif block.head and block.keyword not in ("properties", "domain"):
            raise block.unknown("'node' or 'probability'")
    for block in tables:
        with block:
            draft.define(_table(bif.family(draft, block), block.inside), block.line)
    return draft.model()


def _table(family: Family, body: Passage) -> Table:
    rows: dict[Labels | None, bif.Row] = {}
    for entry in braces.statements(body):
        with entry:
            label, _, values = entry.head.replace("=", ":").rpartition(":")
            labels = None if label.strip() == "default" else _labels(family, label)
            if labels in rows:
                raise family.fault(
                    f"has more than one row for {label.strip() or '()'}. GeNIe labels every row "
                    "with zeros, which leaves their order unknown: save as XDSL there"
                )
            rows[labels] = tuple(family.full_row(bif.row(values), "this row"))
    labelled = {labels: row for labels, row in rows.items() if labels is not None}
    return family.assembled(labelled, rows.get(None))


def _labels(family: Family, label: str) -> Labels:
    words = braces.words(label)
    if len(words) != len(family.parents) or not (label.startswith("(") or not label):
        raise unexpected(braces.unmasked(label), "a state of each parent, in parentheses")
    labels = []
    for parent, word in zip(family.parents, words, strict=True):
        if not word.isdecimal():
            labels.append(braces.unmasked(word))
        elif len(word) < 10 and int(word) < parent.size:
            labels.append(parent.states[int(word)])
        else:
            raise unexpected(word, f"a position below {parent.size} for {parent.name!r}")
    return tuple(labels)
