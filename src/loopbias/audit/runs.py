"""The runs of one user: every mode on the same splits, measured on held-out items."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from loopbias.arrays import Floats, Integers
from loopbias.audit.models import Model, view
from loopbias.audit.users import MIN_INITIAL, Options, User, held_out_size
from loopbias.errors import InputError
from loopbias.replicates import generator
from loopbias.selection import Settings, blind_spot, boundary, gini
from loopbias.selection.datasets import Split
from loopbias.selection.loop import Trace, run_loop

# The shares of a user's loop, in percent, after which the model is measured.
PROGRESS = np.arange(0, 101, 10)
METRICS = (
    "blind_spot",
    "boundary",
    "gini",
    "auc",
    "held_out_like_rate",
    "predicted_like_rate",
    "hit_rate",
    "predicted_hit_rate",
    "hit_rate_error",
)


class Design(NamedTuple):
    """What every user's runs share. The modes start with ``filter`` and ``random``."""

    model: Model
    modes: dict[str, Settings]
    feature_names: list[str]
    seed: int


class Job(NamedTuple):
    """Some runs of one user, with the features of every item."""

    user: User
    features: Floats
    runs: Sequence[int]


class Outcome(NamedTuple):
    """What some runs of one user gave."""

    measures: Floats  # Runs × modes × metrics × progress.
    tally: Floats  # For each item: times held out, and hidden at the start, by filter and by random.
    warnings: set[str]


def modes(options: Options, model: Model) -> dict[str, Settings]:
    """Return the loop, its controls and its remedies."""
    loop = Settings(mode="filter", repeats=options.repeats)
    chosen = {"filter": loop, "random": loop.replace(mode="random")}
    chosen |= {f"shuffled {name}": settings for name, settings in chosen.items()}
    chosen["exploration"] = loop.replace(epsilon=options.epsilon)
    chosen["proportional"] = loop.replace(form="proportional")
    if model.takes_weights:
        chosen["weighting"] = loop.replace(epsilon=options.epsilon, weighting=True)
    if options.repeats:
        chosen["no repeats"] = loop.replace(repeats=False)
    return chosen


def draw_split(user: User, rng: np.random.Generator) -> Split:
    """Divide a user's items, keeping their share of likes in each part, with dislikes first."""
    counts = np.bincount(user.labels)
    n_test, least = held_out_size(counts), MIN_INITIAL // 2
    liked = np.clip(round(user.initial * user.labels.mean()), least, user.initial - least)
    test, initial, pool = (
        np.concatenate(part)
        for part in zip(
            *(
                np.split(
                    rng.permutation(np.flatnonzero(user.labels == label)), n_test[label] + np.array([0, size])
                )
                for label, size in enumerate([user.initial - liked, liked])
            ),
            strict=True,
        )
    )
    return Split(initial, pool, test, test)


def auc(scores: Floats, labels: Integers) -> Floats:
    """Return the chance that a liked item outscores a disliked one, along the last axis."""
    liked = labels.sum()
    ranks = scipy.stats.rankdata(scores, axis=-1)[..., labels == 1].sum(axis=-1)
    return (ranks - liked * (liked + 1) / 2) / (liked * (len(labels) - liked))


def _measure(trace: Trace, user: User, labels: Integers, steps: Integers) -> Floats:
    """Return `METRICS` for stacked traces. A rate over shown items runs from the first step on."""
    chances, shown = scipy.special.expit(trace.held_out), trace.shown >= 0

    def so_far(values: np.ndarray) -> Floats:
        totals, counts = (x.sum(axis=-1).cumsum(axis=-1) for x in (np.where(shown, values, 0), shown))
        return 100 * (totals / counts)[..., np.maximum(steps, 1) - 1]

    hits, predicted = so_far(user.labels[trace.shown]), so_far(scipy.special.expit(trace.predicted))
    measures = {
        "blind_spot": 100 * blind_spot(chances, labels) / labels.sum(),
        "boundary": 100 * boundary(chances) / len(labels),
        "gini": gini(chances),
        "auc": auc(trace.held_out, labels),
        "held_out_like_rate": np.full_like(hits, 100 * labels.mean()),
        "predicted_like_rate": 100 * chances.mean(axis=-1),
        "hit_rate": hits,
        "predicted_hit_rate": predicted,
        "hit_rate_error": predicted - hits,
    }
    return np.stack([measures[name] for name in METRICS], axis=-2)


def _play(design: Design, job: Job) -> tuple[Floats, Floats]:
    user, classifier = job.user, design.model.classifier
    features = view(
        design.model, pd.DataFrame(job.features[user.items], columns=design.feature_names, dtype=float)
    )
    sized = {
        name: settings.replace(n_steps=user.n_steps, list_length=user.list_length)
        for name, settings in design.modes.items()
    }
    steps = -(-PROGRESS * user.n_steps // 100)
    checkpoints, position = np.unique(steps, return_inverse=True)
    traces, tally = [], np.zeros((len(user.items), 4))
    for run in job.runs:
        rng = generator(design.seed, "split", user.name, run)
        split = draw_split(user, rng)
        # Dealing the features out anew shuffles the labels among the items, and keeps the split's counts.
        shuffled = features.take(rng.permutation(len(features)), axis=0)
        for name, settings in sized.items():
            seen = shuffled if name.startswith("shuffled") else features
            draws = generator(design.seed, "loop", user.name, run)
            trace = run_loop(
                seen, user.labels, split, settings, draws, classifier=classifier, checkpoints=checkpoints
            )
            traces.append(trace._replace(held_out=trace.held_out[position]))
        filtered, control = (trace.held_out < 0 for trace in traces[-len(sized) :][:2])
        tally[split.test] += np.column_stack(
            [np.ones(len(split.test)), filtered[0], filtered[-1], control[-1]]
        )
    measures = _measure(
        Trace(*map(np.stack, zip(*traces, strict=True))), user, user.labels[split.test], steps
    )
    return measures.reshape(len(job.runs), len(sized), len(METRICS), -1), tally


def play(design: Design, job: Job) -> Outcome:
    """Carry out a job. A classifier's warnings are gathered, since each of thousands of fits repeats them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            measures, tally = _play(design, job)
        except Exception as error:
            if not design.model.own:
                raise
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(
                f"The model failed for user {job.user.name!r}, who starts with {job.user.initial} training "
                f"items (see --initial). {cause}"
            ) from error
    return Outcome(measures, tally, {str(warning.message).partition("\n")[0] for warning in caught})
