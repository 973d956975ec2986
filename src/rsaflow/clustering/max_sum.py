"""Reinforced max-sum, with several runs side by side in the lanes of a vector.

The vector type lives here because numba's cache would not notice edits to it in another file.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, models, overload, register_model

from rsaflow.arrays import Array, Bools, Floats, Ints

LANES = 16
STEADY_SWEEPS = 10
NEVER = -1e9  # stands for −∞, which would turn differences into NaN

# The stubs of `intrinsic` take the typing context for an argument of the call.
_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    """One single-precision number for each run. numba does not vectorise loops this short."""


_lanes = _LanesType("rsaflow.lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@_intrinsic
def _load(_: Any, array: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(array, types.intp), emit


@_intrinsic
def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _lanes), emit


@_intrinsic
def _all(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(None)
        for lane in range(LANES):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _lanes(types.float32), emit


@_intrinsic
def _if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanes(a, b), lambda _, builder, __, pair: getattr(builder, instruction)(*pair)

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@numba.njit(cache=True)
def _larger(a: Any, b: Any) -> Any:
    return _if_above(a, b, a, b)


@dataclass(frozen=True, eq=False)
class Graph:
    """Directed links. Object i's are `starts[i]` to `starts[i + 1]`, and each has its reverse."""

    starts: Ints
    targets: Ints
    reverse: Ints
    costs: Floats


def settle(
    graph: Graph, link_costs: Floats, root_costs: Floats, leanings: Floats, rate: float
) -> tuple[Ints, Bools]:
    """The (runs, objects) depths that the runs reach, and whether each converged.

    Each run has its own (runs, links) and (runs, objects) costs, and starts with its own
    (runs, depths, objects) `leanings` against each depth. `rate` is the reinforcement g.
    """
    batches = [
        _settle_lanes(graph, link_costs[batch], root_costs[batch], leanings[batch], rate)
        for batch in (slice(first, first + LANES) for first in range(0, len(leanings), LANES))
    ]
    depths, converged = zip(*batches, strict=True)
    return np.concatenate(depths), np.concatenate(converged)


def _settle_lanes(
    graph: Graph, link_costs: Floats, root_costs: Floats, leanings: Floats, rate: float
) -> tuple[Ints, Bools]:
    runs, depths, objects = leanings.shape
    # Spare lanes repeat a run, so that they never prolong the batch.
    lanes = np.arange(LANES) % runs
    link_costs, root_costs, leanings = (
        np.ascontiguousarray(values[lanes].T, dtype=np.float32)
        for values in (link_costs, root_costs, -leanings)
    )
    a, e, beliefs = (_aligned(len(graph.targets), depths - 1) for _ in range(3))
    np.take(leanings[:, :-1], graph.targets, axis=0, out=a, mode="clip")
    final_depths = np.zeros((LANES, objects), dtype=np.intp)
    steady = np.zeros(LANES, dtype=np.intp)
    _iterate(
        *(graph.starts, graph.targets, graph.reverse, link_costs, root_costs, a, e, beliefs),
        *(_aligned(5, depths), _aligned(3, objects), _orders(objects), rate, final_depths, steady),
    )
    return final_depths[:runs], steady[:runs] >= STEADY_SWEEPS


@cache
def _orders(objects: int) -> Ints:
    """Orders of update. They are the same for every seed, so that runs share no random draw."""
    return np.argsort(np.random.default_rng(0).random((31, objects)))


def _aligned(rows: int, columns: int) -> Floats:
    """(rows, columns, LANES) zeros, with no vector straddling two cache lines."""
    size = rows * columns * LANES
    room = np.zeros(size + LANES, dtype=np.float32)
    first = -room.ctypes.data // 4 % LANES
    return room[first : first + size].reshape(rows, columns, LANES)


@numba.njit(cache=True)
def _iterate(
    starts: Ints,
    targets: Ints,
    reverse: Ints,
    link_costs: Floats,
    root_costs: Floats,
    a: Floats,
    e: Floats,
    beliefs: Floats,
    scratch: Array,
    state: Array,
    orders: Ints,
    rate: float,
    final_depths: Ints,
    steady: Ints,
) -> None:
    """Messages A and E are kept with the link of the object that receives them.

    Entry `step` of a link concerns a parent at that depth, and so a child one deeper.
    """
    objects, steps = len(starts) - 1, a.shape[1]
    sums, bests, seconds, out_a, out_c = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    root_beliefs, chosen_links, chosen_depths = state[0], state[1], state[2]
    zero, one, never = _all(0), _all(1), _all(NEVER)
    for sweep in range(int(1.5 / rate) + 2 * STEADY_SWEEPS):
        weight, changes = _all(rate * sweep), zero
        for turn in range(objects):
            i = orders[sweep % len(orders), turn]
            first, stop = starts[i], starts[i + 1]
            total = zero
            for link in range(first, stop):
                total = total + _load(e, link * steps)
            as_root = total + weight * _load(root_beliefs, i) - _load(root_costs, i)
            top, top_link, top_depth = as_root, zero, zero
            for step in range(steps):
                total, best, second, best_link, number = zero, never, never, zero, zero
                for link in range(first, stop):
                    at = link * steps + step
                    support = _load(e, at + 1) if step + 1 < steps else zero
                    gain = weight * _load(beliefs, at) - _load(link_costs, link)
                    offer = _load(a, at) - support + gain
                    total = total + support
                    second = _larger(second, _if_above(offer, best, best, offer))
                    best_link = _if_above(offer, best, number, best_link)
                    best, number = _larger(offer, best), number + one
                _store(sums, step, total)
                _store(bests, step, best)
                _store(seconds, step, second)
                top_link = _if_above(total + best, top, best_link, top_link)
                top_depth = _if_above(total + best, top, _all(step + 1), top_depth)
                top = _larger(total + best, top)
            moved, sunk = top_link - _load(chosen_links, i), top_depth - _load(chosen_depths, i)
            changes = _if_above(moved * moved + sunk * sunk, zero, one, changes)
            _store(chosen_links, i, top_link)
            _store(chosen_depths, i, top_depth)
            _store(root_beliefs, i, _larger(as_root - top, never))

            for link in range(first, stop):
                highest = as_root - _load(e, link * steps)
                _store(out_a, 0, highest)
                for step in range(steps):
                    at = link * steps + step
                    support = _load(e, at + 1) if step + 1 < steps else zero
                    gain = weight * _load(beliefs, at) - _load(link_costs, link)
                    offer = _load(a, at) - support + gain
                    others, best = _load(sums, step) - support, _load(bests, step)
                    elsewhere = others + _if_above(best, offer, best, _load(seconds, step))
                    highest = _larger(elsewhere, highest)
                    _store(out_a, step + 1, elsewhere)
                    _store(out_c, step, others + gain)
                    _store(beliefs, at, _larger(_load(sums, step) + offer - top, never))
                back = reverse[link] * steps
                for step in range(steps):
                    _store(a, back + step, _load(out_a, step) - highest)
                    _store(e, back + step, _larger(_load(out_c, step) - highest, zero))

        _store(out_a, 0, changes)
        running = False
        for lane in range(LANES):
            if steady[lane] >= STEADY_SWEEPS:
                continue
            valid = out_a[0, lane] == 0
            for i in range(objects):
                final_depths[lane, i] = int(chosen_depths[i, lane])
                if valid and chosen_depths[i, lane] > 0:
                    parent = targets[starts[i] + int(chosen_links[i, lane])]
                    valid = chosen_depths[parent, lane] == chosen_depths[i, lane] - 1
            steady[lane] = steady[lane] + 1 if valid else 0
            running |= steady[lane] < STEADY_SWEEPS
        if not running:
            break
