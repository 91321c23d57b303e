"""The classifier under audit, and the form in which it sees a user's items."""

import pkgutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from loopbias.arrays import Floats
from loopbias.errors import InputError, unknown
from loopbias.selection.datasets import principal_components

COMPONENTS = 11
FOREST_TREES = 25
_MIN_ITEMS_WITH_TAG = 3


class Model(NamedTuple):
    """A classifier (``None``: compiled naive Bayes), its name, and whether the user supplied it."""

    classifier: Any
    name: str
    own: bool = False

    @property
    def takes_weights(self) -> bool:
        """Whether it can be fitted with ``sample_weight``."""
        from loopbias.selection.classifiers import weight_parameter

        return self.classifier is None or weight_parameter(self.classifier) is not None


def _imported(path: str) -> Any:
    """Return what ``package.module:factory`` makes. As under ``python -m``, the current folder counts."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        made = pkgutil.resolve_name(path)
        return made() if callable(made) else made
    except Exception as error:  # The user's code may raise anything.
        raise InputError(
            f"Cannot make the model {path!r}: {type(error).__name__}: {error}. "
            "Write package.module:factory, where factory() returns a scikit-learn classifier."
        ) from error


def resolve(model: Any) -> Model:
    """Return the model for a name, a ``package.module:factory`` or a classifier."""
    from sklearn.base import BaseEstimator, is_classifier

    if isinstance(model, str) and ":" not in model:
        if model == "naive-bayes":
            return Model(None, "Gaussian naive Bayes")
        if model == "logistic":
            from sklearn.linear_model import LogisticRegression

            return Model(LogisticRegression(), "logistic regression")
        if model == "forest":
            from sklearn.ensemble import RandomForestClassifier

            return Model(RandomForestClassifier(FOREST_TREES), f"a random forest of {FOREST_TREES} trees")
        raise unknown("model", model, ["naive-bayes", "logistic", "forest", "package.module:factory"])
    classifier = _imported(model) if isinstance(model, str) else model
    if not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
        raise InputError(
            f"The model {model!r} is not a scikit-learn classifier, such as LogisticRegression(), "
            "or a pipeline that ends in one."
        )
    steps = [step for _, step in getattr(classifier, "steps", [("", classifier)])]
    name = " → ".join(type(step).__name__ for step in steps if isinstance(step, BaseEstimator))
    return Model(classifier, name, own=True)


def _components(tags: Floats) -> Floats:
    """Return the tags' principal components, as Sun et al. do: Gaussians fit 0-or-1 columns badly."""
    tags = tags[:, tags.sum(axis=0) >= _MIN_ITEMS_WITH_TAG]
    return principal_components(tags, COMPONENTS) if tags.size else tags


def view(model: Model, features: pd.DataFrame) -> Any:
    """Return one user's item features as `model` takes them. Nothing here looks at a rating."""
    if model.own:
        return features
    values = features.to_numpy()
    values = values[:, np.ptp(values, axis=0) > 0]
    is_flag = np.isin(values, (0, 1)).all(axis=0)
    flags, numbers = values[:, is_flag], values[:, ~is_flag]
    numbers = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)
    columns = np.column_stack([numbers, _components(flags) if model.classifier is None else flags])
    return columns if columns.size else np.zeros((len(values), 1))
