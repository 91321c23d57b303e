"""Item features from genre or tag lists and numeric columns."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from loopbias.ratings import cells, headers

MAX_TAGS = 100
_NO_TAG = {*cells.NO_VALUE, "(no genres listed)", "unknown"}
_RATINGS_COMPARED = 100_000


def _tags(column: pd.Series) -> pd.DataFrame:
    """Return a true-or-false column for each of the commonest tags, whatever their letter case."""
    lists = column.cat.categories
    separator = next((mark for mark in "|;" if lists.str.contains(mark, regex=False).any()), ",")
    spellings: Counter[str] = Counter()
    members = []
    for cell, count in zip(lists, np.bincount(column.cat.codes, minlength=len(lists)), strict=True):
        # Lists that Python or JSON wrote come with brackets and quotes, and some as records.
        parts = re.findall(r"""["']name["']: ?["'](.*?)["'][,}]""", cell) or cell.split(separator)
        tags = {tag for part in parts if (tag := part.strip(" []'\".")).casefold() not in _NO_TAG}
        spellings.update(dict.fromkeys(sorted(tags), count))
        members.append({tag.casefold() for tag in tags})
    commonest: dict[str, str] = {}
    for tag, _ in sorted(spellings.items(), key=lambda entry: (-entry[1], entry[0])):
        commonest.setdefault(tag.casefold(), tag)
    codes = column.cat.codes.to_numpy()
    flags = {
        tag: np.array([folded in tags for tags in members])[codes]
        for folded, tag in sorted(list(commonest.items())[:MAX_TAGS])
    }
    return pd.DataFrame(flags, index=column.index)


def _restates_rating(values: pd.Series, ratings: pd.DataFrame) -> bool:
    """Tell whether a column is the rating in another form, such as out of 100, or liked or not."""
    sample = ratings[:_RATINGS_COMPARED]
    beside = pd.Series(values.to_numpy()[sample.item.cat.codes], sample.rating).dropna()
    steps = beside.groupby(level=0).agg(["min", "max"])
    ordered = steps["min"].is_monotonic_increasing or steps["min"].is_monotonic_decreasing
    return len(beside) >= 10 and beside.nunique() > 1 and ordered and steps["min"].equals(steps["max"])


def item_features(
    items: pd.DataFrame, ratings: pd.DataFrame, *, chosen: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return the features in `items` (text, one row for each rated item), and warnings.

    Text counts as a list of tags if its header is a usual one, or if the user has `chosen` it.
    """
    features: dict[str, pd.Series] = {}
    warnings = []
    for header, column in items.items():
        names = column.cat.categories
        values = pd.Series(cells.numbers(names)[column.cat.codes], column.index)
        filled = ~column.isin(names[names.str.casefold().isin(cells.NO_VALUE)])
        unread = column[filled & values.isna()]
        if headers.key(header) in headers.TAGS or (chosen and len(unread) > filled.sum() / 2):
            for tag, flags in _tags(column).items():
                features[f"{header}: {tag}" if tag in features or tag in items else tag] = flags
        elif len(unread) > filled.sum() / 5:
            if unread.astype(str).str.fullmatch(r"[\d.,]+").any() or len(unread) < filled.sum() / 2:
                warnings.append(f"{header!r} is not used: {unread.iloc[0]!r} cannot be read as one number.")
        elif _restates_rating(values, ratings):
            warnings.append(f"{header!r} is not used: it restates the rating.")
        else:
            features[header] = values
            if len(unread):
                warnings.append(
                    f"{header!r} is taken as unknown where it is not a number, such as {unread.iloc[0]!r} "
                    f"({len(unread):,} in all)."
                )
    varied = {name: column for name, column in features.items() if column.nunique() > 1}
    return pd.DataFrame(varied, index=items.index), warnings
