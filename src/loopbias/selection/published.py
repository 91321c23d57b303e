"""The numbers printed in Sun et al., and the rule by which ours agree with them."""

import numpy as np
import pandas as pd

from loopbias.paths import DATA
from loopbias.stats import ALPHA

# One comparison of the paper's tables. Some are printed twice.
CELL = ["dataset", "user", "mode", "condition", "metric"]
TESTS = ["mw_p", "t_p", "effect_size"]
LARGE_EFFECT = 0.8


def printed_numbers() -> pd.DataFrame:
    """Return every number in the paper, with a note wherever one contradicts another."""
    return pd.read_csv(DATA / "sun2020_published.csv", dtype=str, na_filter=False).astype({"value": float})


def _keyed(ours: pd.DataFrame) -> pd.DataFrame:
    return ours.assign(**{key: ours[key].fillna("").astype(str) if key in ours else "" for key in CELL})


def beside_published(ours: pd.DataFrame) -> pd.DataFrame:
    """Join rows of ``statistic`` and ``reproduced`` to the printed numbers with the same keys.

    A key of `CELL` that `ours` lacks counts as blank.
    """
    return printed_numbers().merge(_keyed(ours), on=[*CELL, "statistic"])


def shift(effect_size: pd.Series, p: pd.Series) -> pd.Series:
    """Return 1 for a significant rise, −1 for a significant fall, and 0 for neither."""
    return (-np.sign(effect_size) * (p < ALPHA)).astype(int)


def cells_beside_published(tests: pd.DataFrame) -> pd.DataFrame:
    """Join rows of `before_and_after` to each table of the paper that prints the same comparison.

    A cell ``agrees`` when both t-tests are significant with one sign, or neither is.
    """
    numbers = printed_numbers()
    numbers = numbers[numbers.source.str.startswith("Table") & numbers.statistic.isin(TESTS)]
    theirs = numbers.set_index(["source", *CELL, "statistic"]).value.unstack(sort=False)
    cells = theirs.add_prefix("published_").reset_index().merge(_keyed(tests), on=CELL)
    cells["published_shift"] = shift(cells.published_effect_size, cells.published_t_p)
    cells["our_shift"] = shift(cells.effect_size, cells.t_p)
    return cells.assign(agrees=cells.published_shift == cells.our_shift).rename_axis(columns=None)
