"""Work on many parameters in blocks that fit the cache, on threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bayestrouble.arrays import Floats, Ints

BLOCK_VALUES = 128_000
MOST_THREADS = 8  # Past this, the interpreter lock and the memory bus are the limit.


def in_blocks(function: Callable[[Floats], np.ndarray], values: Floats, rows: Ints | None = None) -> np.ndarray:
    """Apply `function`, which maps `(row, chain, draw)` to `(row, ...)`, to `(..., chain, draw)` values.

    With `rows`, only those rows of a three-dimensional array are used, and no full copy of them is made.
    """
    values = np.asarray(values, np.float64)
    leading = values.shape[:-2] if rows is None else rows.shape
    count = int(np.prod(leading))
    flat = values.reshape(count, *values.shape[-2:]) if rows is None else values
    size = max(BLOCK_VALUES // max(values.shape[-2] * values.shape[-1], 1), 1)

    def block(start: int) -> np.ndarray:
        picked = slice(start, start + size) if rows is None else rows[start : start + size]
        with np.errstate(all="ignore"):  # Undefined statistics are NaN by design.
            return function(np.ascontiguousarray(flat[picked]))

    starts = range(0, max(count, 1), size)
    threads = min(len(starts), _cores(), MOST_THREADS)
    if threads > 1:
        pool = ThreadPoolExecutor(threads, "bayestrouble-stats")
        try:
            result = np.concatenate(list(pool.map(block, starts)))
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        result = np.concatenate([block(start) for start in starts])
    return result.reshape((*leading, *result.shape[1:]))[()]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
