"""Seeds and parallel runs: the only place that knows about workers."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed

from loopbias.progress import progress_bar
from loopbias.settings import Count, RunCount, Seed, checked

Item = TypeVar("Item")
Result = TypeVar("Result")


def generator(seed: int, *key: int | str) -> np.random.Generator:
    """Return the random stream named `key` under `seed`, such as ``generator(0, "split", run)``.

    A stream depends on its name alone, so results do not depend on which worker draws from it.
    """
    spawn_key = tuple(zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in key)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=spawn_key))


def check_runs(n_runs: int, seed: int) -> None:
    """Refuse a run count or a seed that no simulation can take."""
    checked("n_runs", n_runs, RunCount)
    checked("seed", seed, Seed)


def worker_count(jobs: int | None = None) -> int:
    """Return `jobs` if given, else ``LOOPBIAS_JOBS`` if set, else the number of cores."""
    if jobs is not None:
        return checked("jobs", jobs, Count)
    return checked("LOOPBIAS_JOBS", os.environ.get("LOOPBIAS_JOBS") or cpu_count(), Count)


def parallel_map(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    processes: bool = False,
    label: str = "Simulating",
) -> Iterator[Result]:
    """Yield ``work(item)`` for each item, in order, holding only a few results at a time.

    Parameters
    ----------
    work, items
        The function and its arguments. Each call draws from its own `generator`.
    jobs
        The number of workers; see `worker_count`.
    processes
        Use processes, for work in plain Python. Threads suit compiled kernels.
    label
        The text beside the progress bar.
    """
    workers = min(worker_count(jobs), max(len(items), 1))
    parallel = Parallel(workers, backend="loky" if processes else "threading", return_as="generator")
    # joblib's generator runs ahead of a slow consumer without limit, so feed it in rounds.
    round_size = 256 * workers
    with progress_bar(label, len(items)) as advance:
        for start in range(0, len(items), round_size):
            for result in parallel(delayed(work)(item) for item in items[start : start + round_size]):
                advance()
                yield result
