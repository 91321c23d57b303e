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


def _follows_one_user(values: pd.Series, ratings: pd.DataFrame) -> bool:
    """Tell whether a column is a copy of any one user's ratings, even a slightly outdated one."""
    sample = ratings[:_RATINGS_COMPARED]
    if values.nunique() > sample.rating.nunique() + 1:
        return False
    pairs = sample[["rating"]].assign(value=values.to_numpy()[sample.item.cat.codes]).dropna()
    rating, value = (c - c.groupby(sample.user, observed=True).transform("mean") for _, c in pairs.items())
    terms = {"xy": rating * value, "xx": rating**2, "yy": value**2, "up": rating > 0, "down": rating < 0}
    sums = pd.DataFrame(terms).groupby(sample.user, observed=True).sum()
    # With fewer ratings on either side of their mean, some user would match by chance.
    return bool(((sums.xy**2 > 0.9 * sums.xx * sums.yy) & (sums.up >= 10) & (sums.down >= 10)).any())


def _doubt(header: str, values: pd.Series, ratings: pd.DataFrame, means: pd.Series) -> str | None:
    """Return why a numeric column should be used only if the user chooses it."""
    known = values.dropna()
    if len(known) < 10 or known.nunique() == 1:
        return None
    is_numbering = known.nunique() > 0.9 * len(known) and (known % 1 == 0).all()
    if is_numbering and re.fullmatch(r".*id\d*|imdb|tmdb|gtin\d*|barcode|ref", headers.key(header)):
        return "it looks like an identifier"
    if (values - means).abs().max() < 0.051:  # Allows for rounding to one decimal.
        return "it is the mean of these ratings, so it holds each user's own"
    return "it closely follows one user's ratings" if _follows_one_user(values, ratings) else None


def item_features(
    items: pd.DataFrame, ratings: pd.DataFrame, *, chosen: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return the features in `items` (text, one row for each rated item), and warnings.

    Text counts as a list of tags if its header is a usual one, or if the user has `chosen` it.
    """
    features: dict[str, pd.Series] = {}
    warnings = []
    means = ratings.rating.groupby(ratings.item, observed=True).mean().set_axis(items.index)
    for header, column in items.items():
        names = column.cat.categories
        values = pd.Series(cells.numbers(names)[column.cat.codes], column.index)
        filled = ~column.isin(names[names.str.casefold().isin(cells.NO_VALUE)])
        unread = column[filled & values.isna()]
        if chosen and column.nunique() == 1:
            warnings.append(f"{header!r} is not used: it is the same for every item.")
        elif headers.key(header) in headers.TAGS or (chosen and len(unread) > filled.sum() / 2):
            for tag, flags in _tags(column).items():
                features[f"{header}: {tag}" if tag in features or tag in items else tag] = flags
        elif len(unread) > filled.sum() / 5:
            if unread.astype(str).str.fullmatch(r"[\d.,]+").any() or len(unread) < filled.sum() / 2:
                warnings.append(f"{header!r} is not used: {unread.iloc[0]!r} cannot be read as one number.")
        elif _restates_rating(values, ratings):
            warnings.append(f"{header!r} is not used: it restates the rating.")
        elif not chosen and (doubt := _doubt(str(header), values, ratings, means)):
            warnings.append(f"{header!r} is not used: {doubt}. --feature-column overrides this.")
        else:
            features[header] = values
            if len(unread):
                warnings.append(
                    f"{header!r} is taken as unknown where it is not a number, such as {unread.iloc[0]!r} "
                    f"({len(unread):,} in all)."
                )
    varied = {name: column for name, column in features.items() if column.nunique() > 1}
    return pd.DataFrame(varied, index=items.index), warnings
