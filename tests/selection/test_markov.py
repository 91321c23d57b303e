from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from loopbias.selection import markov

tastes = arrays(float, (3, 4), elements=st.floats(0.05, 0.95))
priors = arrays(float, 3, elements=st.floats(0.1, 1)).map(lambda weights: weights / weights.sum())


@given(tastes, priors, st.floats(0.1, 1))
def test_pure_iterated_learning_returns_to_the_prior(likes, prior, p_action):
    shown = markov.shown_probabilities(likes, "random")
    chain = markov.transition_matrix(likes, prior, shown, p_action=(p_action, p_action))
    assert markov.stationary(chain) == pytest.approx(prior)


@given(tastes, priors, st.sampled_from(["filter", "active"]), st.sampled_from([None, 1]))
def test_transitions_equal_a_plain_sum_and_the_limit_their_power(likes, prior, mode, target):
    shown, acts = markov.shown_probabilities(likes, mode, epsilon=0.2), (0.3, 0.9)
    expected = np.zeros((3, 3))
    for h, x, y in product(range(3), range(4), range(2)):
        likelihood = likes[:, x] if y else 1 - likes[:, x]
        chance = shown[h, x] * likelihood[h if target is None else target]
        expected[h] += chance * (acts[y] * prior * likelihood / (prior @ likelihood) + (1 - acts[y]) * prior)
    chain = markov.transition_matrix(likes, prior, shown, p_action=acts, target=target)
    assert chain == pytest.approx(expected)
    assert markov.stationary(chain) == pytest.approx(np.linalg.matrix_power(chain, 2000)[0])


def test_selection_rules_on_one_hypothesis():
    likes = np.array([[0.1, 0.4, 0.6, 0.9]])
    assert markov.shown_probabilities(likes, "filter", form="proportional") == pytest.approx(likes / 2)
    assert markov.shown_probabilities(likes, "filter", epsilon=0.4)[0] == pytest.approx([0.1, 0.1, 0.1, 0.7])
    assert markov.shown_probabilities(likes, "active")[0] == pytest.approx([0, 0.5, 0.5, 0])


def test_the_mixture_is_exact_at_its_ends_only():
    likes, prior = np.array([[0.9, 0.5], [0.1, 0.6]]), np.array([0.7, 0.3])
    errors = markov.mixture_errors(likes, prior, "filter", np.array([0, 0.5, 1]))
    assert (errors[["one_step", "limits"]] > 0).values.tolist() == [[False] * 2, [True] * 2, [False] * 2]
