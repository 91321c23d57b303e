"""Labelled items, and how a run divides them."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from loopbias import movielens
from loopbias.arrays import Floats, Integers
from loopbias.errors import InputError
from loopbias.replicates import generator
from loopbias.selection.settings import READINGS, Settings
from loopbias.settings import Count, Natural, Seed, checked

CLASS_CENTRE = 2.0
MAX_SYNTHETIC_VALUES = 20_000_000
MIN_MOVIES_IN_GENRE = 10


@dataclass(frozen=True, eq=False)
class Dataset:
    """One person's items.

    Parameters
    ----------
    features
        One row of finite numbers for each item.
    labels
        1 for a liked (relevant) item and 0 for a disliked one.
    n_test, n_validation
        How many items of each class are held out to measure the boundary and the Gini
        coefficient, and how many more for the blind spot. With 0, the test set serves for both.
    """

    features: Floats
    labels: Integers
    n_test: int = 100
    n_validation: int = 0

    def __post_init__(self) -> None:
        try:
            features = np.array(self.features, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"features must be numbers: {error}.") from None
        labels = np.asarray(self.labels)
        if features.ndim != 2 or not features.size or labels.shape != features.shape[:1]:
            raise InputError(f"features {features.shape} need one row for each of the labels {labels.shape}.")
        if not np.isfinite(features).all():
            raise InputError("features hold missing or infinite values. Fill them in, or drop those items.")
        if set(labels.tolist()) != {0, 1}:
            raise InputError("labels must be 0 (disliked) or 1 (liked), and both classes must have items.")
        checked("n_test", self.n_test, Count)
        checked("n_validation", self.n_validation, Natural)
        object.__setattr__(self, "features", features)
        object.__setattr__(self, "labels", labels.astype(np.int64))


class Split(NamedTuple):
    """The rows that one run starts from, may show, and is measured on."""

    initial: Integers
    pool: Integers
    test: Integers
    validation: Integers


def check_sizes(data: Dataset, settings: Settings) -> None:
    """Refuse a first training set that the data cannot supply."""
    held_out = data.n_test + data.n_validation
    sizes = {"disliked": settings.initial_disliked, "liked": settings.initial_liked}
    for (name, wanted), count in zip(sizes.items(), np.bincount(data.labels), strict=True):
        if wanted + held_out > count:
            raise InputError(
                f"initial_{name} cannot be {wanted}: there are {count} {name} items, and {held_out} are "
                "held out."
            )


def draw_split(data: Dataset, settings: Settings, seed: int, run: int) -> Split:
    """Divide the items for one run. Every mode and condition gets the same split."""
    held_out_rng = generator(seed, "held out", run if settings.redraw_held_out else 0)
    initial_rng = generator(seed, "initial", run)
    n_held_out = data.n_test + data.n_validation
    parts = []
    for label, n_initial in enumerate((settings.initial_disliked, settings.initial_liked)):
        rows = held_out_rng.permutation(np.flatnonzero(data.labels == label))
        rest = initial_rng.permutation(rows[n_held_out:])
        test = rows[: data.n_test]
        validation = rows[data.n_test : n_held_out] if data.n_validation else test
        parts.append((rest[:n_initial], rest[n_initial:], test, validation))
    return Split(*(np.concatenate(both) for both in zip(*parts, strict=True)))


def synthetic(*, n_dimensions: int = 2, n_per_class: int = 1000, seed: int = 0) -> Dataset:
    """Draw the paper's two Gaussian classes (Fig 4).

    Liked items centre on (−2, 0, …) and disliked ones on (2, 0, …), with standard deviation 1. A
    fifth of each class is held out for testing, and another fifth for validation.
    """
    shape = (2 * checked("n_per_class", n_per_class, Count), checked("n_dimensions", n_dimensions, Count))
    if n_per_class < 5 or shape[0] * shape[1] > MAX_SYNTHETIC_VALUES:
        raise InputError(
            "n_per_class must be 5 or more, and 2 × n_per_class × n_dimensions at most "
            f"{MAX_SYNTHETIC_VALUES:,}."
        )
    labels = np.repeat([0, 1], n_per_class)
    features = generator(checked("seed", seed, Seed), "synthetic", n_dimensions).standard_normal(shape)
    features[:, 0] += np.where(labels, -CLASS_CENTRE, CLASS_CENTRE)
    return Dataset(features, labels, n_per_class // 5, n_per_class // 5)


@cache
def _rated_movies() -> pd.DataFrame:
    return movielens.load_ratings().merge(movielens.load_movies(), on="item")


@cache
def rated_genres(user: int) -> tuple[pd.Series, pd.DataFrame]:
    """Return a MovieLens user's ratings, and flags for the genres that ten of their movies have."""
    rated = _rated_movies()[_rated_movies().user == user]
    if rated.empty:
        raise InputError(f"MovieLens has no user {user!r}. Its users are 1 to {_rated_movies().user.max()}.")
    flags = rated.genres.str.get_dummies("|")
    return rated.rating, flags.loc[:, flags.sum() >= MIN_MOVIES_IN_GENRE]


def principal_components(flags: NDArray[Any], kept: float) -> Floats:
    """Return up to `kept` components of 0-or-1 columns or, below 1, enough for that share of the variance."""
    from sklearn.decomposition import PCA

    pca = PCA(kept if kept < 1 else min(int(kept), *flags.shape), svd_solver="full").fit(flags)
    # Projecting each distinct row once makes equal items tie exactly on every platform.
    _, first, position = np.unique(
        np.packbits(flags > 0, axis=1), return_index=True, return_inverse=True, axis=0
    )
    return pca.transform(flags[first])[position.ravel()][:, pca.explained_variance_ > 1e-9]


def movielens_user(user: int = 547, settings: Settings = READINGS["published"]) -> Dataset:
    """Return one MovieLens user's movies, with genres reduced by PCA, as in the paper.

    `settings` say what counts as a like and how many components are kept.
    """
    ratings, flags = rated_genres(user)
    labels = ratings > (ratings.mean() if settings.like_above is None else settings.like_above)
    if flags.empty or labels.nunique() < 2:
        raise InputError(
            f"User {user} has no genre with {MIN_MOVIES_IN_GENRE} movies, or only one class of rating."
        )
    return Dataset(principal_components(flags.to_numpy(), settings.components), labels.to_numpy())
