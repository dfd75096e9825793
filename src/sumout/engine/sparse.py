"""The compiled kernel: it runs a program's listed products, for one case or several side by side.

All tables lie in one flat buffer, each after an entry that holds its exponent. An entry has a
*lane* for each case. A step runs only if an operand has changed since it last ran.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from sumout.model.arrays import Floats, Integers
from sumout.model.jit import inlined, kernel

Records = np.ndarray[Any, np.dtype[np.void]]

TABLE = np.dtype(
    [("address", "u4"), ("size", "u4"), ("floor", "f8"), ("ceiling", "f8"), ("version", "i8")]
)
STEP = np.dtype(
    [
        ("result", "u4"),
        ("left", "u4"),
        ("right", "u4"),
        ("maximises", "u4"),
        ("start", "i8"),  # of its products in the code, or DENSE
        ("growth", "f8"),  # log2 of the most terms in one sum
    ]
)
PORT = np.dtype([("table", "u4"), ("slot", "u4")])
"""A vector to be filled from the weights, or read into the posteriors, from `slot` on."""

CHOICE = np.dtype([(name, "i8") for name in ("left", "right", "first", "middle", "end")])
"""A maximising step: its operands' addresses, and where its chosen and its open axes lie."""
AXIS = np.dtype([(name, "i8") for name in ("left", "right", "states", "row", "slot")])
"""A variable of such a step: its two strides, its size, and its places in results and weights."""

SPARE_ENTRIES = 2
DENSE = -1
DONE, RANGE_LOST = -1, -2
UNOBSERVED = -1


class Machine(NamedTuple):
    """A program, and the state of one caller's run of it."""

    steps: Records
    code: Integers  # for each step, groups of (terms, rows, rows × (result, terms × (left, right)))
    inputs: Records
    findings: Integers  # for each slot of the model, its input (or -1) and its state
    tables: Records
    values: Floats
    root: int
    safe_range: float  # for log2 of any product; half of it for a table
    lanes: tuple[int, ...]  # Its length, the number of lanes, is known when compiling.


class Walk(NamedTuple):
    """The maximising steps, from the root down."""

    choices: Records
    axes: Records
    handicaps: Floats


@kernel
def solve(
    machine: Machine,
    order: Integers,
    resume: int,
    weights: Floats,
    observed: Integers,
    outputs: Records,
    posteriors: Floats,
) -> tuple[int, float]:
    """Run steps for one case. Return DONE and ln P(e), RANGE_LOST, or a place in `order`.

    The step at that place is dense: the caller does it, and calls again to `resume` there.
    """
    if resume < 0:
        states = np.full(len(machine.inputs), UNOBSERVED, np.int32)
        for slot in observed:
            port, state = machine.findings[slot, 0], machine.findings[slot, 1]
            if port >= 0:  # Two different states leave none.
                agrees = states[port] == UNOBSERVED or states[port] == state
                states[port] = state if agrees else len(weights)
        _set_inputs(machine, weights, states, 0, 1)
    status = _run(machine, order, resume)
    if status != DONE:
        return status, math.nan
    _read_outputs(machine, outputs, posteriors, 0, 1)
    return DONE, _log_root(machine, 0)


@kernel
def solve_many(
    machine: Machine,
    order: Integers,
    walk: Walk,
    weights: Floats,
    states: Integers,
    outputs: Records,
    posteriors: Floats,
    log_roots: Floats,
    best: Integers,
) -> None:
    """Run steps for each column of `states`. A case whose range is lost keeps its old log root."""
    lanes, cases = len(machine.lanes), len(log_roots)
    for first in range(0, cases, lanes):
        _set_inputs(machine, weights, states, first, cases)
        if _run(machine, order, -1) == DONE:
            _read_outputs(machine, outputs, posteriors, first, cases)
            for lane in range(lanes):
                handicap = _walk_down(machine, lane, walk, best, first + lane)
                log_roots[first + lane] = _log_root(machine, lane) - handicap


@kernel
def decode(machine: Machine, walk: Walk, best: Integers) -> float:
    """Find the maximising states of the case that was last solved, and return their handicap."""
    return _walk_down(machine, 0, walk, best, 0)


@inlined
def _set_inputs(
    machine: Machine, weights: Floats, states: Integers, first: int, cases: int
) -> None:
    tables, values, lanes = machine.tables, machine.values, machine.lanes
    tables[-1].version += 1  # The last table stands for the clock.
    for at in range(len(machine.inputs)):
        port = machine.inputs[at]
        table = tables[port.table]
        changed, lowest = len(lanes) > 1, 1.0
        for state in range(table.size):
            weight = weights[port.slot + state]
            lowest = min(lowest, weight if weight > 0 else 1.0)
            old = values[table.address + state]
            _store(
                values,
                table.address + state,
                _admit(states, at * cases + first, state, weight, lanes),
            )
            changed |= values[table.address + state] != old
        if changed:
            table.floor = math.log2(lowest) if lowest < 1 else 0.0
            table.version = tables[-1].version


@inlined
def _run(machine: Machine, order: Integers, resume: int) -> int:
    tables, values, lanes = machine.tables, machine.values, machine.lanes
    for place in range(max(resume, 0), len(order)):
        step = machine.steps[order[place]]
        result, left, right = tables[step.result], tables[step.left], tables[step.right]
        version = max(left.version, right.version)
        if version == result.version:
            continue
        floor, ceiling = left.floor + right.floor, left.ceiling + right.ceiling
        if max(-floor, ceiling) > machine.safe_range:
            return RANGE_LOST
        if step.start == DENSE:
            if place != resume:
                return place
        elif step.maximises:
            _groups(values, lanes, machine.code, step.start, True)
        else:
            _groups(values, lanes, machine.code, step.start, False)
        exponent = _add(
            _load(values, left.address - 1, lanes), _load(values, right.address - 1, lanes)
        )
        _store(values, result.address - 1, exponent)
        result.floor, result.ceiling, result.version = floor, ceiling + step.growth, version
        if max(-result.floor, result.ceiling) > machine.safe_range / 2:
            _rescale(values, lanes, result)
    return DONE


@inlined
def _groups(values: Floats, lanes: Any, code: Integers, at: int, maximise: bool) -> None:
    while _word(code, at):
        terms, rows = _word(code, at), _word(code, at + 1)
        # With a constant for `terms`, each call is unrolled in full.
        if terms == 1:
            _rows(values, lanes, code, at + 2, rows, 1, maximise)
        elif terms == 2:
            _rows(values, lanes, code, at + 2, rows, 2, maximise)
        elif terms == 3:
            _rows(values, lanes, code, at + 2, rows, 3, maximise)
        elif terms == 4:
            _rows(values, lanes, code, at + 2, rows, 4, maximise)
        else:
            _rows(values, lanes, code, at + 2, rows, terms, maximise)
        at += 2 + rows * (1 + 2 * terms)


@inlined
def _rows(
    values: Floats, lanes: Any, code: Integers, at: int, rows: int, terms: int, maximise: bool
) -> None:
    for _ in range(rows):
        total = _product(values, lanes, code, at + 1)
        for term in range(1, terms):
            product = _product(values, lanes, code, at + 1 + 2 * term)
            total = _larger(total, product) if maximise else _add(total, product)
        _store(values, _word(code, at), total)
        at += 1 + 2 * terms


@inlined
def _product(values: Floats, lanes: Any, code: Integers, at: int) -> Any:
    return _multiply(
        _load(values, _word(code, at), lanes), _load(values, _word(code, at + 1), lanes)
    )


@inlined
def _rescale(values: Floats, lanes: Any, table: Any) -> None:
    """Find a table's true bounds, and centre each lane's entries on one."""
    start, stop, width = int(table.address), table.address + table.size, len(lanes)
    # The buffer's first two entries are spare: they let us get at single lanes.
    _extremes(values, lanes, start, stop)
    table.floor = table.ceiling = 0.0
    for lane in range(width):
        high, low, shift = math.frexp(values[lane])[1], math.frexp(values[width + lane])[1] - 1, 0
        if values[lane] > 0:
            shift = (high + low) // 2
            table.floor, table.ceiling = (
                min(table.floor, low - shift),
                max(table.ceiling, high - shift),
            )
        values[lane] = math.ldexp(1.0, -shift)
        values[(start - 1) * width + lane] += shift
    scale = _load(values, 0, lanes)
    for address in range(start, stop):
        _store(values, address, _multiply(_load(values, address, lanes), scale))


@inlined
def _extremes(values: Floats, lanes: Any, start: int, stop: int) -> None:
    """Store the largest and the smallest non-zero entries of a table at addresses 0 and 1."""
    infinite = _filled(math.inf, lanes)
    high, low = _filled(0.0, lanes), infinite
    for address in range(
        np.int64(start), np.int64(stop), 2
    ):  # Taking pairs halves the chain of comparisons.
        one, other = _load(values, address, lanes), _load(values, min(address + 1, stop - 1), lanes)
        high = _larger(high, _larger(one, other))
        low = _smaller(low, _smaller(_unless_zero(one, infinite), _unless_zero(other, infinite)))
    _store(values, 0, high)
    _store(values, 1, low)


@inlined
def _read_outputs(
    machine: Machine, outputs: Records, posteriors: Floats, first: int, cases: int
) -> None:
    values, lanes = machine.values, machine.lanes
    for at in range(len(outputs)):
        table, total = machine.tables[outputs[at].table], _filled(0.0, lanes)
        for state in range(table.size):
            total = _add(total, _load(values, table.address + state, lanes))
        for state in range(table.size):
            share = _divide(_load(values, table.address + state, lanes), total)
            _store(posteriors, ((outputs[at].slot + state) * cases + first) // len(lanes), share)


@inlined
def _log_root(machine: Machine, lane: int) -> float:
    root, width, total = machine.tables[machine.root], len(machine.lanes), 0.0
    for entry in range(root.size):
        total += machine.values[(root.address + entry) * width + lane]
    fraction, exponent = math.frexp(total)
    exponent += machine.values[(root.address - 1) * width + lane]
    return math.log(2 * fraction) + (exponent - 1) * math.log(2)


@inlined
def _walk_down(machine: Machine, lane: int, walk: Walk, best: Integers, case: int) -> float:
    """Choose the states that each maximising step eliminated, and return their handicap."""
    values, width, axes, handicap = machine.values, len(machine.lanes), walk.axes, 0.0
    for step in range(len(walk.choices)):
        choice = walk.choices[step]
        left, right, options = choice.left, choice.right, 1
        for at in range(choice.first, choice.middle):
            left += axes[at].left * best[axes[at].row, case]
            right += axes[at].right * best[axes[at].row, case]
        for at in range(choice.middle, choice.end):
            options *= axes[at].states
        winner, largest = 0, 0.0
        for option in range(options):
            one, other, rest = left, right, option
            for at in range(choice.middle, choice.end):
                rest, state = divmod(rest, axes[at].states)
                one, other = one + axes[at].left * state, other + axes[at].right * state
            product = values[one * width + lane] * values[other * width + lane]
            if product > largest:
                winner, largest = option, product
        for at in range(choice.middle, choice.end):
            winner, state = divmod(winner, axes[at].states)
            best[axes[at].row, case] = state
            handicap += walk.handicaps[axes[at].slot + state]
    return handicap


# numba does not vectorise short loops over one buffer, so an entry is an LLVM vector.
# Its operations stay in this file, because numba would not notice a change to them elsewhere.


class _Entry(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        super().__init__(f"sumout.entry({lanes})")
        self.llvm = ir.VectorType(ir.DoubleType(), lanes)


@register_model(_Entry)
class _EntryModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, entry: _Entry) -> None:
        super().__init__(manager, entry, entry.llvm)


def _pointer(context: Any, builder: Any, array_type: Any, args: Any, to: Any) -> Any:
    """A pointer to item `args[1]` of the array `args[0]`, taken as items of type `to`."""
    data = context.make_array(array_type)(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, to.as_pointer()), [args[1]])


def _repeated(builder: Any, scalar: Any, lanes: int) -> Any:
    vector = ir.VectorType(scalar.type, lanes)(None)
    for lane in range(lanes):
        vector = builder.insert_element(vector, scalar, ir.IntType(32)(lane))
    return vector


@intrinsic
def _word(_: Any, code: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        word = builder.load(_pointer(context, builder, code, args, ir.IntType(32)))
        return builder.zext(word, ir.IntType(64))

    return types.int64(code, types.int64), generate


@intrinsic
def _load(_: Any, values: Any, address: Any, lanes: Any) -> Any:
    entry = _Entry(len(lanes))

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, values, args, entry.llvm), align=8)

    return entry(values, types.int64, lanes), generate


@intrinsic
def _store(_: Any, values: Any, address: Any, entry: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, values, args, entry.llvm), align=8)

    return types.void(values, types.int64, entry), generate


@intrinsic
def _filled(_: Any, number: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _repeated(builder, args[0], len(lanes))

    return _Entry(len(lanes))(types.float64, lanes), generate


@intrinsic
def _admit(_: Any, states: Any, at: Any, state: Any, weight: Any, lanes: Any) -> Any:
    """`weight` in the lanes whose case, from `states[at]` on, is `state` or unobserved; else 0."""
    entry, item = _Entry(len(lanes)), ir.IntType(32)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        items = ir.VectorType(item, len(lanes))
        first = _pointer(context, builder, states, args, item)
        seen = builder.load(builder.bitcast(first, items.as_pointer()), align=4)
        same = builder.icmp_signed("==", seen, _repeated(builder, args[2], len(lanes)))
        admitted = builder.or_(same, builder.icmp_signed("<", seen, items(None)))
        return builder.select(admitted, _repeated(builder, args[3], len(lanes)), entry.llvm(None))

    return entry(states, types.int64, types.int32, types.float64, lanes), generate


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, one: Any, other: Any) -> Any:
        return one(one, other), lambda context, builder, _, args: operation(builder, *args)

    return intrinsic(typed)


def _first_if(comparison: str) -> Any:
    return _lane_by_lane(
        lambda builder, x, y: builder.select(builder.fcmp_ordered(comparison, x, y), x, y)
    )


_add = _lane_by_lane(lambda builder, x, y: builder.fadd(x, y, flags=["contract"]))
_multiply = _lane_by_lane(lambda builder, x, y: builder.fmul(x, y, flags=["contract"]))
_divide = _lane_by_lane(lambda builder, x, y: builder.fdiv(x, y))
_larger, _smaller = _first_if(">"), _first_if("<")
_unless_zero = _lane_by_lane(
    lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, x.type(None)), x, y)
)
