"""What every benchmark shares: a stopwatch and one form of result."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Ratio(NamedTuple):
    """Two measurements from one run; the figure of record is `other` / `ours`."""

    what: str
    ours: float
    other: float
    unit: str = "s"
    at_least: float | None = None
    at_most: float | None = None


def seconds(work: Callable[[], object], *, repeats: int = 3, warm_up: bool = True) -> float:
    """Return the best wall time of `repeats` calls, after one that compiles and fills caches."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
