"""The team model beside a plain per-agent loop, on two threads, and at ten times the size."""

from collections.abc import Iterator

import numpy as np

from benchmarks.timing import Ratio, seconds
from loopbias import privilege
from loopbias.privilege.landscapes import built_in
from tests.privilege.plain_loop import plain_run

ACKLEY = privilege.Settings(landscape="ackley")


def _simulating(settings: privilege.Settings, n_runs: int = 1000, jobs: int = 1) -> float:
    return seconds(lambda: privilege.simulate(settings, n_runs=n_runs, seed=0, jobs=jobs))


def _plain_loop(n_runs: int) -> float:
    heights, ranking, width = built_in("ackley", 0, 0, ACKLEY.peak_sd)
    grid = heights.reshape(-1, width).astype(float)

    def both_arms() -> None:
        for run in range(n_runs):
            for mentored in (False, True):
                plain_run(ACKLEY, grid, ranking, np.random.default_rng(run), mentored=mentored)

    return seconds(both_arms)


def measure() -> Iterator[Ratio]:
    ours = _simulating(ACKLEY)
    yield Ratio(
        "Plain per-agent loop, for one team in both arms", ours / 1000, _plain_loop(10) / 10, at_least=80
    )
    yield Ratio("Ten times the runs", ours, _simulating(ACKLEY, 10_000), at_most=12)
    yield Ratio("Ten times the iterations", ours, _simulating(ACKLEY.replace(n_steps=1500)), at_most=15)
    paper = privilege.READINGS["text"]
    yield Ratio(
        "One thread against two, on the paper's experiment",
        _simulating(paper, jobs=2),
        _simulating(paper),
        at_least=1.7,
    )
    pool = paper.replace(landscape="mason_watts")
    yield Ratio(
        "Ten times the Mason–Watts draws",
        _simulating(pool.replace(n_draws=10)),
        _simulating(pool.replace(n_draws=100)),
    )
