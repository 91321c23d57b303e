"""What an audit took for granted, in words."""

from collections.abc import Sequence

import pandas as pd

from loopbias.audit import factors, models
from loopbias.audit.evidence import MIN_USERS_TO_RESAMPLE
from loopbias.audit.options import Options
from loopbias.audit.users import User
from loopbias.ratings import Ratings
from loopbias.selection.models import Model


def _span(values: Sequence[int]) -> str:
    return f"{min(values):,}" if min(values) == max(values) else f"{min(values):,} to {max(values):,}"


def _features(data: Ratings, model: Model) -> str:
    if not len(data.features.columns):
        return (
            f"The items came with none, so each has its mean rating, its popularity and {factors.N_FACTORS} "
            f"taste factors, fitted on other users' ratings only ({factors.N_FOLDS} folds of users)."
        )
    text = f"{', '.join(data.features)}."
    if data.features.isna().any(axis=None):
        text += " An unknown number is taken as the median."
    if model.classifier is None and (data.features.dtypes == "bool").any():
        text += f" Each user's tags are reduced to at most {models.COMPONENTS} principal components."
    return text


def _model(model: Model) -> str:
    text = f"One for each user: {model.name}, refitted after each step."
    if model.own and not hasattr(model.classifier, "predict_proba"):
        text += " It gives no probabilities, so the predicted rates and the Gini coefficient are only rough."
    if not model.takes_weights:
        text += " It takes no sample_weight, so weighting was not tried."
    return text


def describe(
    data: Ratings, users: Sequence[User], model: Model, options: Options, n_runs: int
) -> pd.DataFrame:
    """Return a ``topic`` and a ``text`` for each assumption."""
    facts = data.in_words()
    threshold = "the user's own mean rating" if options.like_above is None else f"{options.like_above:g}"
    if len(users) >= MIN_USERS_TO_RESAMPLE:
        intervals = "95%, bootstrapped over users, who count equally."
    else:
        intervals = "95%, over runs, widened because the runs share items. They speak for these users only."
    rows = {
        "Data": f"{facts['Ratings from']}. Ratings: {facts['Ratings']}.",
        "Rows dropped": f"{facts['Rows dropped'].capitalize()}.",
        "Liked": f"Rated above {threshold}.",
        "Hidden": "Liked, held out, and given less than a 50% chance of being liked.",
        "Features": _features(data, model),
        "Model": _model(model),
        "Splits": (
            f"Each run holds out a quarter of a user's items, trains on {_span([u.initial for u in users])} "
            f"and leaves the rest as the pool. {n_runs:,} runs for each user, with seed {options.seed}."
        ),
        "Loop": (
            f"Steps: {_span([u.n_steps for u in users])}. Items shown in each: "
            f"{_span([u.list_length for u in users])}. Every item shown gets its real rating, and "
            f"{'can be shown again' if options.repeats else 'is not shown again'}."
        ),
        "Exploration": f"Where tried, it picks an item at random with a chance of {options.epsilon:g}.",
        "Intervals": intervals,
    }
    return pd.DataFrame(rows.items(), columns=["topic", "text"])
