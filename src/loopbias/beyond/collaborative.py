"""The selection loop of Sun et al. with many users who share one matrix-factorisation model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from loopbias.arrays import Flags, Floats
from loopbias.beyond.factorisation import densest, predict_all
from loopbias.errors import InputError
from loopbias.replicates import check_runs, generator, parallel_map
from loopbias.selection.metrics import gini
from loopbias.settings import Count, FrozenSettings, Natural

__all__ = ["Result", "Settings", "simulate"]


HELD_OUT_SHARE = 0.25
N_FAVOURITES = 10
_TIE = 1e-7  # Scores this close are tied, so that no list hangs on a machine's last bit.
_MAX_PAIRS = 10_000_000
_MAX_ROWS = 20_000_000


class Settings(FrozenSettings):
    """One experiment with a shared model.

    Parameters
    ----------
    mode
        Show the items with the highest predicted rating (``filter``), those predicted nearest to the
        user's mean rating (``active``), or any (``random``). No user is shown an item twice.
    n_users, n_items
        The catalogue is the `n_items` most rated items, and the users are those who rated most of them.
    initial_ratings
        How many of each user's ratings the model knows at the start.
    n_steps, list_length
        The number of steps, and of items that each user is shown in each. A list is cut short when the
        user's pool runs out.
    n_factors, n_epochs
        The length of the taste vectors (with 0, all users share one ranking of the items), and the
        passes over the ratings in each fit; up to 1,000 each. The rest are scikit-surprise's defaults.
    unrated
        An item that a user never rated is ``excluded`` from their pool, or may be shown and is then
        ``ignored``. It is never given a rating.
    """

    mode: Literal["filter", "active", "random"] = "filter"
    n_users: Annotated[Count, Field(ge=2)] = 100
    n_items: Annotated[Count, Field(ge=N_FAVOURITES)] = 500
    initial_ratings: Count = 20
    n_steps: Count = 5
    list_length: Count = 10
    n_factors: Annotated[Natural, Field(le=1000)] = 10
    n_epochs: Annotated[Count, Field(le=1000)] = 20
    unrated: Literal["excluded", "ignored"] = "excluded"

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.n_users * self.n_items > _MAX_PAIRS:
            raise ValueError(f"n_users × n_items is over the limit of {_MAX_PAIRS:,}")
        return self


@dataclass(frozen=True, eq=False)
class Result:
    """What `simulate` found. A *like* is a rating above the user's mean over the catalogue.

    Attributes
    ----------
    steps
        One row for each ``run`` and ``step``, in percent unless stated. Of the model, as means over
        users: ``blind_spot`` (held-out liked items not predicted to be liked), ``false_likes``
        (held-out disliked items predicted to be liked), ``misranked`` (held-out pairs of a liked and a
        disliked item in the wrong order, a tie counting half) and ``favourites_overlap`` (between two
        users' ten best items of the whole catalogue); and the held-out ``rmse``, in stars. Of all
        shown so far: ``exposure_gini`` (Eq 19 on the times that each item was shown, 0 to 1),
        ``never_shown`` (items) and ``hit_rate`` (likes, of the ratings given). Of this step's lists:
        ``list_overlap`` between two users, and the ``chance_overlap`` expected of random lists from the
        same pools. A measure with nothing to count is NaN.
    users
        For each ``run`` and ``user``: the blind spot ``before`` and ``after`` the loop, and the
        ``pool_left``.
    items
        For each ``run`` and ``item``: the times that it was ``shown``.
    """

    steps: pd.DataFrame
    users: pd.DataFrame
    items: pd.DataFrame


def top(scores: Floats, allowed: Flags, count: Any, rng: np.random.Generator) -> Flags:
    """Flag the `count` best allowed items in each row, or all if they are fewer. Ties fall at random."""
    order = np.where(allowed, _TIE * rng.random(scores.shape) - scores, np.inf).argsort(axis=1)
    chosen = np.empty_like(allowed)
    np.put_along_axis(chosen, order, np.arange(scores.shape[1]) < count, axis=1)
    return allowed & chosen


def overlap(chances: Floats | Flags) -> float:
    """Return the items that two users' lists are expected to share, in percent of a list.

    `chances` holds each item's chance of being in each user's list. Empty lists do not count.
    """
    lists = chances[chances.any(axis=1)].astype(float)
    shared = (lists.sum(axis=0) ** 2).sum() - (lists**2).sum()
    return _percent(shared, (len(lists) - 1) * lists.sum())


def _percent(part: Any, whole: Any) -> Any:
    return 100 * part / np.where(whole > 0, whole, np.nan)


def _misranked(predicted: Floats, liked: Flags, disliked: Flags) -> float:
    gaps = predicted[liked][:, None] - predicted[disliked]
    return _percent((gaps < 0).sum() + (gaps == 0).sum() / 2, gaps.size)


def split(
    liked: Flags, rated: Flags, settings: Settings, rng: np.random.Generator
) -> tuple[Flags, Flags, Flags]:
    """Return the held-out ratings (a quarter of each user's two classes), the first known, and the pools."""
    tied, held_out = np.zeros(rated.shape), np.zeros_like(rated)
    for group in (liked, rated & ~liked):
        held_out |= top(tied, group, np.ceil(HELD_OUT_SHARE * group.sum(axis=1, keepdims=True)), rng)
    known = top(tied, rated & ~held_out, settings.initial_ratings, rng)
    return held_out, known, (rated | (settings.unrated == "ignored")) & ~held_out & ~known


def _bar(ratings: Floats) -> Floats:
    return np.nanmean(ratings, axis=1, keepdims=True).round(10)


def checked_matrix(ratings: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Return an experiment's users × items ratings, refusing one that would have nothing to show."""
    matrix = densest(ratings, settings.n_users, settings.n_items)
    values, rated = matrix.to_numpy(), matrix.notna().to_numpy()
    *_, pool = split(values > _bar(values), rated, settings, generator(0))  # Any draw has the same sizes.
    if not (pool & rated).any():
        raise InputError(
            f"No rating is left to show, once a quarter is held out and {settings.initial_ratings} of each "
            "user's are known. Raise n_items."
        )
    return matrix


def _one_run(ratings: Floats, settings: Settings, seed: int, run: int) -> tuple[pd.DataFrame, ...]:
    rated, bar = ~np.isnan(ratings), _bar(ratings)
    liked, shown = ratings > bar, np.zeros_like(rated)
    held_out, known, pool = split(liked, rated, settings, generator(seed, "shared split", run))
    test_liked, test_disliked = held_out & liked, held_out & ~liked
    rng, model_seed = generator(seed, "shared loop", run), int(generator(seed, "svd", run).integers(2**31))

    rows, blind_spots, lists, chances = [], [], np.zeros_like(rated), np.zeros(rated.shape)
    for step in range(settings.n_steps + 1):
        predicted = predict_all(
            ratings, known, n_factors=settings.n_factors, n_epochs=settings.n_epochs, random_state=model_seed
        )
        above, exposure = predicted > bar, shown.sum(axis=0)
        blind_spots.append(_percent((test_liked & ~above).sum(axis=1), test_liked.sum(axis=1)))
        by_user = {
            "blind_spot": blind_spots[-1],
            "false_likes": _percent((test_disliked & above).sum(axis=1), test_disliked.sum(axis=1)),
            "misranked": list(map(_misranked, predicted, test_liked, test_disliked)),
        }
        rows.append(
            {
                **{name: pd.Series(values).mean() for name, values in by_user.items()},
                "favourites_overlap": overlap(top(predicted, np.ones_like(rated), N_FAVOURITES, rng)),
                "rmse": np.sqrt(np.mean((predicted - ratings)[held_out] ** 2)),
                "exposure_gini": gini(exposure) if shown.any() else np.nan,
                "never_shown": 100 * np.mean(exposure == 0),
                "hit_rate": _percent((shown & liked).sum(), (shown & rated).sum()),
                "list_overlap": overlap(lists),
                "chance_overlap": overlap(chances),
            }
        )
        if step == settings.n_steps or not pool.any():
            break
        scores = {"filter": predicted, "active": -abs(predicted - bar), "random": np.zeros(pool.shape)}
        lists = top(scores[settings.mode], pool, settings.list_length, rng)
        chances = pool * (lists.sum(axis=1) / np.maximum(pool.sum(axis=1), 1))[:, None]
        shown, known, pool = shown | lists, known | (lists & rated), pool & ~lists
    # Once every pool is empty there are no lists, and the model stays as it is.
    rows += [rows[-1] | {"list_overlap": np.nan, "chance_overlap": np.nan}] * (settings.n_steps - step)
    users = {"before": blind_spots[0], "after": blind_spots[-1], "pool_left": pool.sum(axis=1)}
    return pd.DataFrame(rows, dtype=float), pd.DataFrame(users), pd.DataFrame({"shown": exposure})


def _stacked(runs: Sequence[pd.DataFrame], labels: pd.Index) -> pd.DataFrame:
    return pd.concat(dict(enumerate(run.set_axis(labels) for run in runs)), names=["run"]).reset_index()


def simulate(
    ratings: pd.DataFrame, settings: Settings, *, n_runs: int, seed: int, jobs: int | None = None
) -> Result:
    """Run the loop `n_runs` times. Each step shows every user a list, then refits the model.

    Parameters
    ----------
    ratings
        The columns ``user``, ``item`` and ``rating``, as from `loopbias.movielens.load_ratings`.
    settings, n_runs, seed
        Every run has the same users and items, and draws its own split and starting factors. Under
        one seed, run *i* has the same ones in every mode.
    jobs
        The number of workers, which does not change the results. The default is one per core.
    """
    check_runs(n_runs, seed)
    if n_runs * (settings.n_steps + settings.n_users + settings.n_items) > _MAX_ROWS:
        raise InputError(f"The tables would pass the limit of {_MAX_ROWS:,} rows. Lower n_runs.")
    matrix = checked_matrix(ratings, settings)
    work = partial(_one_run, matrix.to_numpy(), settings, seed)
    steps, users, items = zip(*parallel_map(work, range(n_runs), jobs=jobs, processes=True), strict=True)
    return Result(
        _stacked(steps, pd.RangeIndex(settings.n_steps + 1, name="step")),
        _stacked(users, matrix.index),
        _stacked(items, matrix.columns),
    )
