"""How headers name variables and cells name states: exactly if they can, else forgivingly."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from sumout.model.errors import EvidenceError, listing
from sumout.model.model import Model

BLANK, UNKNOWN = -1, -2

_MISSING = {"", "*", "?", "na", "n/a", "nan"}
_WHOLE_NUMBER = re.compile(r"-(0)(?:\.0+)?|(-?\d+)\.0+")


class Names:
    """Finds a name despite letter case, stray spaces and 1.0 for 1, if only one can be meant."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = {name: at for at, name in enumerate(names)}
        self._loose: dict[str, list[int]] = {}
        for name, at in self.exact.items():
            self._loose.setdefault(_folded(name), []).append(at)

    def find(self, text: str) -> int | None:
        found = self._candidates(text)
        return found[0] if len(found) == 1 else None

    def state(self, cell: str | None) -> int:
        """The position of the state that a cell names, or BLANK, or UNKNOWN."""
        if cell is None:
            return BLANK
        found = self._candidates(cell)
        if not found:
            return BLANK if _folded(cell) in _MISSING else UNKNOWN
        if cell.strip() == "NA" and "NA" not in self.exact:
            return UNKNOWN  # It could be a blank as well as the state Na.
        return found[0] if len(found) == 1 else UNKNOWN

    def _candidates(self, text: str) -> list[int]:
        exact = self.exact.get(text, self.exact.get(text.strip()))
        return self._loose.get(_folded(text), []) if exact is None else [exact]


def _folded(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] or whole[2] if whole else text


def match_columns(model: Model, header: Sequence[str]) -> dict[int, int]:
    """For each variable that has a column, the place of that column."""
    variables = Names(model.positions)
    claims: dict[int, list[int]] = {}
    for place, title in enumerate(header):
        if (variable := variables.find(title)) is not None:
            claims.setdefault(variable, []).append(place)
    if not claims:
        raise EvidenceError(
            f"no column is named after a variable: the columns are {listing(header) or 'missing'}, "
            f"and the variables are {listing(model.positions)}"
        )
    places = {}
    for variable, rivals in claims.items():
        name = model.variables[variable].name
        best = [place for place in rivals if header[place].strip() == name] or rivals
        if len(best) > 1:
            titles = listing(header[place] for place in best)
            raise EvidenceError(f"the columns {titles} all name {name!r}: keep only one")
        places[variable] = best[0]
    return places
