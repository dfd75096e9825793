from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).parent / "samples"
SPECIAL = Path(__file__).parent / "special"

# Every file in samples/ holds this joint over A, B and C. No two parents can be swapped in it.
_C0 = np.array([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
JOINT = np.einsum("a,b,cab->abc", [0.3, 0.7], [0.2, 0.3, 0.5], [_C0, 1 - _C0])


def edited(folder, sample, old, new):
    """A copy of a sample with one change."""
    [path] = Path(__file__).parent.glob(f"s*/{sample}")
    text = path.read_text()
    assert old in text
    copy = folder / sample
    copy.write_text(text.replace(old, new, 1), encoding="utf-8")
    return copy
