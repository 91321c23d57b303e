"""Tables that outlive a notebook: kept in its outputs, or saved to the results folder."""

import os
from pathlib import Path

import pandas as pd
from IPython.display import display

from loopbias.contents import notebook_names
from loopbias.csvfile import write_csv
from loopbias.kept import bundle, kept_tables
from loopbias.paths import NOTEBOOKS


def keep(name: str, frame: pd.DataFrame) -> None:
    """Keep a small table, unseen, in this notebook's outputs, to six significant digits.

    Summary notebooks `recall` it, and a build writes it to ``results/NAME.csv``.
    """
    display(bundle(name, frame), raw=True)


def recall(name: str, part: str = "") -> pd.DataFrame:
    """Return the tables kept as `name` by notebooks whose names start with `part`, stacked.

    A ``notebook`` column says where each row is from. In a build the rows are that build's;
    elsewhere they are those of the notebooks as last saved.
    """
    folder = Path(os.environ.get("LOOPBIAS_NOTEBOOKS", NOTEBOOKS))
    frames = [
        frame.assign(notebook=notebook)
        for notebook in notebook_names()
        # In a build, summaries that have yet to run are not there.
        if notebook.startswith(part) and (path := folder / f"{notebook}.ipynb").exists()
        for kept_name, frame in kept_tables(path)
        if kept_name == name
    ]
    if not frames:
        raise LookupError(
            f"No notebook under {part!r} keeps a table named {name!r}. Run and save them first."
        )
    return pd.concat(frames, ignore_index=True)


def save(name: str, frame: pd.DataFrame) -> None:
    """Write a large table to ``results/NAME.csv`` under ``loopbias build`` or ``run``.

    Call it once for each name in a notebook. Several notebooks' tables of one name are stacked.
    """
    if folder := os.environ.get("LOOPBIAS_RESULTS"):
        write_csv(frame, Path(folder) / f"{name}.csv")
