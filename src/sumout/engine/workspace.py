"""One caller's buffer for a program."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from sumout.engine.assemble import Assembly
from sumout.engine.inputs import Inputs
from sumout.engine.potential import SAFE_RANGE
from sumout.engine.sparse import Machine
from sumout.engine.storage import View
from sumout.model.arrays import Floats

_CACHE_LINE = 8  # entries


class Workspace(NamedTuple):
    machine: Machine
    dense_steps: dict[int, Callable[[], object]]  # by step, bound to this buffer

    @classmethod
    def of(cls, assembly: Assembly, inputs: Inputs, lanes: int) -> "Workspace":
        values = _aligned(assembly.values.size * lanes)
        values.reshape(-1, lanes)[:] = assembly.values[:, None]
        machine = Machine(
            assembly.steps,
            assembly.code,
            inputs.ports,
            inputs.findings,
            assembly.tables.copy(),
            values,
            assembly.root,
            SAFE_RANGE,
            (0,) * lanes,
        )
        dense_steps: dict[int, Callable[[], object]] = {
            step: partial(function, *(_array(values, view) for view in views))
            for step, (function, views) in assembly.dense_steps.items()
        }
        return cls(machine, dense_steps)


def _aligned(size: int) -> Floats:
    values = np.empty(size + _CACHE_LINE)
    return values[-values.ctypes.data // values.itemsize % _CACHE_LINE :][:size]


def _array(values: Floats, view: View) -> Floats:
    strides = [stride * values.itemsize for stride in view.strides]
    return np.lib.stride_tricks.as_strided(values[view.address :], view.shape, strides)
