"""Many runs of the loop as one labelled table, and the paper's comparison of its two ends."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from loopbias import stats
from loopbias.arrays import Flags, Integers
from loopbias.errors import InputError
from loopbias.replicates import check_runs, generator, parallel_map
from loopbias.selection import metrics
from loopbias.selection.datasets import Dataset, Split, check_sizes, draw_split
from loopbias.selection.loop import Trace, run_loop
from loopbias.selection.settings import PAPER_MODES, Settings

MAX_ROWS = 20_000_000
_RUNS_AT_ONCE = 20
_VALUES_AT_ONCE = 500_000


def _so_far(events: Flags, steps: Integers) -> Integers:
    """Count the `events` (runs × steps × places) before each of `steps`."""
    return np.pad(events.sum(axis=2).cumsum(axis=1), [(0, 0), (1, 0)])[:, steps]


def _first_showings(shown: Integers) -> Flags:
    items = shown + 1 + (shown.max() + 2) * np.arange(len(shown))[:, None, None]  # Distinct between runs.
    return ~pd.Index(items.ravel()).duplicated().reshape(shown.shape) & (shown >= 0)


def _measure(
    data: Dataset, delta: float, split: Split, trace: Trace, steps: Integers
) -> dict[str, NDArray[Any]]:
    """Return each measure by run and step, from the stacked splits and traces of some runs."""
    test_labels, liked = data.labels[split.test][:, None], data.labels[split.validation][:, None]
    probabilities = scipy.special.expit(trace.held_out)
    test, validation = probabilities[..., : test_labels.shape[-1]], probabilities[..., -liked.shape[-1] :]
    hidden_liked = metrics.blind_spot(validation, liked, delta=delta)
    shown = trace.shown >= 0
    n_shown, n_hits = _so_far(shown, steps), _so_far(shown & (data.labels[trace.shown] == 1), steps)
    return {
        "blind_spot": 100 * hidden_liked / liked.sum(axis=-1),
        "blind_spot_class1": hidden_liked,
        "blind_spot_all": metrics.blind_spot(validation, delta=delta),
        "boundary": metrics.boundary(test),
        "expected_boundary": metrics.boundary(test, expected=True),
        "labels_changed": metrics.labels_changed(test[:, :1], test),
        "gini": metrics.gini(test),
        "accuracy": ((test > 0.5) == test_labels).mean(axis=-1),
        "hit_rate": 100 * n_hits / np.where(n_shown, n_shown, np.nan),
        "distinct_shown": _so_far(_first_showings(trace.shown), steps),
    }


def _some_runs(
    data: Dataset, settings: Settings, seed: int, steps: Integers, classifier: Any, runs: range
) -> dict[str, NDArray[Any]]:
    splits = [draw_split(data, settings, seed, run) for run in runs]
    rngs = [generator(seed, "loop", run) for run in runs]
    traces = [
        run_loop(data.features, data.labels, split, settings, rng, classifier=classifier, checkpoints=steps)
        for split, rng in zip(splits, rngs, strict=True)
    ]
    return _measure(data, settings.delta, Split(*_stacked(splits)), Trace(*_stacked(traces)), steps)


def _stacked(rows: Sequence[tuple[Any, ...]]) -> list[NDArray[Any]]:
    return [np.stack(column) for column in zip(*rows, strict=True)]


def simulate(
    data: Dataset,
    settings: Settings = Settings(),
    *,
    n_runs: int = 40,
    seed: int = 0,
    classifier: Any = None,
    every_step: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Run the loop of Eq 1 many times, and measure the model by Eqs 16–19.

    Parameters
    ----------
    data, settings
        The items and the experiment.
    n_runs, seed
        Under one seed, run *i* starts from the same items in every mode and condition.
    classifier
        Any scikit-learn classifier or pipeline, refitted at each step. One with no probabilities
        has its decision function read as log-odds. The default is compiled Gaussian naive Bayes.
    every_step
        Measure after every step, and not only before the first and after the last.
    jobs
        The number of workers, which does not change the results. The default is one per core.

    Returns
    -------
    pandas.DataFrame
        One row for each ``run`` and ``step``, with the ``mode`` and these measures.
        On the validation set: ``blind_spot`` (percent of liked items), and the counts
        ``blind_spot_class1`` and ``blind_spot_all``. On the test set: ``boundary``,
        ``expected_boundary``, ``labels_changed``, ``gini`` and ``accuracy``. On the items shown so
        far: ``hit_rate`` (percent liked) and ``distinct_shown``.
    """
    check_runs(n_runs, seed)
    check_sizes(data, settings)
    steps = np.arange(settings.n_steps + 1) if every_step else np.array([0, settings.n_steps])
    if len(steps) * max(n_runs, data.n_test + data.n_validation) > MAX_ROWS:
        raise InputError(
            f"Measuring every step would pass the limit of {MAX_ROWS:,} rows. Lower n_steps or n_runs."
        )
    # Runs are measured a few at a time: small array operations keep threads waiting on each other.
    values = len(steps) * len(data.labels) + settings.n_steps * settings.list_length
    size = int(np.clip(_VALUES_AT_ONCE // values, 1, _RUNS_AT_ONCE)) if classifier is None else 1
    blocks = [range(n_runs)[first : first + size] for first in range(0, n_runs, size)]
    work = partial(_some_runs, data, settings, seed, steps, classifier)
    parts = list(parallel_map(work, blocks, jobs=jobs, processes=classifier is not None))
    labels = {
        "mode": settings.mode,
        "run": np.arange(n_runs).repeat(len(steps)),
        "step": np.tile(steps, n_runs),
    }
    return pd.DataFrame(
        labels | {key: np.concatenate([part[key] for part in parts]).ravel() for key in parts[0]}
    )


def simulate_modes(data: Dataset, settings: Settings = Settings(), **options: Any) -> pd.DataFrame:
    """`simulate` filter, active and random selection from the same starts, in one table."""
    tables = [simulate(data, settings.replace(mode=mode), **options) for mode in PAPER_MODES]
    return pd.concat(tables, ignore_index=True)


def before_and_after(runs: pd.DataFrame, *measures: str, by: tuple[str, ...] = ("mode",)) -> pd.DataFrame:
    """Compare the first step with the last, as Tables 2–18 do.

    Returns
    -------
    pandas.DataFrame
        One row for each group of `by` and each ``metric``, with the columns of `stats.compare`.
    """
    rows = []
    for key, group in runs.groupby(list(by), sort=False):
        before, after = (group[group.step == step] for step in (0, group.step.max()))
        for measure in measures:
            labels = {**dict(zip(by, key, strict=True)), "metric": measure}
            rows.append(labels | stats.compare(before[measure], after[measure]))
    return pd.DataFrame(rows)
