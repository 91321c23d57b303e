"""What Sun et al. claim, as functions from a chapter's results to a verdict."""

from loopbias.claims.sun.experiments import (
    accuracy_costs,
    boundary_leaves_the_truth,
    counts_are_equal,
    filter_is_most_unequal,
    four_percent,
    lopsided_start_is_less_accurate,
    lopsided_start_moves_more,
    same_in_more_dimensions,
    seventy_five_percent,
    sizes_are_close,
    systems_end_differently,
)
from loopbias.claims.sun.summary import conclusions, evidence
from loopbias.claims.sun.theory import limit_is_a_mixture, returns_to_the_prior, selection_moves_the_limit

__all__ = [
    "accuracy_costs",
    "boundary_leaves_the_truth",
    "conclusions",
    "counts_are_equal",
    "evidence",
    "filter_is_most_unequal",
    "four_percent",
    "limit_is_a_mixture",
    "lopsided_start_is_less_accurate",
    "lopsided_start_moves_more",
    "returns_to_the_prior",
    "same_in_more_dimensions",
    "selection_moves_the_limit",
    "seventy_five_percent",
    "sizes_are_close",
    "systems_end_differently",
]
