"""One rule for equally probable explanations, whatever order the work is done in."""

import numpy as np

from sumout.model.arrays import Floats
from sumout.model.model import Model

_LARGEST_HANDICAP = 2.0**-34
_IRRATIONAL = (5**0.5 - 1) / 2


def handicaps(model: Model) -> Floats:
    """A tiny negative log weight for each slot, heavier for a variable's later states.

    The weights are irregular, so tied explanations get different totals; they are far larger than
    rounding errors and far smaller than any difference that matters.
    """
    slots = np.arange(model.offsets[-1], dtype=np.float64)
    states = slots - np.repeat(model.offsets[:-1], model.sizes)
    jitter = (np.sqrt(slots + _IRRATIONAL) * 1e4) % 1
    return -_LARGEST_HANDICAP * (states + jitter * 0.9) / np.repeat(model.sizes, model.sizes)
