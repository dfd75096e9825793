"""Describe a program's maximising steps, so that its kernel can decode the winning states."""

import numpy as np

from sumout.engine.sparse import AXIS, CHOICE, Walk
from sumout.engine.storage import Storage
from sumout.model.arrays import Scope
from sumout.model.model import Model
from sumout.model.ties import handicaps
from sumout.planning.schedule import Schedule


def walk_of(model: Model, schedule: Schedule, storage: Storage, maximised: Scope) -> Walk:
    rows = {variable: row for row, variable in enumerate(maximised)}
    choices, axes = [], list[tuple[int, ...]]()
    for result, left, right, maximises in reversed(schedule.upward):
        if maximises:
            chosen, first = schedule.scopes[result], len(axes)
            one, other = storage.strides(left), storage.strides(right)
            for variable in (*chosen, *(each for each in one if each not in chosen)):
                strides = one.get(variable, 0), other.get(variable, 0)
                axes.append(
                    (*strides, model.sizes[variable], rows[variable], model.offsets[variable])
                )
            addresses = storage.places[left].address, storage.places[right].address
            choices.append((*addresses, first, first + len(chosen), len(axes)))
    return Walk(np.array(choices, CHOICE), np.array(axes, AXIS), handicaps(model))
