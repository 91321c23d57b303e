"""Weights, shares, fitness and leaders over time, with bootstrap intervals."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import scipy

from loopbias.privilege.chance import FEATURES, N_FEATURES, Floats
from loopbias.privilege.simulation import Runs
from loopbias.privilege.team import ARMS, CONTROL, MENTORS, TALLIES
from loopbias.replicates import generator

MEASURES = (
    *(f"{feature}_share" for feature in FEATURES),
    *(f"{feature}_weight" for feature in FEATURES),
    *TALLIES[N_FEATURES:],
)
_RESAMPLES = 1000
_TIMES_AT_ONCE = 200
_DECIMALS = 10  # Beyond these lies only rounding error, which differs between machines.


def _measures(means: Floats) -> Floats:
    """Turn mean tallies into `MEASURES`, along the last axis."""
    weights = means[..., :N_FEATURES]
    total = np.einsum("...k->...", weights)[..., None]
    shares = np.divide(weights, total, out=np.full_like(weights, 1 / N_FEATURES), where=total != 0)
    return np.concatenate([100 * shares, means * [1, 1, 1, 1, 1, 100, 100]], axis=-1)


def _resampled_means(runs: Runs, times: Sequence[int]) -> Iterator[tuple[str, Floats, int]]:
    """Yield each landscape, then the pool, with its means and its number of batches.

    The means are by resample, time, arm and tally. Resample 0 is the sample itself.
    """
    everywhere = []
    for name, totals in runs._totals.items():
        n = len(totals)
        sizes = np.array([len(range(batch, runs.n_runs, n)) for batch in range(n)])
        # Drawing n − 1 of n batches makes the variance of a mean unbiased, however few they are.
        picks = generator(runs.seed, "bootstrap", name).integers(n, size=(_RESAMPLES, n - 1))
        counts = np.bincount((picks + n * np.arange(_RESAMPLES)[:, None]).ravel(), minlength=_RESAMPLES * n)
        counts = np.vstack([np.ones(n), counts.reshape(_RESAMPLES, n)])
        everywhere.append(np.tensordot(counts / (counts @ sizes)[:, None], totals[:, times], axes=1))
        yield name, everywhere[-1], n
    yield "pooled", np.mean(everywhere, axis=0), min(map(len, runs._totals.values()))


def estimate(
    runs: Runs, times: Sequence[int], statistics: Callable[[Floats], Floats], labels: pd.DataFrame
) -> pd.DataFrame:
    """Return a row for each landscape and label, with its estimate, 95% interval and p-value.

    `statistics` maps `MEASURES` (by resample, time and arm) to one number for each resample and label.
    """
    frames = []
    for name, means, n_batches in _resampled_means(runs, times):
        values = statistics(_measures(means)).reshape(len(means), -1)
        value, error = values[0].round(_DECIMALS) + 0.0, values[1:].std(axis=0, ddof=1).round(_DECIMALS)
        half_width = scipy.special.stdtrit(n_batches - 1, 0.975) * error
        t = np.divide(np.abs(value), error, out=np.where(value == 0, 0, np.inf), where=error > 0)
        frame = labels.assign(
            estimate=value,
            half_width=half_width,
            ci_low=value - half_width,
            ci_high=value + half_width,
            p=2 * scipy.special.stdtr(n_batches - 1, -t),
        )
        frame.insert(0, "landscape", name)
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def _with_difference(measures: Floats) -> Floats:
    return np.concatenate([measures, measures[:, :, [MENTORS]] - measures[:, :, [CONTROL]]], axis=2)


def curves(runs: Runs) -> pd.DataFrame:
    """Return every measure at every iteration: Fig 2 of Smith et al., and more.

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
    every_time, frames = range(runs.settings.n_steps + 1), []
    for start in every_time[::_TIMES_AT_ONCE]:
        times = every_time[start : start + _TIMES_AT_ONCE]
        labels = pd.MultiIndex.from_product(
            [times, [*ARMS, "difference"], MEASURES], names=["t", "arm", "measure"]
        )
        frames.append(estimate(runs, times, _with_difference, labels.to_frame(index=False)))
    return pd.concat(frames, ignore_index=True).drop(columns=["half_width", "p"])
