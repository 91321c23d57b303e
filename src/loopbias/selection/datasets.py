"""Labelled items, and how a run divides them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from loopbias import movielens
from loopbias.errors import InputError
from loopbias.replicates import generator
from loopbias.selection.settings import READINGS, Settings
from loopbias.settings import Count, Natural, Number, Seed, checked
from loopbias.support.arrays import Floats, Integers

Separation = Annotated[Number, Field(ge=0, le=1000)]

PARTS = ("pool", "test", "validation")
MAX_SYNTHETIC_VALUES = 20_000_000
MIN_MOVIES_IN_GENRE = 10
_PAPER_TEST = 100
_LEAST_SCALED = 2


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
    parts
        ``pool``, ``test`` or ``validation`` for each item, to fix which are held out. `n_test` and
        `n_validation` then become the counts of liked items there.
    about
        Where the items came from, in words. It may hold a user's own text.
    """

    features: Floats
    labels: Integers
    n_test: int = 100
    n_validation: int = 0
    parts: NDArray[np.str_] | None = field(default=None, kw_only=True)
    about: str = field(default="", kw_only=True)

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
        if self.parts is not None:
            self._fix_parts(np.asarray(self.parts, dtype=str))

    def _fix_parts(self, parts: NDArray[np.str_]) -> None:
        if parts.shape != self.labels.shape or not np.isin(parts, PARTS).all():
            raise InputError(f"parts must give each item one of {', '.join(PARTS)}.")
        object.__setattr__(self, "parts", parts)
        for part in PARTS:
            counts = np.bincount(self.labels[parts == part], minlength=2)
            if not counts.all() and (counts.any() or part != "validation"):
                raise InputError(f"The split needs both liked and disliked items in {part!r}.")
            if part != "pool":
                object.__setattr__(self, f"n_{part}", int(counts[1]))

    @cached_property
    def held_out(self) -> Integers:
        """How many items are held out: disliked and liked ones (rows), for test and validation (columns)."""
        if self.parts is None:
            return np.array([[self.n_test, self.n_validation]] * 2)
        return np.column_stack([np.bincount(self.labels[self.parts == p], minlength=2) for p in PARTS[1:]])

    @cached_property
    def _twins(self) -> Integers:
        """For each item, the first one with the same features. The loop scores such items once."""
        if pd.Index(self.features[:, 0]).is_unique:
            return np.arange(len(self.labels))
        rows = np.ascontiguousarray(self.features).view(f"V{self.features[0].nbytes}").ravel()
        _, first, position = np.unique(rows, return_index=True, return_inverse=True)
        return first[position]

    def shuffled(self, seed: int = 0) -> "Dataset":
        """Return the same items with the labels dealt out anew, which leaves no taste to learn.

        Each of the fixed `parts` keeps its count of likes.

        Parameters
        ----------
        seed
            Fixes the deal.

        Returns
        -------
        Dataset
        """
        rng, labels = generator(checked("seed", seed, Seed), "shuffled"), self.labels.copy()
        parts = np.zeros(len(labels)) if self.parts is None else self.parts
        for part in np.unique(parts):
            labels[parts == part] = rng.permutation(labels[parts == part])
        return replace(self, labels=labels)


def as_dataset(data: Dataset | pd.DataFrame | str | Path) -> Dataset:
    """Return `data` as it is, or read it as the table that `Source` describes."""
    if isinstance(data, Dataset):
        return data
    from loopbias.selection.table import read_items

    return read_items(data)


class Split(NamedTuple):
    """The rows of a `Dataset` in one run, with the disliked ones first in each.

    Attributes
    ----------
    initial
        The first training set.
    pool
        The items that may be shown.
    test, validation
        The held-out items, which may be the same.
    """

    initial: Integers
    pool: Integers
    test: Integers
    validation: Integers

    @property
    def watched(self) -> Integers:
        """The test rows, followed by the validation rows if those differ."""
        same = np.array_equal(self.test, self.validation)
        return self.test if same else np.hstack([self.test, self.validation])


def check_sizes(data: Dataset, settings: Settings) -> None:
    """Refuse a first training set that the data cannot supply."""
    sizes = {"disliked": settings.initial_disliked, "liked": settings.initial_liked}
    counts = zip(sizes.items(), np.bincount(data.labels), data.held_out.sum(axis=1), strict=True)
    for (name, wanted), count, held_out in counts:
        if wanted + held_out > count:
            raise InputError(
                f"initial_{name} cannot be {wanted}: there are {count} {name} items, and {held_out} are "
                f"held out. Set initial_{name} lower, to leave some to show."
            )


def _ordered(data: Dataset, settings: Settings, rng: np.random.Generator) -> list[Integers]:
    """Return the rows of each class: those of the test set, then the validation set, then the rest."""
    classes = [rng.permutation(np.flatnonzero(data.labels == label)) for label in (0, 1)]
    if data.parts is None or settings.redraw_held_out:
        return classes
    order = ("test", "validation", "pool")
    return [np.concatenate([rows[data.parts[rows] == part] for part in order]) for rows in classes]


def draw_splits(data: Dataset, settings: Settings, seed: int, runs: Sequence[int]) -> Split:
    """Return `draw_split` with a row for each of `runs`."""
    if settings.redraw_held_out:
        orders = [_ordered(data, settings, generator(seed, "held out", run)) for run in runs]
    else:
        orders = [_ordered(data, settings, generator(seed, "held out", 0))] * len(runs)
    rngs = [generator(seed, "initial", run) for run in runs]
    parts = []
    for label, n_initial in enumerate((settings.initial_disliked, settings.initial_liked)):
        rows = np.array([order[label] for order in orders])
        test, validation, rest = np.hsplit(rows, data.held_out[label].cumsum())
        for row, rng in zip(rest, rngs, strict=True):
            rng.shuffle(row)
        parts.append((*np.hsplit(rest, [n_initial]), test, validation if data.n_validation else test))
    return Split(*map(np.hstack, zip(*parts, strict=True)))


def draw_split(data: Dataset, settings: Settings, seed: int, run: int) -> Split:
    """Divide the items as `simulate` does for one run.

    Parameters
    ----------
    data, settings
        The items, and the size of the first training set.
    seed, run
        Under these two, every mode and condition gets the same split.

    Returns
    -------
    Split
        Row numbers of `data`.
    """
    check_sizes(data, settings)
    return Split(*(rows[0] for rows in draw_splits(data, settings, seed, [run])))


def synthetic(
    *, n_dimensions: int = 2, n_per_class: int = 1000, seed: int = 0, separation: float = 4.0
) -> Dataset:
    """Draw the paper's two Gaussian classes (Fig 4).

    Parameters
    ----------
    n_dimensions, n_per_class
        The number of features, and of items in each class.
    seed
        Fixes the sample. Every `separation` moves the same points.
    separation
        The distance between the centres. At 4, liked items centre on (−2, 0, …) and disliked ones
        on (2, 0, …). The standard deviation is 1.

    Returns
    -------
    Dataset
        A fifth of each class is held out for testing, and another fifth for validation.
    """
    shape = (2 * checked("n_per_class", n_per_class, Count), checked("n_dimensions", n_dimensions, Count))
    if n_per_class < 5 or shape[0] * shape[1] > MAX_SYNTHETIC_VALUES:
        raise InputError(
            "n_per_class must be 5 or more, and 2 × n_per_class × n_dimensions at most "
            f"{MAX_SYNTHETIC_VALUES:,}."
        )
    labels = np.repeat([0, 1], n_per_class)
    features = generator(checked("seed", seed, Seed), "synthetic", n_dimensions).standard_normal(shape)
    features[:, 0] += np.where(labels, -0.5, 0.5) * checked("separation", separation, Separation)
    return Dataset(features, labels, n_per_class // 5, n_per_class // 5)


@cache
def _rated_movies() -> pd.DataFrame:
    return movielens.load_ratings().merge(movielens.load_movies(), on="item")


@cache
def rated_genres(user: int, least: int = MIN_MOVIES_IN_GENRE) -> tuple[pd.Series, pd.DataFrame]:
    """Return a MovieLens user's ratings, and flags for the genres with at `least` so many of their movies."""
    rated = _rated_movies()[_rated_movies().user == user]
    if rated.empty:
        raise InputError(f"MovieLens has no user {user!r}. Its users are 1 to {_rated_movies().user.max()}.")
    flags = rated.genres.str.get_dummies("|")
    return rated.rating, flags.loc[:, flags.sum() >= least]


def principal_components(flags: NDArray[Any], kept: float) -> Floats:
    """Return up to `kept` components of 0-or-1 columns or, below 1, enough for that share of the variance."""
    from sklearn.decomposition import PCA

    pca = PCA(kept if kept < 1 else min(int(kept), *flags.shape), svd_solver="full").fit(flags)
    # Projecting each distinct row once makes equal items tie exactly on every platform.
    _, first, position = np.unique(
        np.packbits(flags > 0, axis=1), return_index=True, return_inverse=True, axis=0
    )
    return pca.transform(flags[first])[position.ravel()][:, pca.explained_variance_ > 1e-9]


def _likes(user: int, settings: Settings) -> Integers:
    ratings, _ = rated_genres(user)
    above = ratings.mean() if settings.like_above is None else settings.like_above
    return (ratings > above).to_numpy(dtype=np.int64)


@lru_cache(32)
def _genre_components(user: int, least_in_genre: int, kept: float) -> Floats:
    return principal_components(rated_genres(user, least_in_genre)[1].to_numpy(), kept)


def _movies(user: int, settings: Settings, least_in_genre: int) -> Dataset:
    labels, (_, flags) = _likes(user, settings), rated_genres(user, least_in_genre)
    if flags.empty or labels.min() == labels.max():
        raise InputError(
            f"User {user} has no genre with {least_in_genre} movies, or only one class of rating."
        )
    return Dataset(_genre_components(user, least_in_genre, settings.components), labels, _PAPER_TEST)


def movielens_user(user: int = 547, settings: Settings = READINGS["published"]) -> Dataset:
    """Return one MovieLens user's movies, with genres reduced by PCA, as in the paper.

    Parameters
    ----------
    user
        From 1 to 671. For one with too few ratings for the paper's sizes, see `movielens_to_fit`.
    settings
        They say what counts as a like, and how many components are kept.

    Returns
    -------
    Dataset
        It holds out 100 movies of each class.
    """
    return _movies(user, settings, MIN_MOVIES_IN_GENRE)


class Fitted(NamedTuple):
    """An experiment of a size that one user's ratings can supply.

    Attributes
    ----------
    data, settings
        What to pass to `simulate`.
    scale
        What the paper's sizes were multiplied by; 1 if they were left as they are.
    note
        How they were scaled, in words; empty if they were not.
    """

    data: Dataset
    settings: Settings
    scale: float
    note: str


def movielens_to_fit(user: int = 547, settings: Settings = READINGS["published"]) -> Fitted:
    """Return `movielens_user`, with the paper's sizes scaled down if the user has too few ratings.

    Parameters
    ----------
    user
        From 1 to 671.
    settings
        Of ``initial_liked``, ``initial_disliked`` and ``n_steps``, those at the paper's value are
        scaled. So are the test set, and the number of movies that a genre needs.

    Returns
    -------
    Fitted
        One factor scales them all: the largest that leaves half the steps' worth of each class to show.
    """
    paper = READINGS["published"]
    counts = np.bincount(_likes(user, settings), minlength=2)
    needed, asked = (_PAPER_TEST + np.array([s.initial_disliked, s.initial_liked]) for s in (paper, settings))
    if (counts >= needed).all() or (counts >= asked).all():
        return Fitted(movielens_user(user, settings), settings, 1.0, "")
    has = f"User {user} has {counts[1]:,} liked and {counts[0]:,} disliked movies"
    if counts.min() <= 2 * _LEAST_SCALED:
        raise InputError(f"{has}, and needs {2 * _LEAST_SCALED + 1} of each. Change the user or like_above.")
    scale = float((counts / (needed + paper.n_steps / 2)).min())

    def scaled(size: int) -> int:
        return max(int(size * scale), _LEAST_SCALED)

    sizes = paper.model_dump(include={"initial_liked", "initial_disliked", "n_steps"})
    settings = settings.replace(
        **{k: scaled(size) for k, size in sizes.items() if getattr(settings, k) == size}
    )
    data = replace(_movies(user, settings, scaled(MIN_MOVIES_IN_GENRE)), n_test=scaled(_PAPER_TEST))
    note = (
        f"{has}, and the paper's sizes need {needed[1]} and {needed[0]}. They are scaled to {scale:.0%}: "
        f"{data.n_test} of each class held out, {settings.initial_liked} liked and "
        f"{settings.initial_disliked} disliked to start from, {settings.n_steps} steps, "
        f"and genres with {scaled(MIN_MOVIES_IN_GENRE)} movies."
    )
    return Fitted(data, settings, scale, note)
