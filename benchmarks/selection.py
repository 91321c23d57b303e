"""Part I's loop beside scikit-learn refitted at each step, and beside scikit-activeml."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.naive_bayes import GaussianNB

from benchmarks.timing import Ratio, in_turn, seconds
from loopbias import selection
from loopbias.selection.datasets import draw_split

DATA = selection.synthetic()
ACTIVE = selection.Settings(mode="active")
SPLIT = draw_split(DATA, ACTIVE, 0, 0)


def refitting_run() -> None:
    training, pool = SPLIT.initial, SPLIT.pool
    for _ in range(ACTIVE.n_steps):
        model = GaussianNB().fit(DATA.features[training], DATA.labels[training])
        chosen = np.abs(model.predict_proba(DATA.features[pool])[:, 1] - 0.5).argmin()
        training, pool = np.append(training, pool[chosen]), np.delete(pool, chosen)


def scikit_activeml_run() -> None:
    rows = np.concatenate([SPLIT.initial, SPLIT.pool])
    features, truth = DATA.features[rows], DATA.labels[rows]
    known = np.where(np.arange(len(rows)) < len(SPLIT.initial), truth, np.nan)
    model, strategy = SklearnClassifier(GaussianNB(), classes=[0, 1]), UncertaintySampling(random_state=0)
    for _ in range(ACTIVE.n_steps):
        chosen = strategy.query(features, known, model)
        known[chosen] = truth[chosen]


def timed(data=DATA, settings=ACTIVE, n_runs=200) -> float:
    return seconds(lambda: selection.simulate(data, settings, n_runs=n_runs, jobs=1), repeats=10)


def measure() -> Iterator[Ratio]:
    base = timed()
    yield Ratio(
        "One run: scikit-learn refitted at each step",
        base / 200,
        seconds(refitting_run, repeats=10),
        at_least=550,
    )
    yield Ratio("One run: scikit-activeml", base / 200, seconds(scikit_activeml_run))
    films = selection.movielens_user(), selection.READINGS["published"]
    for name, experiment in {"synthetic data": (DATA, ACTIVE), "MovieLens": films}.items():
        works = (partial(selection.simulate, *experiment, n_runs=1000, jobs=jobs) for jobs in (2, 1))
        yield Ratio(f"One thread against two, {name}", *in_turn(*works, repeats=21), at_least=1.7)
    yield Ratio("Ten times the runs", base, timed(n_runs=2000))
    repeating = ACTIVE.replace(repeats=True)
    yield Ratio(
        "Ten times the steps", timed(settings=repeating), timed(settings=repeating.replace(n_steps=2000))
    )
    yield Ratio("Ten times the pool", base, timed(selection.synthetic(n_per_class=8500)))
