"""Weights, shares, fitness and leaders over time, with bootstrap intervals."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import scipy

from loopbias.privilege.chance import FEATURES, N_FEATURES
from loopbias.privilege.simulation import Runs
from loopbias.privilege.team import ARMS, CONTROL, LOW_LEADERS, MENTORS, TALLIES
from loopbias.replicates import generator
from loopbias.support.arrays import Floats

MEASURES = (
    *(f"{feature}_share" for feature in FEATURES),
    *(f"{feature}_weight" for feature in FEATURES),
    *TALLIES[N_FEATURES:],
)
_RESAMPLES = 1000
_TIMES_AT_ONCE = 8  # Few enough for the resamples to stay in the processor's cache.
_DECIMALS = 10  # Beyond these lies only rounding error, which differs between machines.


def _measures(means: Floats) -> Floats:
    """Turn mean tallies into `MEASURES`. Both are by time, arm, quantity and resample."""
    weights = means[:, :, :N_FEATURES]
    total = weights.sum(axis=2, keepdims=True)
    shares = np.divide(weights, total, out=np.full_like(weights, 1 / N_FEATURES), where=total != 0)
    return np.concatenate([100 * shares, means[:, :, :LOW_LEADERS], 100 * means[:, :, LOW_LEADERS:]], axis=2)


@lru_cache(32)
def _resampling(seed: int, landscape: str, n: int, n_runs: int) -> Floats:
    """Return the matrix that turns `n` batch totals into means: the sample's, then each resample's."""
    sizes = np.array([len(range(batch, n_runs, n)) for batch in range(n)])
    # Drawing n − 1 of n batches makes the variance of a mean unbiased, however few they are.
    picks = generator(seed, "bootstrap", landscape).integers(n, size=(_RESAMPLES, n - 1))
    counts = np.array([np.ones(n), *(np.bincount(row, minlength=n) for row in picks)]).T
    return counts / (sizes @ counts)


def estimate(
    runs: Runs, rounds: Sequence[Sequence[int]], statistics: Callable[[Floats], Floats], labels: pd.DataFrame
) -> pd.DataFrame:
    """Return a row for each landscape and label, with its estimate, 95% interval and p-value.

    For each list of times in `rounds`, `statistics` maps the `MEASURES` at those times to the next
    labels' values. Resamples are the last axis of both.
    """
    n_batches = {name: len(totals) for name, totals in runs._totals.items()}
    resampling = {name: _resampling(runs.seed, name, n, runs.n_runs) for name, n in n_batches.items()}
    n_batches["pooled"] = min(n_batches.values())
    found: dict[str, list[tuple[Floats, Floats]]] = {name: [] for name in n_batches}
    for times in rounds:
        means = [np.tensordot(runs._totals[name][:, times], resampling[name], (0, 0)) for name in resampling]
        for name, mean in zip(found, [*means, np.mean(means, axis=0)], strict=True):
            values = statistics(_measures(mean)).reshape(-1, _RESAMPLES + 1)
            found[name].append((values[:, 0].copy(), values[:, 1:].std(axis=1, ddof=1)))

    value, error = np.hstack([part for parts in found.values() for part in parts]).round(_DECIMALS) + 0.0
    freedom = np.array(list(n_batches.values())) - 1
    half_width = scipy.special.stdtrit(freedom, 0.975).repeat(len(labels)) * error
    t = np.divide(np.abs(value), error, out=np.where(value == 0, 0, np.inf), where=error > 0)
    return pd.DataFrame(
        {
            "landscape": np.repeat(list(found), len(labels)),
            **{name: np.tile(column, len(found)) for name, column in labels.items()},
            "estimate": value,
            "half_width": half_width,
            "ci_low": value - half_width,
            "ci_high": value + half_width,
            "p": 2 * scipy.special.stdtr(freedom.repeat(len(labels)), -t),
        }
    )


def _with_difference(measures: Floats) -> Floats:
    return np.concatenate([measures, measures[:, [MENTORS]] - measures[:, [CONTROL]]], axis=1)


def curves(runs: Runs) -> pd.DataFrame:
    """Return every measure at every iteration: Fig 2 of Smith et al., and more.

    Parameters
    ----------
    runs
        What `simulate` returned.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``ci_low`` and ``ci_high`` (95%, as in `claims`) by ``landscape`` (each, and
        ``pooled``), ``t``, ``arm`` (``control``, ``mentors`` and their paired ``difference``) and
        ``measure``:

        - ``gamma_weight``, ``eta_weight``, ``rho_weight``, ``nu_weight``: means over agents and runs.
        - ``gamma_share`` and so on: a mean weight in percent of the sum of all four, or 25 if that is 0.
        - ``fitness``: the team's mean, where the lowest cell is 0 and the highest 1.
        - ``low_privilege_leaders``: percent of teams whose leader, the agent with the largest column
          sum of A, has ρ < 0.05. ``low_privilege_agents`` is the percent of all agents who do.
    """
    times = range(runs.settings.n_steps + 1)
    rounds = [times[start : start + _TIMES_AT_ONCE] for start in times[::_TIMES_AT_ONCE]]
    rows = pd.MultiIndex.from_product([times, [*ARMS, "difference"], MEASURES], names=["t", "arm", "measure"])
    return estimate(runs, rounds, _with_difference, rows.to_frame(index=False)).drop(
        columns=["half_width", "p"]
    )
