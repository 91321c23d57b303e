"""Iterated learning as an exact Markov chain over a few hypotheses (Eqs 1–15).

`likes` is always hypotheses × items, and holds p(y = 1 | x, h).
"""

import numpy as np
import pandas as pd
import scipy

from loopbias.arrays import Floats


def shown_probabilities(likes: Floats, mode: str, *, form: str = "top", epsilon: float = 0.0) -> Floats:
    """Return p(x | h): Eq 2 or 7 for ``filter``, 9 or 10 for ``active``, or 13, mixed by Eq 1."""
    scores = {"filter": likes, "active": np.minimum(likes, 1 - likes), "random": np.ones_like(likes)}[mode]
    if form == "top":
        scores = np.isclose(scores, scores.max(axis=1, keepdims=True), rtol=1e-12, atol=0).astype(float)
    return (1 - epsilon) * scores / scores.sum(axis=1, keepdims=True) + epsilon / likes.shape[1]


def transition_matrix(
    likes: Floats,
    prior: Floats,
    shown: Floats,
    *,
    p_action: tuple[float, float] = (1.0, 1.0),
    target: int | None = None,
) -> Floats:
    """Return p(next hypothesis | hypothesis), for a learner that samples its posterior (Eq 3).

    Labels come from the current hypothesis or, as in Eq 14, from a fixed `target`. The person
    gives a dislike and a like with the two chances `p_action`; with no label, the posterior is the prior.
    """
    outcomes = np.stack([1 - likes, likes], axis=-1)  # p(y | x, h)
    posterior = prior[:, None, None] * outcomes
    posterior /= posterior.sum(axis=0)
    acts = np.array(p_action)
    next_given_label = acts * posterior + (1 - acts) * prior[:, None, None]
    source = outcomes if target is None else np.broadcast_to(outcomes[target], outcomes.shape)
    return np.einsum("hx,hxy,nxy->hn", shown, source, next_given_label)


def stationary(transitions: Floats) -> Floats:
    """Return the distribution that a chain with positive transitions settles on."""
    direction = scipy.linalg.null_space(transitions.T - np.eye(len(transitions)), rcond=1e-12)[:, 0]
    return direction / direction.sum()


def distance(p: Floats, q: Floats) -> float:
    """Return the total variation distance: the share of probability that lies elsewhere."""
    return round(float(np.abs(p - q).sum() / 2), 12)


def mixture_errors(likes: Floats, prior: Floats, mode: str, epsilons: Floats) -> pd.DataFrame:
    """Hold the mixture of Eqs 4 and 11 against the exact limit, for each chance of exploring.

    Returns
    -------
    pandas.DataFrame
        By ``epsilon``, the `distance` from the exact limit to the ``prior``, to the mixture with
        Eq 5 or 12 evaluated at that limit (``one_step``), and to the mixture of the two pure
        chains' ``limits``.
    """

    def chain(epsilon: float) -> Floats:
        return transition_matrix(likes, prior, shown_probabilities(likes, mode, epsilon=epsilon))

    biased, rows = chain(0), []
    for epsilon in epsilons:
        exact = stationary(chain(epsilon))
        one_step, limits = (
            epsilon * prior + (1 - epsilon) * bias for bias in (exact @ biased, stationary(biased))
        )
        rows.append((epsilon, *(distance(exact, other) for other in (prior, one_step, limits))))
    return pd.DataFrame(rows, columns=["epsilon", "prior", "one_step", "limits"])
