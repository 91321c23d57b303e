"""`read_ratings`: from files or DataFrames to clean ratings, titles and features."""

import codecs
from collections.abc import Sequence

import pandas as pd

from loopbias.errors import InputError
from loopbias.ratings import cells, headers, rows, sources
from loopbias.ratings.dataset import Ratings
from loopbias.ratings.features import item_features
from loopbias.ratings.sources import Source
from loopbias.ratings.tables import Table

ONLY_USER = "you"


def _texts(values: object) -> list[str]:
    return [cells.text(value) for value in (values if pd.api.types.is_list_like(values) else [values])]  # type: ignore[attr-defined]


def _check_options(encoding: str | None, separator: str | None) -> None:
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"--separator must be one character, such as ';', not {separator!r}.")
    try:
        "".encode(codecs.lookup(encoding or "utf-8").name)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Give a name such as utf-8 or cp1251.") from None


def _load(table: Table, wanted: Sequence[str | None]) -> pd.DataFrame:
    with sources.explained(table.name):
        return table.load([header for header in dict.fromkeys(wanted) if header is not None])


def _feature_columns(table: Table, chosen: list[str], taken: Sequence[str | None]) -> list[str]:
    """Return the columns that may describe an item: those `chosen`, or else all that could."""
    if not chosen:
        return [
            header
            for header in table.headers
            if header not in taken
            and not headers.is_bookkeeping(header)
            and headers.key(header) not in {*headers.RATING, *headers.TITLE}
        ]
    columns = [headers.require(table.headers, name, [], table.name, "feature") for name in chosen]
    if clash := [header for header in columns if header in taken]:
        raise InputError(f"{clash[0]!r} is an identifier or the rating, so it cannot be a feature.")
    return columns


def _per_item(facts: pd.DataFrame, item: pd.Series, rated: pd.Index) -> pd.DataFrame:
    """Return the first row of `facts` for each `rated` item, blank where there is none."""
    first = ~item.duplicated()
    found = facts[first].set_axis(item[first].astype(str)).reindex(rated)
    return pd.DataFrame({header: cells.recode(column) for header, column in found.items()}, index=rated)


def _about_items(column: pd.Series, item: pd.Series) -> bool:
    """Tell whether a column of the ratings table is the same for everyone who rated an item."""
    return bool((column.groupby(item, observed=True).nunique() > 1).mean() <= 0.01)


def _match(item: pd.Series, rated: pd.Index, source: str) -> list[str]:
    """Return warnings about an item table's identifiers, or refuse one that matches no rating."""
    absent = rated.difference(item.cat.categories, sort=False)
    if len(absent) == len(rated):
        example = f"such as {item.iloc[0]!r}" if len(item) else "it has no rows"
        raise InputError(
            f"{source} lists none of the rated items, such as {rated[0]!r}, under {item.name!r} ({example}). "
            "Identifiers are text, and must be written alike in both tables."
        )
    warnings = []
    if len(absent):
        warnings.append(f"{source} lacks {len(absent):,} of the rated items, such as {absent[0]!r}.")
    if len(twice := item[item.duplicated() & item.isin(rated)]):
        warnings.append(f"{source} lists some items again, such as {twice.iloc[0]!r}. The first row is used.")
    return warnings


def read_ratings(
    ratings: Source,
    items: Source | None = None,
    *,
    user_column: str | None = None,
    item_column: str | None = None,
    rating_column: str | None = None,
    title_column: str | None = None,
    feature_columns: Sequence[str] = (),
    unrated: Sequence[str | float] | str | float = (),
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
) -> Ratings:
    """Read ratings, with their items' titles and features.

    Parameters
    ----------
    ratings
        A DataFrame; a CSV, TSV, Excel or Parquet file; a MovieLens folder or zip; or ``"movielens"``
        for the bundled data. A table with no user column holds one person's ratings.
    items
        A table with one row for each item. Without one, titles and features come from `ratings`.
    user_column, item_column, rating_column, title_column
        Headers, for columns that do not have a usual name.
    feature_columns
        The only columns to take features from. The default is every tag list and numeric column.
    unrated
        Values that mean "not rated", such as 0.
    encoding, separator, sheet
        The text files' encoding, and the ratings' separator or sheet, if the detected one is wrong.
    """
    _check_options(encoding, separator)
    chosen = _texts(feature_columns)
    users, things, scores, titles = (
        usual if name is None else [name]
        for name, usual in [
            (user_column, headers.USER),
            (item_column, headers.ITEM),
            (rating_column, headers.RATING),
            (title_column, headers.TITLE),
        ]
    )
    source, companion = sources.locate(ratings)
    if items is not None:
        companion, _ = sources.locate(items)

    table = sources.open_table(
        source, "ratings", [users, things, scores], encoding=encoding, separator=separator, sheet=sheet
    )
    rating = headers.require(table.headers, rating_column, scores, table.name, "rating")
    item = headers.require(table.headers, item_column, things, table.name, "item")
    user = headers.find(table.headers, users, table.name)
    if user_column is not None:
        user = headers.require(table.headers, user_column, users, table.name, "user")
    if len({user, item, rating}) < 3:
        raise InputError("The user, item and rating must be three different columns.")

    catalogue, key = table, item
    if companion is not None:
        keys = [item, *(name for name in headers.ITEM if name not in headers.TITLE), "id", *headers.TITLE]
        catalogue = sources.open_table(companion, "item", [keys, titles, headers.TAGS], encoding=encoding)
        key = headers.require(catalogue.headers, None, keys, catalogue.name, "item")
    title = headers.find(catalogue.headers, titles, catalogue.name)
    if title_column is not None:
        title = headers.require(catalogue.headers, title_column, titles, catalogue.name, "title")
    own = [user, rating] if catalogue is table or not chosen else []
    described = _feature_columns(catalogue, chosen, [key, *own])

    text = _load(table, [user, item, rating, *([title, *described] if catalogue is table else [])])
    who = text[user] if user else cells.recode(text[item], lambda name: ONLY_USER if name else "")
    clean, dropped = rows.rated(
        pd.concat([who, text[item], text[rating]], axis=1), _texts(unrated), table.name
    )
    if clean.empty:
        raise InputError(f"{table.name} has no ratings under {rating!r}.")
    if user is None and dropped.get("rated again in a later row", 0) > len(clean) / 10:
        raise headers.missing(
            "user column, yet it rates items repeatedly", table.headers, table.name, "--user-column"
        )

    rated = clean.item.cat.categories
    warnings = [*table.warnings, *rows.scale_warnings(clean.rating)]
    if catalogue is table:
        facts = text.loc[clean.index, list(dict.fromkeys([title or item, *described]))]
        described = [header for header in described if chosen or _about_items(facts[header], clean.item)]
        facts = _per_item(facts, clean.item, rated)
    else:
        facts = _load(catalogue, [key, title, *described])
        listed = cells.identifiers(facts[key], catalogue.name)
        warnings += [*catalogue.warnings, *_match(listed, rated, catalogue.name)]
        facts = _per_item(facts, listed, rated)
    features, doubts = item_features(facts[list(dict.fromkeys(described))], clean, chosen=bool(chosen))
    names = facts[title].astype(str) if title else rated.to_series()

    how = {
        "ratings from": f"{table.name}: {table.form}",
        "items from": "no separate table" if catalogue is table else f"{catalogue.name}: {catalogue.form}",
        "user column": user or "none, so the ratings are one person's",
        "item column": item,
        "rating column": rating,
        "title column": title or "none",
    }
    names = names.where(names != "", rated.to_series())
    return Ratings(clean.reset_index(drop=True), names, features, dropped, how, warnings + doubts)
