"""One notebook on its own: an executed copy, a report and its tables."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loopbias.publish.execute import execute
from loopbias.publish.output import output_folder
from loopbias.publish.page import standalone_page
from loopbias.publish.parameters import resolve
from loopbias.publish.results import write_results


def report_page(name: str, parameters: Mapping[str, Any]) -> str:
    """Run a notebook and return its self-contained page, with the code left out."""
    with tempfile.TemporaryDirectory() as work:
        execute(resolve([name], parameters), Path(work))
        return standalone_page(Path(work, f"{name}.ipynb"), show_code=False)


def run_notebook(
    name: str, parameters: Mapping[str, Any] | None = None, out: str | Path | None = None
) -> Path:
    """Run one notebook to an executed copy, a self-contained ``report.html`` and ``results/``.

    Parameters
    ----------
    name
        A name that ``loopbias list`` shows, such as ``selection/movielens``.
    parameters
        Values for the notebook's parameters. They are checked before anything runs.
    out
        The folder to write to. The default is ``_runs/NAME``.

    Returns
    -------
    Path
        The report.
    """
    name = name.removeprefix("notebooks/").removesuffix(".ipynb")
    plan = resolve([name], parameters or {})
    out = Path("_runs", name) if out is None else Path(out)
    copy = f"{Path(name).name}.ipynb"
    with (
        output_folder(out, "run", [copy, "report.html", "results"]) as staged,
        tempfile.TemporaryDirectory() as work,
    ):
        notebooks, tables = Path(work, "notebooks"), Path(work, "tables")
        execute(plan, notebooks, tables=tables)
        write_results(plan, notebooks, tables, staged / "results")
        shutil.move(notebooks / f"{name}.ipynb", staged / copy)
        (staged / "report.html").write_text(standalone_page(staged / copy), encoding="utf-8")
    return out / "report.html"
