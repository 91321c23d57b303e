"""The command ``inspect``."""

import json
from typing import Annotated, Any

import typer

from loopbias.commands.options import FEATURES, LOG, READING, RatingsPath, takes
from loopbias.errors import InputError


@takes(*READING, FEATURES, *LOG)
def inspect(
    ratings: RatingsPath,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    log: Annotated[bool, typer.Option("--log", help="Read the file as replay does, not as audit.")] = False,
    **options: Any,
) -> None:
    """Say how a file of ratings or clicks was read."""
    from loopbias.ratings import read_log, read_ratings
    from loopbias.ratings.dataset import print_warnings

    log = log or any(option.name in options for option in LOG)
    if log and FEATURES.name in options:
        raise InputError("A log is read with no features. Leave --feature-column out.")
    data = read_log(ratings, **options) if log else read_ratings(ratings, **options)
    if as_json:
        typer.echo(json.dumps(data.describe(), indent=2))
    else:
        for name, text in data.in_words().items():
            if not (log and name == "Features"):
                typer.echo(f"{name + ':':<15}{text}")
    print_warnings(data.warnings)
