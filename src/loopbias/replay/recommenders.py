"""The recommenders, and the one door through which any of them is fitted and asked for scores."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from loopbias.compiled import kernel
from loopbias.errors import InputError, unknown
from loopbias.selection.models import imported
from loopbias.support.arrays import Floats, Integers

with warnings.catch_warnings(action="ignore"):  # Of the notebook widgets that its progress bars lack.
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.cpu.matrix_factorization_base import MatrixFactorizationBase
    from implicit.nearest_neighbours import CosineRecommender, ItemItemRecommender

NAMES = ("popularity", "itemknn", "als")
_CONTRACT = "one of implicit's CPU models, or an object with fit(likes) and scores(users)"


class Popularity:
    """Scores each item by its number of likes."""

    def fit(self, likes: csr_matrix) -> None:
        """Count the likes."""
        self.counts = np.bincount(likes.indices, minlength=likes.shape[1]).astype(float)

    def scores(self, users: Integers) -> Floats:
        """Return the same row for every user."""
        return np.tile(self.counts, (len(users), 1))


@kernel
def _summed_similarities(
    users: Integers, likes: tuple[Any, Any], similarity: tuple[Any, Any, Any], n_items: int
) -> Floats:
    """Return ``likes[users] @ similarity``, from their CSR arrays. SciPy's sparse result takes far longer."""
    (user_starts, liked), (item_starts, neighbours, weights) = likes, similarity
    sums = np.zeros((len(users), n_items))
    for row, user in enumerate(users):
        for item in liked[user_starts[user] : user_starts[user + 1]]:
            for at in range(item_starts[item], item_starts[item + 1]):
                sums[row, neighbours[at]] += weights[at]
    return sums


class _Implicit:
    """One of `implicit`'s models, fitted from scratch. Its own threads would make some unrepeatable."""

    def __init__(self, model: Any, seed: int) -> None:
        self.model, model.num_threads = model, 1
        if isinstance(model, MatrixFactorizationBase):
            model.user_factors = model.item_factors = None
            model.random_state = seed if model.random_state is None else model.random_state

    def fit(self, likes: csr_matrix) -> None:
        warnings.filterwarnings("ignore", "Method expects CSR")  # Of a matrix that implicit makes itself.
        self.likes = likes
        self.model.fit(likes, show_progress=False)

    def scores(self, users: Integers) -> Floats:
        if isinstance(self.model, MatrixFactorizationBase):
            return self.model.user_factors[users] @ self.model.item_factors.T
        likes, near = self.likes, self.model.similarity
        arrays = (likes.indptr, likes.indices), (near.indptr, near.indices, near.data)
        sums = _summed_similarities(users, *arrays, likes.shape[1])
        return sums.round(9, out=sums)  # Equal sums tie, whatever their last bits.


def name(recommender: Any) -> str:
    """Return what a report calls `recommender`."""
    if isinstance(recommender, str):
        return recommender
    return getattr(recommender, "__name__", type(recommender).__name__).replace("<lambda>", "your model")


def _new(recommender: Any) -> Any:
    if not isinstance(recommender, str):
        is_model = hasattr(recommender, "fit") and not isinstance(recommender, type)
        return recommender() if callable(recommender) and not is_model else copy.deepcopy(recommender)
    if recommender == "popularity":
        return Popularity()
    if recommender == "itemknn":
        return CosineRecommender(K=100)
    if recommender == "als":
        # In single precision, another processor may reorder near-ties.
        return AlternatingLeastSquares(32, regularization=10, alpha=2, iterations=10, dtype=np.float64)
    if ":" not in recommender:
        raise unknown("recommender", recommender, [*NAMES, "package.module:factory"])
    return imported(recommender, _CONTRACT)


class Fitted:
    """A new model, fitted to `likes`. Whatever goes wrong in it becomes one `InputError`."""

    def __init__(self, recommender: Any, likes: csr_array, seed: int) -> None:
        self.likes, self._name = likes, name(recommender)
        with self._guard("when it was made"):
            model = _new(recommender)
        if not hasattr(model, "scores") and isinstance(model, MatrixFactorizationBase | ItemItemRecommender):
            model = _Implicit(model, seed)
        if not (hasattr(model, "fit") and hasattr(model, "scores")):
            raise InputError(f"The recommender {self._name} is a {type(model).__name__}, not {_CONTRACT}.")
        with self._guard("in fit(likes)"):
            model.fit(csr_matrix(likes, dtype=float, copy=True))
        self._model = model

    @contextmanager
    def _guard(self, place: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # The user's code may raise anything.
            raise InputError(
                f"The recommender {self._name} failed {place}: {type(error).__name__}: {error}"
            ) from error

    def scores(self, users: Integers) -> Floats:
        """Return a row of item scores for each of the `users`."""
        with self._guard("in scores(users)"):
            scores = self._model.scores(users.copy())
            scores = np.ascontiguousarray(scores.toarray() if hasattr(scores, "toarray") else scores, float)
        if scores.shape != (wanted := (len(users), self.likes.shape[1])):
            raise InputError(
                f"The recommender {self._name} returned scores of shape {scores.shape}, not {wanted}. "
                "scores(users) must give a row for each user, with a number for every item."
            )
        if np.isnan(scores.min()):
            raise InputError(
                f"The recommender {self._name} returned NaN scores. Check how it treats an item with no "
                "likes yet."
            )
        return scores
