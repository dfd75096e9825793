"""One rule for equally probable explanations, whatever order the work is done in."""

import numpy as np

from sumout.model.arrays import Floats
from sumout.model.model import Model

_LARGEST_HANDICAP = 2.0**-35
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


def handicaps(model: Model) -> Floats:
    """A tiny, negative, pseudo-random log weight for each slot.

    Tied explanations get totals that differ by far more than rounding errors. The weights favour
    no state in particular, so over many variables they mostly cancel instead of adding up.
    """
    bits = np.arange(1, model.offsets[-1] + 1, dtype=np.uint64)
    for _ in range(3):
        bits *= _ODD_MULTIPLIER
        bits ^= bits >> np.uint64(32)
    return bits.astype(np.float64) * (-_LARGEST_HANDICAP / 2.0**64)
