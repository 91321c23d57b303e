"""Iterated selection bias (Sun, Nasraoui and Shafto, 2020): a classifier picks its own training data."""

from loopbias.selection.datasets import Dataset, movielens_user, synthetic
from loopbias.selection.experiment import before_and_after, simulate, simulate_modes
from loopbias.selection.metrics import blind_spot, boundary, gini, labels_changed
from loopbias.selection.settings import READINGS, Settings, action_probability

__all__ = [
    "READINGS",
    "Dataset",
    "Settings",
    "action_probability",
    "before_and_after",
    "blind_spot",
    "boundary",
    "gini",
    "labels_changed",
    "movielens_user",
    "simulate",
    "simulate_modes",
    "synthetic",
]
