"""Many runs of the loop as one labelled table, and the paper's comparison of its two ends."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from loopbias import stats
from loopbias.errors import InputError
from loopbias.replicates import check_runs, generator, parallel_map
from loopbias.selection import metrics
from loopbias.selection.datasets import Dataset, check_sizes, draw_split
from loopbias.selection.loop import run_loop
from loopbias.selection.settings import PAPER_MODES, PAPER_RUNS, Settings

MAX_ROWS = 20_000_000

_PAPER = Settings()


def _one_run(
    data: Dataset, settings: Settings, seed: int, run: int, steps: Any, classifier: Any
) -> dict[str, Any]:
    split = draw_split(data, settings, seed, run)
    rng = generator(seed, "loop", run)
    trace = run_loop(
        data.features, data.labels, split, settings, rng, classifier=classifier, checkpoints=steps
    )
    probabilities = scipy.special.expit(trace.held_out)
    test, validation = probabilities[:, : len(split.test)], probabilities[:, -len(split.validation) :]
    liked = data.labels[split.validation]
    hidden_liked = metrics.blind_spot(validation, liked, delta=settings.delta)

    # Each shown item's step, so that counts up to a checkpoint are one search.
    step_of = np.nonzero(trace.shown >= 0)[0]
    items = trace.shown[trace.shown >= 0]
    n_shown = np.searchsorted(step_of, steps)
    n_hits = np.searchsorted(step_of[data.labels[items] == 1], steps)
    return {
        "run": np.full(len(steps), run),
        "step": steps,
        "blind_spot": 100 * hidden_liked / liked.sum(),
        "blind_spot_class1": hidden_liked,
        "blind_spot_all": metrics.blind_spot(validation, delta=settings.delta),
        "boundary": metrics.boundary(test),
        "expected_boundary": metrics.boundary(test, expected=True),
        "labels_changed": metrics.labels_changed(test[0], test),
        "gini": metrics.gini(test),
        "accuracy": ((test > 0.5) == data.labels[split.test]).mean(axis=1),
        "hit_rate": 100 * n_hits / np.where(n_shown, n_shown, np.nan),
        "distinct_shown": np.searchsorted(np.sort(step_of[np.unique(items, return_index=True)[1]]), steps),
    }


def simulate(
    data: Dataset,
    settings: Settings = _PAPER,
    *,
    n_runs: int = PAPER_RUNS,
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
    runs = list(
        parallel_map(
            lambda run: _one_run(data, settings, seed, run, steps, classifier),
            range(n_runs),
            jobs=jobs,
            processes=classifier is not None,
        )
    )
    return pd.DataFrame(
        {"mode": settings.mode} | {key: np.concatenate([run[key] for run in runs]) for key in runs[0]}
    )


def simulate_modes(data: Dataset, settings: Settings = _PAPER, **options: Any) -> pd.DataFrame:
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
