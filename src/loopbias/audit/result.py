"""An audit's tables, its verdict and its files."""

import tempfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import pandas as pd

from loopbias.audit import answer
from loopbias.csvfile import write_csv
from loopbias.errors import InputError
from loopbias.stats import Interval

FILES = ["report.html", "summary.csv", "hidden_items.csv", "users.csv"]


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """What `run` found. Rates and blind spots are in percent, and their changes in points.

    Attributes
    ----------
    findings
        The pooled estimates behind the answer, with ``ci_low`` and ``ci_high``. ``before``, ``after``
        and ``control`` are blind spots, and ``added`` is ``after`` − ``control``.
    summary
        ``start``, ``end`` and ``change`` (with its interval) by ``user``, ``mode`` and ``metric``.
        The user ``all`` is the mean over users.
    steps
        Pooled metrics by ``progress``, the percentage of each user's loop that has run.
    users, left_out
        One row for each user audited, and a count of the others by reason.
    hidden_items, traits
        The liked items that filtering hid in most runs, and how often it hid likes with each tag or
        range of a number. Both are empty when the verdict is "cannot tell".
    remedies
        Each remedy's blind spot and hit rate against plain filtering, and whether it ``helped``.
    assumptions, warnings
        How the audit was set up, and what may have gone wrong, in words.
    """

    findings: pd.DataFrame
    summary: pd.DataFrame
    steps: pd.DataFrame
    users: pd.DataFrame
    left_out: pd.DataFrame
    hidden_items: pd.DataFrame
    traits: pd.DataFrame
    remedies: pd.DataFrame
    assumptions: pd.DataFrame
    warnings: pd.DataFrame

    def finding(self, name: str) -> Interval:
        """Return one row of `findings`."""
        return Interval(*map(float, self.findings.loc[name]))

    @property
    def verdict(self) -> Literal["cannot tell", "hides more", "hides less", "no clear effect"]:
        """What filtering does against random selection; "cannot tell" unless the model has skill."""
        if self.finding("auc").low <= 0.5:
            return "cannot tell"
        sign = self.finding("added").sign
        return "hides more" if sign > 0 else "hides less" if sign < 0 else "no clear effect"

    @property
    def answer(self) -> str:
        """The result in plain words, as the report opens with it."""
        return "\n\n".join(f"{lead} {text}" for lead, text in answer.paragraphs(self))

    def write(self, out: str | Path) -> Path:
        """Write ``report.html`` and the CSV tables to the folder `out`, and return the report's path."""
        from loopbias.publish.output import output_folder

        with output_folder(Path(out), "audit", FILES) as staged:
            write_files(self, staged)
        return Path(out) / "report.html"

    def __repr__(self) -> str:
        return self.answer


def write_files(audit: Audit, folder: Path) -> None:
    """Write `FILES`. The report's notebook gets the tables through a temporary folder."""
    from loopbias.publish.single import report_page

    for name in FILES[1:]:
        write_csv(getattr(audit, Path(name).stem), folder / name)
    with tempfile.TemporaryDirectory() as handed_over:
        for table in fields(audit):
            getattr(audit, table.name).to_parquet(Path(handed_over, table.name))
        page = report_page("beyond/audit", {"audit_folder": handed_over})
    (folder / "report.html").write_text(page, encoding="utf-8")


def load(folder: str) -> Audit:
    """Return the audit that `write_files` handed over."""
    if not Path(folder, "findings").is_file():
        raise InputError("audit_folder is set by `loopbias audit`. Leave it empty, or use that command.")
    return Audit(**{table.name: pd.read_parquet(Path(folder, table.name)) for table in fields(Audit)})
