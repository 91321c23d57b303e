"""Writing CSV files that a spreadsheet cannot mistake for formulas."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

# Anything that starts like a formula, unless it is a plain signed number.
_FORMULA = re.compile(r"(?![+-][0-9.]+(e[+-]?[0-9]+)?\Z)[=+\-@\t\r]")


def _is_formula(value: object) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value))


def _as_text(value: object) -> object:
    return f"'{value}" if _is_formula(value) else value


def _cells(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "f":  # Several times faster than the float_format of pandas.
        values = column.to_numpy(float, na_value=np.nan).tolist()
        return pd.Series(
            [f"{value:.10g}" if value == value else "" for value in values], column.index, object
        )
    if column.dtype.kind in "iub" or (column.dtype == "str" and not any(map(_is_formula, column.unique()))):
        return column
    return column.map(_as_text)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame` as UTF-8, with an apostrophe before any text that starts like a formula."""
    cells = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        cells.isetitem(position, _cells(column))
    cells.rename(columns=_as_text).to_csv(path, index=False, lineterminator="\n")
