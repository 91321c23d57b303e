"""The command ``inspect``, and the options for reading ratings that ``audit`` shares."""

import json
from typing import Annotated, Any

import typer


def _reading(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the ratings")


RatingsPath = Annotated[
    str,
    typer.Argument(
        metavar="RATINGS",
        help="A CSV, TSV, Excel or Parquet file, a MovieLens folder or zip, or movielens (bundled).",
    ),
]
Items = Annotated[str | None, _reading("--items", "FILE", "A table of the items' titles and features.")]
UserColumn = Annotated[str | None, _reading("--user-column", "NAME", "The header of the users.")]
ItemColumn = Annotated[str | None, _reading("--item-column", "NAME", "The header of the items.")]
RatingColumn = Annotated[str | None, _reading("--rating-column", "NAME", "The header of the ratings.")]
TitleColumn = Annotated[str | None, _reading("--title-column", "NAME", "The header of the titles.")]
FeatureColumns = Annotated[
    list[str] | None, _reading("--feature-column", "NAME", "Take features from here only; repeat for more.")
]
Unrated = Annotated[
    list[str] | None, _reading("--unrated", "VALUE", "A value that means not rated; repeat for more.")
]
Encoding = Annotated[str | None, _reading("--encoding", "NAME", "The text encoding, such as cp1251.")]
Separator = Annotated[str | None, _reading("--separator", "CHAR", "The character between the columns.")]
Sheet = Annotated[str | None, _reading("--sheet", "NAME", "The sheet that holds the ratings.")]


def inspect(
    ratings: RatingsPath,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    items: Items = None,
    user_column: UserColumn = None,
    item_column: ItemColumn = None,
    rating_column: RatingColumn = None,
    title_column: TitleColumn = None,
    feature_columns: FeatureColumns = None,
    unrated: Unrated = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: Sheet = None,
) -> None:
    """Say how a ratings file was read."""
    from loopbias.ratings import read_ratings

    data = read_ratings(
        ratings,
        items,
        user_column=user_column,
        item_column=item_column,
        rating_column=rating_column,
        title_column=title_column,
        feature_columns=feature_columns or (),
        unrated=unrated or (),
        encoding=encoding,
        separator=separator,
        sheet=sheet,
    )
    if as_json:
        typer.echo(json.dumps(data.describe(), indent=2))
    else:
        for name, text in data.in_words().items():
            typer.echo(f"{name + ':':<15}{text}")
    for warning in data.warnings:
        typer.echo(f"Warning: {warning}", err=True)
