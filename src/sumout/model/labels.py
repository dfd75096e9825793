"""Users' numbers may carry labels, as those of pandas do. Labels are never read as positions."""

from typing import Any

from sumout.model.errors import SumoutError


def by_label(numbers: Any, error: type[SumoutError]) -> Any:
    """A pandas series as a dict, and a frame as a dict of its rows; anything else as it is."""
    if not hasattr(numbers, "iloc"):
        return numbers
    if not all(axis.is_unique for axis in numbers.axes):
        raise error("a label occurs twice in a pandas series or frame")
    return numbers.to_dict() if numbers.ndim == 1 else numbers.to_dict("index")


def require_positions(numbers: Any, title: str, error: type[SumoutError]) -> None:
    """Refuse what has labels that would be ignored, or no order at all."""
    for part in (numbers, *numbers) if isinstance(numbers, list | tuple) else (numbers,):
        if isinstance(part, set | frozenset) or any(
            hasattr(part, name) for name in ("iloc", "columns", "coords")
        ):
            kind = type(part).__name__
            raise error(
                f"{title} cannot be read by position from a {kind}: give a list or an array"
            )
