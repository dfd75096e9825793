"""The one cost model: how many seconds each kind of work takes on one core.

`python -m benchmarks.prices` measures these constants. Only their rough ratios matter: they choose
among routes that all give the same answer, and no clock is read to choose.
"""

import math
import sys
from itertools import compress
from typing import NamedTuple

import numpy as np

from sumout.model.arrays import Floats
from sumout.planning.schedule import MAX, Schedule
from sumout.runtime import kernels

BYTES_PER_ENTRY = 8
HOST_BATCH_BYTES, GPU_BATCH_BYTES = 2**26, 2**32  # for the cases that go side by side
BYTES_PER_LISTED_PRODUCT = 24  # at most, while the code is put together
BYTES_PER_JOINT_ENTRY = 64  # A joint table is added up, normalised and made into a Factor.

# Preparing, for each table
ABSORBING = 5e-7  # pruning, and entering the findings
FOLLOWING_ZEROS = 4e-6
SIMPLIFYING = 2e-4
FIRST_TREE = 7e-6  # a greedy order, its tree and its schedule
CORE = 9e-6
FILL_ORDER = 4e-5
ANNEALING_SWEEP = 5.5e-8
SCANNING_ENTRY = 4e-8  # and for each of its entries, to find its zeros
WEIGHTING_A_CAUSE = 3e-5  # of a noisy gate whose posterior is had from those of its causes

QUERY = 1.2e-4  # what any query that is not compiled takes besides
CALL = 1e-5  # and any that is
REDONE_FOR_A_TABLE = 0.1  # the share of a first query that is done again when a table is replaced
SLOW = 0.05  # a contraction, beside which other routes are worth a look

IMPORTING_NUMBA, LOADING_KERNELS = 0.15, 0.25
SLOW_NUMPY_ENTRY = 4e-9  # what NumPy loses against a kernel in a transposition or a maximum


class DensePrices(NamedTuple):
    """Of the dense back end, where each step is a call from Python."""

    step: float
    product: float
    max_product: float
    entry: float  # each time that a step reads or writes it
    leaf: float = 0.0  # to get a table to where the work is done
    leaf_entry: float = 0.0


HOST = DensePrices(step=7e-6, product=1e-10, max_product=1.5e-10, entry=1.3e-9)
GPU = DensePrices(
    step=1.5e-4, product=2e-12, max_product=5e-9, entry=1.5e-10, leaf=3e-5, leaf_entry=1e-9
)
"""Fitted to nine timings on an H100. Most lie within twice the model, which is the margin."""
GPU_MARGIN = 2.0
STARTING_A_GPU = 1.0  # a guess, for its context and CuPy's first kernels

ENTRY_WEIGHT = round(2 * HOST.entry / HOST.product)
"""The cost of writing and reading an entry, in products, by which the planner compares trees."""


class KernelPrices(NamedTuple):
    """Of the compiled back end, for each way of doing a step."""

    listed_product: float = 6e-10
    strided_step: float = 6e-8
    strided_product: float = 6e-10
    template_product: float = 1.5e-9  # A strided step first lists the products of one block.
    blas_call: float = 3e-6
    blas_matrix: float = 4e-8
    blas_product: float = 5e-11
    max_product: float = 2e-10
    blas_entry: float = 5e-10
    in_lanes: float = 0.3  # the share of one run's time that each of eight cases takes
    laying_out_step: float = 3e-7
    laying_out_blas_step: float = 3e-5
    fresh_entry: float = 1e-9  # The system has to supply the buffer's pages.
    listing_product: float = 6e-9


KERNEL = KernelPrices()


class SearchPrices(NamedTuple):
    """Of the search for an MPE."""

    call: float = 3e-5
    table: float = 2e-7  # to shrink a graph
    entry: float = 2e-9
    link: float = 2.5e-8  # in one sweep of ascent
    linked_entry: float = 8e-10


SEARCH = SearchPrices()

LISTED, STRIDED, BLAS = range(3)
"""How the compiled back end does a step."""

TEMPLATE_PRODUCTS = 1024
"""About how many products a strided step lists. It then runs that list at many offsets."""

SPECIALISED_ENTRY_WEIGHT = 4

LANES = 8
"""Cases that a program for many runs side by side."""


def startup_seconds() -> float:
    """What the next kernel will have to wait for numba; infinite if there are no kernels."""
    if kernels.status.loaded:
        return 0.0
    if kernels.status.broken:
        return math.inf
    return LOADING_KERNELS + IMPORTING_NUMBA * ("numba" not in sys.modules)


def worth_kernels(schedule: Schedule, runs: int) -> bool:
    """Whether the dense back end should transpose and maximise its large tables with numba."""
    slow = sum(compress(schedule.products, schedule.operations)) + sum(schedule.sizes)
    return slow * runs * SLOW_NUMPY_ENTRY > startup_seconds()


def dense_seconds(schedule: Schedule, prices: DensePrices = HOST, cases: int = 1) -> float:
    """One run on dense tables, for so many cases at once."""
    sizes, leaves, products = schedule.sizes, schedule.leaves, schedule.products
    maximised, leaf_entries = sum(compress(products, schedule.operations)), sum(sizes[:leaves])
    arithmetic = (sum(products) - maximised) * prices.product + maximised * prices.max_product
    touched = (
        sum(sizes) - leaf_entries + sum(map(sizes.__getitem__, schedule.lefts + schedule.rights))
    )
    fixed = len(products) * prices.step + leaves * prices.leaf + leaf_entries * prices.leaf_entry
    return fixed + (arithmetic + touched * prices.entry) * cases


def kernel_steps(
    schedule: Schedule, prices: KernelPrices, live: Floats | None = None, lanes: bool = False
) -> tuple[list[int], float]:
    """The quickest way to do each step in the compiled back end, and the time of a run.

    A step can be listed only if its `live` products have been counted. Lanes cannot use BLAS.
    """
    each_product = prices.strided_product + prices.template_product
    if live is None and max(schedule.products) * each_product < prices.laying_out_blas_step:
        steps = len(schedule.products)  # All are small, which spares a small query the rest.
        return [STRIDED] * steps, steps * prices.strided_step + sum(
            schedule.products
        ) * each_product
    lefts, rights, operations, products, sizes = schedule.columns
    left, right, made = sizes[lefts], sizes[rights], sizes[schedule.leaves :]
    template = np.minimum(products, np.maximum(products / made, TEMPLATE_PRODUCTS))
    seconds = np.full((3, len(products)), np.inf)
    seconds[STRIDED] = prices.strided_step + products * prices.strided_product
    seconds[STRIDED] += template * prices.template_product
    if live is not None:
        seconds[LISTED] = live * prices.listed_product
    if not lanes:
        blas_product = np.where(operations == MAX, prices.max_product, prices.blas_product)
        seconds[BLAS] = (
            prices.blas_call
            + prices.laying_out_blas_step * (live is None)  # It will be run only once.
            + left * right * made / products**2 * prices.blas_matrix
            + products * blas_product
            + (left + right + made) * prices.blas_entry
        )
    return seconds.argmin(axis=0).tolist(), float(seconds.min(axis=0).sum())


def laying_out_seconds(schedule: Schedule, prices: KernelPrices) -> float:
    """Making a program of a schedule, and a buffer for it."""
    return len(schedule.lefts) * prices.laying_out_step + sum(schedule.sizes) * prices.fresh_entry


def specialising_seconds(schedule: Schedule, prices: KernelPrices) -> float:
    """Making a program that leaves out the products which zeros cancel."""
    listing = sum(schedule.products) * prices.listing_product
    return 3 * laying_out_seconds(schedule, prices) + listing
