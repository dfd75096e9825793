"""The kernel that runs a program, for one case or for several side by side.

All tables lie in one flat buffer. A step runs only if an operand has changed since it last ran.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sumout.backends import SAFE_RANGE
from sumout.backends.compiled import lanes as entry
from sumout.backends.compiled.shapes import Records, Shapes, next_block, write_template
from sumout.backends.compiled.walk import walk_down
from sumout.model.arrays import Floats, Integers, Mask
from sumout.model.variable import BLANK
from sumout.planning.costs import BLAS, STRIDED
from sumout.planning.schedule import MAX
from sumout.runtime.jit import Kernel, inlined

PORT = np.dtype([("table", "u4"), ("slot", "u4")])
"""An input: a vector to be filled from the weights, from `slot` on."""

DONE, RANGE_LOST = -1, -2
_TINY = 2.0**-1000  # Stands for any smaller weight: the range guard stops a run that meets it.


class Machine(NamedTuple):
    """A program, and the state of one caller's run of it."""

    shapes: Shapes  # The last of its tables holds the version counter.
    code: Integers
    inputs: Records
    values: Floats
    exponents: Floats  # Each table's entries are to be multiplied by two to this power.
    root: int
    lanes: tuple[int, ...]  # Only its length counts.


class Batch(NamedTuple):
    """Many cases, in a multiple of the lanes, and the arrays for their answers."""

    codes: Integers  # a row for each input
    soft: Integers  # for each input, where its soft findings lie among the weights, or -1
    counts: Floats  # If there is one for each case, the posteriors are added up by these.
    posteriors: Floats
    log_roots: Floats  # A case whose range is lost keeps what was here.
    best: Integers  # a row for each variable


@Kernel
def bind(
    machine: Machine, leaves: Integers, numbers: Floats, starts: Integers, stored: Mask
) -> None:
    """Put new numbers into some leaves. Of a leaf's entries from `starts` on, some are `stored`."""
    tables, lanes, read = machine.shapes.tables, machine.lanes, 0
    tables[-1].version += 1
    for leaf in leaves:
        address = np.int64(tables[leaf].address)
        for at in range(starts[leaf], starts[leaf + 1]):
            if not len(stored) or stored[at]:
                entry.store(machine.values, address, entry.filled(numbers[read], lanes))
                address += 1
            read += 1
        entry.store(machine.exponents, leaf, entry.filled(0.0, lanes))
        _rescale(machine, leaf)
        tables[leaf].version = tables[-1].version


@Kernel
def weigh(weights: Floats, start: int, logs: Floats) -> float:
    """Multiply weights from `start` on by a finding's, over its largest. Return the log of that."""
    top = -math.inf
    for each in logs:
        top = max(top, each)
    for state, each in enumerate(logs):
        weights[start + state] *= max(math.exp(each - top), _TINY) if each > -math.inf else 0.0
    return top


@Kernel
def solve(
    machine: Machine,
    order: Integers,
    resume: int,
    weights: Floats,
    observed: Integers,
    findings: Integers,
    outputs: Integers,
    posteriors: Floats,
) -> tuple[int, float]:
    """Run steps for one case. Return DONE and the root's log, RANGE_LOST, or a place in `order`.

    The step at that place is for BLAS: the caller does it, and calls again to `resume` there.
    `findings` has the input, or -1, and the state of each slot that may be `observed`.
    """
    if resume < 0:
        codes = np.full(len(machine.inputs), BLANK, np.int32)
        for slot in observed:
            port, state = findings[slot, 0], findings[slot, 1]
            if port >= 0:  # Two different states leave none.
                agrees = codes[port] == BLANK or codes[port] == state
                codes[port] = state if agrees else len(weights)
        _set_inputs(machine, weights, codes, 0, 1)
    status = _run(machine, order, resume)
    if status != DONE:
        return status, math.nan
    _read_outputs(machine, outputs, posteriors, 0, 1, weights[:0])
    return DONE, _log_root(machine, 0)


@Kernel
def solve_many(
    machine: Machine,
    order: Integers,
    decoded: Integers,
    weights: Floats,
    handicaps: Floats,
    outputs: Integers,
    batch: Batch,
) -> None:
    """Run steps for each case of a batch, and walk down the `decoded` ones."""
    lanes, cases = len(machine.lanes), len(batch.log_roots)
    for first in range(0, cases, lanes):
        _set_inputs(machine, weights, batch.codes, first, cases)
        _set_soft_inputs(machine, weights, batch, first)
        if _run(machine, order, -1) == DONE:
            _read_outputs(machine, outputs, batch.posteriors, first, cases, batch.counts)
            log_roots = batch.log_roots[first : first + lanes]
            for lane in range(lanes):
                log_roots[lane] = _log_root(machine, lane)
            ranks, losses = decoded[:0], log_roots[:0]  # Only the best is wanted.
            walk_down(machine, decoded, ranks, handicaps, batch.best, first, log_roots, losses)


@inlined
def _set_inputs(machine: Machine, weights: Floats, codes: Integers, first: int, cases: int) -> None:
    tables, values, lanes = machine.shapes.tables, machine.values, machine.lanes
    tables[-1].version += 1
    for at in range(len(machine.inputs)):
        port = machine.inputs[at]
        table = tables[port.table]
        changed, lowest = len(lanes) > 1, 1.0
        for state in range(table.size):
            weight, old = weights[port.slot + state], values[table.address + state]
            lowest = min(lowest, weight if weight > 0 else 1.0)
            admitted = entry.admit(codes, at * cases + first, state, weight, lanes)
            entry.store(values, table.address + state, admitted)
            changed |= values[table.address + state] != old
        if changed:
            table.floor = math.log2(lowest) if lowest < 1 else 0.0
            table.version = tables[-1].version


@inlined
def _set_soft_inputs(machine: Machine, weights: Floats, batch: Batch, first: int) -> None:
    lanes = len(machine.lanes)
    for at in range(len(machine.inputs)):
        if batch.soft[at] < 0:
            continue
        port, lowest = machine.inputs[at], 1.0
        table = machine.shapes.tables[port.table]
        size = np.int64(table.size)
        for lane in range(lanes):
            row = batch.codes[at, first + lane] - size
            if row >= 0:
                for state in range(size):
                    soft = weights[batch.soft[at] + row * size + state]
                    lowest = min(lowest, soft if soft > 0 else 1.0)
                    place = (table.address + state) * lanes + lane
                    machine.values[place] = soft * weights[port.slot + state]
        table.floor += math.log2(lowest)


@inlined
def _run(machine: Machine, order: Integers, resume: int) -> int:
    shapes, exponents, lanes = machine.shapes, machine.exponents, machine.lanes
    for place in range(max(resume, 0), len(order)):
        step, made = shapes.steps[order[place]], shapes.leaves + order[place]
        result = shapes.tables[made]
        left, right = shapes.tables[step.left], shapes.tables[step.right]
        version = max(left.version, right.version)
        if version == result.version:
            continue
        floor, ceiling = left.floor + right.floor, left.ceiling + right.ceiling
        if max(-floor, ceiling) > SAFE_RANGE:
            return RANGE_LOST
        if step.kind == STRIDED:
            _run_strided(machine, order[place])
        elif step.kind != BLAS:
            _run_code(machine, machine.code, step.start, (0, 0, 0), step.operation)
        elif place != resume:
            return place
        one = entry.load(exponents, step.left, lanes)
        other = entry.load(exponents, step.right, lanes)
        entry.store(exponents, made, entry.add(one, other))
        result.floor, result.ceiling, result.version = floor, ceiling + step.growth, version
        if max(-result.floor, result.ceiling) > SAFE_RANGE / 2:
            _rescale(machine, made)
    return DONE


@inlined
def _run_strided(machine: Machine, number: int) -> None:
    shapes = machine.shapes
    step, result = shapes.steps[number], shapes.tables[shapes.leaves + number]
    left = np.int64(shapes.tables[step.left].address)
    right = np.int64(shapes.tables[step.right].address)
    rows, first_axis, end_axis = write_template(shapes, number)
    for block in range(np.int64(result.address), np.int64(result.address + result.size), rows):
        _run_code(machine, shapes.template, 0, (block, left, right), step.operation)
        left_move, right_move = next_block(shapes, first_axis, end_axis)
        left, right = left + left_move, right + right_move


@inlined
def _run_code(machine: Machine, code: Integers, at: int, bases: Any, operation: int) -> None:
    """Run some code, adding the three `bases` to its results', lefts' and rights' addresses."""
    if operation == MAX:
        _groups(machine.values, machine.lanes, code, at, bases, True)
    else:
        _groups(machine.values, machine.lanes, code, at, bases, False)


@inlined
def _groups(
    values: Floats, lanes: Any, code: Integers, at: int, bases: Any, maximise: bool
) -> None:
    while entry.word(code, at):
        terms, rows = entry.word(code, at), entry.word(code, at + 1)
        # With a constant for `terms`, each call is unrolled in full.
        if terms == 1:
            _rows(values, lanes, code, at + 2, bases, rows, 1, maximise)
        elif terms == 2:
            _rows(values, lanes, code, at + 2, bases, rows, 2, maximise)
        elif terms == 3:
            _rows(values, lanes, code, at + 2, bases, rows, 3, maximise)
        elif terms == 4:
            _rows(values, lanes, code, at + 2, bases, rows, 4, maximise)
        else:
            _rows(values, lanes, code, at + 2, bases, rows, terms, maximise)
        at += 2 + rows * (1 + 2 * terms)


@inlined
def _rows(
    values: Floats,
    lanes: Any,
    code: Integers,
    at: int,
    bases: Any,
    rows: int,
    terms: int,
    maximise: bool,
) -> None:
    for _ in range(rows):
        total = _product(values, lanes, code, at + 1, bases)
        for term in range(1, terms):
            product = _product(values, lanes, code, at + 1 + 2 * term, bases)
            total = entry.larger(total, product) if maximise else entry.add(total, product)
        entry.store(values, bases[0] + entry.word(code, at), total)
        at += 1 + 2 * terms


@inlined
def _product(values: Floats, lanes: Any, code: Integers, at: int, bases: Any) -> Any:
    left, right = bases[1] + entry.word(code, at), bases[2] + entry.word(code, at + 1)
    return entry.multiply(entry.load(values, left, lanes), entry.load(values, right, lanes))


@inlined
def _rescale(machine: Machine, number: int) -> None:
    """Find a table's true bounds, and centre each lane's entries on one."""
    table, values, lanes = machine.shapes.tables[number], machine.values, machine.lanes
    start, stop, width = np.int64(table.address), np.int64(table.address + table.size), len(lanes)
    _extremes(values, lanes, start, stop)
    table.floor = table.ceiling = 0.0
    for lane in range(width):
        high, low, shift = math.frexp(values[lane])[1], math.frexp(values[width + lane])[1] - 1, 0
        if values[lane] > 0:
            shift = int(min(max((high + low) // 2, -SAFE_RANGE), SAFE_RANGE))
            table.floor = min(table.floor, low - shift)
            table.ceiling = max(table.ceiling, high - shift)
        values[lane] = math.ldexp(1.0, -shift)
        machine.exponents[number * width + lane] += shift
    scale = entry.load(values, 0, lanes)
    for address in range(start, stop):
        entry.store(values, address, entry.multiply(entry.load(values, address, lanes), scale))


@inlined
def _extremes(values: Floats, lanes: Any, start: Any, stop: Any) -> None:
    """Store the largest and the smallest non-zero entries of a table in the two spare entries."""
    infinite = entry.filled(math.inf, lanes)
    high, low = entry.filled(0.0, lanes), infinite
    for address in range(start, stop, 2):  # Taking pairs halves the chain of comparisons.
        one = entry.load(values, address, lanes)
        other = entry.load(values, min(address + 1, stop - 1), lanes)
        high = entry.larger(high, entry.larger(one, other))
        pair = entry.smaller(entry.unless_zero(one, infinite), entry.unless_zero(other, infinite))
        low = entry.smaller(low, pair)
    entry.store(values, 0, high)
    entry.store(values, 1, low)


@inlined
def _read_outputs(
    machine: Machine, outputs: Integers, posteriors: Floats, first: int, cases: int, counts: Floats
) -> None:
    values, lanes, end = machine.values, machine.lanes, np.int64(0)
    for at in range(len(outputs)):
        table, total = machine.shapes.tables[outputs[at]], entry.filled(0.0, lanes)
        slot, end = end, end + np.int64(table.size)
        for state in range(table.size):
            total = entry.add(total, entry.load(values, table.address + state, lanes))
        if not len(counts):
            for state in range(table.size):
                share = entry.divide(entry.load(values, table.address + state, lanes), total)
                entry.store(posteriors, ((slot + state) * cases + first) // len(lanes), share)
            continue
        # An impossible case adds 0.
        total = entry.unless_zero(total, entry.filled(math.inf, lanes))
        inverse = entry.divide(entry.filled(1.0, lanes), total)
        count = entry.load(counts, first // len(lanes), lanes)
        for state in range(table.size):
            share = entry.multiply(entry.load(values, table.address + state, lanes), inverse)
            so_far = entry.load(posteriors, slot + state, lanes)
            entry.store(posteriors, slot + state, entry.add(so_far, entry.multiply(share, count)))


@inlined
def _log_root(machine: Machine, lane: int) -> float:
    root, width, total = machine.shapes.tables[machine.root], len(machine.lanes), 0.0
    for at in range(root.size):
        total += machine.values[(root.address + at) * width + lane]
    fraction, exponent = math.frexp(total)
    exponent += machine.exponents[machine.root * width + lane]
    return math.log(2 * fraction) + (exponent - 1) * math.log(2)
