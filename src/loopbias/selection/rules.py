"""One step of the loop: what the system shows, and what the person labels (Eqs 1, 2, 7–10, 13, 15)."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from loopbias.compiled import kernel_step
from loopbias.support.arrays import Flags, Floats, Integers

COMMITTEE_SIZE = 5
MAX_WEIGHT = 20.0
# Each place in a list takes three uniform draws: whether to explore, which item, and whether it is labelled.
DRAWS_PER_PLACE = 3
# Counting over a block of items takes a few vector instructions, so most are never looked at singly.
_BLOCK = 32
_MINUS_INFINITY = int(np.float64(-np.inf).view(np.int64))


class Mode(IntEnum):
    """What the system looks for; see `Settings`."""

    FILTER = 0
    ACTIVE = 1
    RANDOM = 2
    COMMITTEE = 3
    DENSITY = 4
    FROZEN = 5


class Rule(NamedTuple):
    """The settings, in a form that compiled code can read."""

    mode: int
    proportional: bool
    epsilon: float
    p_action: tuple[float, float]
    repeats: bool
    weighting: bool
    ignored_stay: bool = True


class Pool(NamedTuple):
    """The items that may be shown, with each model's current log-odds and room for their scores."""

    labels: Integers
    available: Flags
    density: Floats
    log_odds: Floats
    scores: Floats


class Shown(NamedTuple):
    """For each step and place in the list: the item (−1: none), its log-odds and its weight (0: ignored)."""

    items: Integers
    log_odds: Floats
    weights: Floats

    @classmethod
    def blank(cls, *shape: int) -> "Shown":
        """Return a record in which nothing is shown yet."""
        return cls(np.full(shape, -1), np.full(shape, np.nan), np.zeros(shape))


@kernel_step
def _probability(log_odds: float) -> float:
    return 1 / (1 + np.exp(-log_odds))


@kernel_step
def _disagreement(log_odds: Floats, item: int) -> float:
    """Return the variance of the committee's probabilities, whose models follow the main one."""
    total = squares = 0.0
    first = _probability(log_odds[1, item])
    for member in range(2, len(log_odds)):
        gap = _probability(log_odds[member, item]) - first
        total += gap
        squares += gap * gap
    return max(squares / COMMITTEE_SIZE - (total / COMMITTEE_SIZE) ** 2, 0.0)


@kernel_step
def score(pool: Pool, rule: Rule) -> None:
    """Score every item. The top forms rank by log-odds, because probabilities saturate at 1."""
    log_odds, scores = pool.log_odds[0], pool.scores
    if rule.mode in (Mode.FILTER, Mode.FROZEN):
        for i in range(len(scores)):
            scores[i] = _probability(log_odds[i]) if rule.proportional else log_odds[i]
    elif rule.mode == Mode.ACTIVE:
        for i in range(len(scores)):
            scores[i] = _probability(-abs(log_odds[i])) if rule.proportional else -abs(log_odds[i])
    elif rule.mode == Mode.COMMITTEE:
        for i in range(len(scores)):
            scores[i] = _disagreement(pool.log_odds, i)
    elif rule.mode == Mode.DENSITY:
        for i in range(len(scores)):
            scores[i] = _probability(-abs(log_odds[i])) * pool.density[i]
    elif rule.mode != Mode.RANDOM:
        raise NotImplementedError("This Mode has no branch in rules.score.")


@kernel_step
def _count(available: Flags) -> int:
    total = 0
    for i in range(len(available)):
        total += available[i]
    return total


@kernel_step
def _draw_any(available: Flags, position: int) -> int:
    """Return the available item at `position`, counted among the available ones."""
    for start in range(0, len(available), _BLOCK):
        in_block = _count(available[start : start + _BLOCK])
        if position >= in_block:
            position -= in_block
            continue
        for item in range(start, start + _BLOCK):
            position -= available[item]
            if position < 0:
                return item
    return -1


@kernel_step
def _in_order(bits: int) -> int:
    """Turn a float's bits into an integer that sorts as the float does, or back."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@kernel_step
def _highest(scores: Floats, available: Flags) -> float:
    """Return the best available score. Maxima of integers vectorise, and those of floats do not."""
    bits = scores.view(np.int64)
    best = lowest = _in_order(_MINUS_INFINITY)
    for i in range(len(bits)):
        best = max(best, _in_order(bits[i]) if available[i] & (scores[i] == scores[i]) else lowest)
    return np.int64(_in_order(best)).view(np.float64)


@kernel_step
def _count_equal(scores: Floats, available: Flags, best: float) -> int:
    total = 0
    for i in range(len(scores)):
        total += (scores[i] == best) & available[i]
    return total


@kernel_step
def _choose_top(scores: Floats, available: Flags, item: int, draw: float) -> tuple[int, float]:
    """Return a best item, unless `item` is chosen already, and this rule's chance of choosing it."""
    best = _highest(scores, available)
    n_best = _count_equal(scores, available, best)
    if item < 0:
        item, position = 0, int(draw * n_best)
        while item + _BLOCK < len(scores):
            in_block = _count_equal(scores[item : item + _BLOCK], available[item : item + _BLOCK], best)
            if position < in_block:
                break
            item, position = item + _BLOCK, position - in_block
        while item < len(scores) - 1:
            position -= (scores[item] == best) & available[item]
            if position < 0:
                break
            item += 1
    return item, (scores[item] == best) / n_best


@kernel_step
def _choose_in_proportion(scores: Floats, available: Flags, item: int, draw: float) -> tuple[int, float]:
    """As `_choose_top`, with chances in proportion to the scores; if all are 0, they tie."""
    total = 0.0
    for i in range(len(scores)):
        total += scores[i] * available[i]
    if total == 0:
        return _choose_top(scores, available, item, draw)
    if item < 0:
        so_far = 0.0
        for i in range(len(scores)):
            if available[i] and scores[i] > 0:
                item, so_far = i, so_far + scores[i]
                if so_far > draw * total:
                    break
    return item, scores[item] / total


@kernel_step
def _choose(pool: Pool, n_available: int, rule: Rule, explores: bool, draw: float) -> tuple[int, float]:
    """Return one item, and the chance that it had of being shown (Eq 1)."""
    if rule.mode == Mode.RANDOM:
        return _draw_any(pool.available, int(draw * n_available)), 1 / n_available
    item = _draw_any(pool.available, int(draw * n_available)) if explores else -1
    if rule.proportional:
        item, p_seen = _choose_in_proportion(pool.scores, pool.available, item, draw)
    else:
        item, p_seen = _choose_top(pool.scores, pool.available, item, draw)
    return item, (1 - rule.epsilon) * p_seen + rule.epsilon / n_available


@kernel_step
def show_list(pool: Pool, rule: Rule, shown: Shown, step: int, draws: Floats) -> int:
    """Show distinct items by their scores, record which are labelled, and return the count of draws used."""
    n_available = _count(pool.available)
    n_places = min(shown.items.shape[1], n_available)
    for place in range(n_places):
        explore, which, act = draws[DRAWS_PER_PLACE * place : DRAWS_PER_PLACE * (place + 1)]
        item, chance = _choose(pool, n_available - place, rule, explore < rule.epsilon, which)
        pool.available[item] = False
        shown.items[step, place], shown.log_odds[step, place] = item, pool.log_odds[0, item]
        if act < rule.p_action[pool.labels[item]]:
            weight = min(MAX_WEIGHT, 1 / ((n_available - place) * chance))
            shown.weights[step, place] = weight if rule.weighting else 1.0
    for place in range(n_places):
        labelled = shown.weights[step, place] > 0
        pool.available[shown.items[step, place]] = rule.repeats if labelled else rule.ignored_stay
    return DRAWS_PER_PLACE * n_places


@kernel_step
def draw_weights(weights: Floats, weight: float, draws: Floats) -> int:
    """Give a new label `weight` in the main model, and an exponential multiple in each other one.

    This is the Bayesian bootstrap, under which no member of the committee loses a class. Return the
    count of draws used.
    """
    weights[0] = weight
    for member in range(1, len(weights)):
        weights[member] = -weight * np.log(1 - draws[member - 1])
    return len(weights) - 1
