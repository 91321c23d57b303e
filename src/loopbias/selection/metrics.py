"""What a model hides and how unequal it is (Eqs 16–19).

Each function takes predicted probabilities of being liked, with the items along the last axis.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def blind_spot(probabilities: ArrayLike, labels: ArrayLike | None = None, *, delta: float = 0.5) -> Any:
    """Count the items with a probability below `delta` (Eq 16); with `labels`, the liked ones (Eq 17)."""
    hidden = np.asarray(probabilities) < delta
    return (hidden if labels is None else hidden & (np.asarray(labels) == 1)).sum(axis=-1)


def boundary(probabilities: ArrayLike, *, expected: bool = False) -> Any:
    """Count the items predicted to be liked or, if `expected`, sum their probabilities (Eq 18).

    The paper's words and results use the count; its printed formula is the sum.
    """
    values = np.asarray(probabilities)
    return (values if expected else values > 0.5).sum(axis=-1)


def labels_changed(before: ArrayLike, after: ArrayLike) -> Any:
    """Count the items that cross the boundary between two models (Fig 9)."""
    return ((np.asarray(before) > 0.5) != (np.asarray(after) > 0.5)).sum(axis=-1)


def gini(probabilities: ArrayLike) -> Any:
    r"""Return the Gini coefficient (Eq 19): 0 if all are equal, and near 1 if one item has it all.

    .. math:: G = \frac{\sum_i (2i - n - 1)\, p_{(i)}}{n \sum_i p_{(i)}}
    """
    ordered = np.sort(np.asarray(probabilities, dtype=float), axis=-1)
    n = ordered.shape[-1]
    total = ordered.sum(axis=-1)
    return ((2 * np.arange(1, n + 1) - n - 1) * ordered).sum(axis=-1) / (n * np.where(total > 0, total, 1))
