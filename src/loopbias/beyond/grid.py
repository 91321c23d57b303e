"""A sweep's plan, checked and expanded into cells."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np

from loopbias.beyond.cells import MODELS, Experiment
from loopbias.errors import InputError, unknown

MAX_CELLS = 10_000

_SECTIONS = ("model", "settings", "grid")
_PACKAGES = ("loopbias", "numba", "numpy", "pandas", "scikit-learn", "scipy")
_SCALAR = str | int | float | None


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES}


@dataclass(frozen=True)
class Cell:
    """One combination of a grid's values. `labels` are its entries in the table's first columns."""

    model: str
    experiment: Experiment
    settings: Any
    labels: dict[str, Any]

    def identity(self) -> dict[str, Any]:
        """Return all that decides the cell's numbers in this process, as JSON values."""
        settings = self.settings.model_dump(mode="json")
        return {
            "model": self.model,
            **self.experiment.inputs(),
            "settings": settings,
            "versions": _versions(),
        }


@contextmanager
def naming(labels: Mapping[str, Any]) -> Iterator[None]:
    """Add the cell's place in the grid to the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        place = ", ".join(f"{name}={value}" for name, value in labels.items())
        raise InputError(f"In the cell with {place}: {error}" if place else str(error)) from None


def _plain(name: str, value: Any) -> Any:
    """Return a single value or a flat mapping. Nested YAML can be too vast even to quote."""
    value = value.item() if isinstance(value, np.generic) else value
    if all(isinstance(part, _SCALAR) for part in (value.values() if isinstance(value, Mapping) else [value])):
        return value
    raise InputError(
        f"{name} cannot be a {type(value).__name__}: give one number or word, or list several under grid."
    )


def _section(plan: Mapping[str, Any], section: str, names: Sequence[str]) -> Mapping[str, Any]:
    entries = {} if plan.get(section) is None else plan[section]
    if not isinstance(entries, Mapping):
        raise InputError(f"Under {section}, write lines of the form NAME: VALUE.")
    for name in entries:
        if name not in names:
            raise unknown(f"setting of {plan['model']}", name, names)
    return entries


def _cell(model: str, fixed: dict[str, Any], varied: dict[str, Any]) -> Cell:
    kind, values = MODELS[model], fixed | varied
    with naming(varied):
        experiment = kind(**{name: values.pop(name) for name in kind.model_fields if name in values})
        settings = experiment.preset().replace(**values)
        experiment.check(settings)
    checked = dict(experiment) | dict(settings)
    # A setting that is itself a mapping goes into the table as text.
    labels = {
        name: checked[name] if isinstance(checked[name], _SCALAR) else json.dumps(dict(checked[name]))
        for name in varied
    }
    return Cell(model, experiment, settings, labels)


def expand(plan: Mapping[str, Any]) -> list[Cell]:
    """Return every cell of `plan`, checked. The grid's last setting varies fastest."""
    if not isinstance(model := plan.get("model"), str):
        raise InputError(
            f"Name the model to sweep, as in `model: selection`. Choose from: {', '.join(MODELS)}."
        )
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    names = [*MODELS[model].model_fields, *MODELS[model].package.Settings.model_fields]
    for key in plan:
        if key in names:
            raise InputError(f"Put {key} under settings, or under grid to try several values.")
        if key not in _SECTIONS:
            raise unknown("section", key, _SECTIONS)

    fixed, grid = _section(plan, "settings", names), _section(plan, "grid", names)
    for name, values in grid.items():
        if name in fixed:
            raise InputError(f"{name} is under both settings and grid. Keep one.")
        if not (isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) == 1) or not len(
            values
        ):
            raise InputError(f"Under grid, {name} needs a list of one or more values, in square brackets.")
    if (size := math.prod(map(len, grid.values()))) > MAX_CELLS:
        shape = " × ".join(f"{len(values):,} {name}" for name, values in grid.items())
        raise InputError(
            f"The grid has {size:,} cells ({shape}), over the limit of {MAX_CELLS:,}. Split it up."
        )

    fixed = {name: _plain(name, value) for name, value in fixed.items()}
    axes = [[_plain(name, value) for value in values] for name, values in grid.items()]
    cells = [_cell(model, fixed, dict(zip(grid, values, strict=True))) for values in product(*axes)]
    for name, values in grid.items():
        if len({cell.labels[name] for cell in cells}) < len(values):
            raise InputError(f"Under grid, {name} has the same value twice. Keep one.")
    return cells
