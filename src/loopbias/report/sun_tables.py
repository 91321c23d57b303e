"""The tables of Sun et al. with our values beside theirs, and the record of both."""

import pandas as pd

from loopbias.report.outputs import table
from loopbias.report.records import keep
from loopbias.report.scorecard import Scorecard
from loopbias.report.selection import METRICS, MODES, change, digits, shift_words
from loopbias.report.words import number, p_value
from loopbias.selection import published
from loopbias.selection.settings import READINGS

_STATISTICS = {
    "effect_size": "Effect size",
    "t_p": "t-test p",
    "mw_p": "Mann-Whitney p",
    "shapiro_p": "Shapiro-Wilk p",
    "anova_p": "ANOVA p",
    "kruskal_p": "Kruskal-Wallis p",
}
_KEPT = ["t_p", "wilcoxon_p", "effect_size", "change", "ci_low", "ci_high", "our_shift", "agrees"]


def row_labels(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the keys that differ between `rows`, in words."""
    condition = rows.condition.str.replace(r"^p_action=|^init_class1:class0=|^action_ratio=", "", regex=True)
    labels = {
        "User": rows.user,
        "Chance of labelling": condition,
        "Selection": rows["mode"].map(MODES),
        "Measure": rows.metric.map(METRICS),
    }
    return pd.DataFrame({name: column for name, column in labels.items() if column.nunique() > 1})


def _pairs(cells: pd.DataFrame) -> pd.DataFrame:
    columns = {(name, ""): column for name, column in row_labels(cells).items()}
    for statistic in ("effect_size", "t_p", "mw_p"):
        if cells[f"published_{statistic}"].notna().any():
            show = number if statistic == "effect_size" else p_value
            columns[_STATISTICS[statistic], "Paper"] = cells[f"published_{statistic}"].map(show)
            columns[_STATISTICS[statistic], "Ours"] = cells[statistic].map(show)
    return pd.DataFrame(columns | {("Agrees", ""): cells.agrees})


def _agreement(cells: pd.DataFrame) -> str:
    return f"{cells.agrees.sum()} of {len(cells)} comparisons agree"


def _details(cells: pd.DataFrame) -> pd.DataFrame:
    rows = list(cells.itertuples())
    details = {
        "Before": [number(row.before, digits(row.metric)) for row in rows],
        "Change (95% interval)": [f"{change(row):+{digits(row.metric)}}" for row in rows],
        "Cohen's d": cells.cohens_d,
        "Two-sided Mann-Whitney p": cells.mw_two_sided_p.map(p_value),
        "Wilcoxon p": cells.wilcoxon_p.map(p_value),
    }
    return row_labels(cells).assign(**details)


class SunTables(Scorecard):
    """One chapter's comparisons with the paper. Rows with no ``reading`` hold for both readings."""

    def __init__(self, *, comparable: bool) -> None:
        super().__init__("sun2020", comparable=comparable)
        self._numbers: list[pd.DataFrame] = []
        self._cells: list[pd.DataFrame] = []

    def record(self, source: str, ours: pd.DataFrame) -> pd.DataFrame:
        """Record rows of ``statistic`` and ``reproduced``; return those that `source` prints."""
        rows = published.beside_published(ours)
        self._numbers.append(rows := rows[rows.source == source])
        return rows

    def record_tests(self, source: str, tests: pd.DataFrame) -> pd.DataFrame:
        """`record` the p-values and effect sizes in rows of `before_and_after`."""
        keys = [key for key in [*published.CELL, "reading"] if key in tests]
        return self.record(source, tests.melt(keys, published.TESTS, "statistic", "reproduced"))

    def record_table(self, source: str, tests: pd.DataFrame) -> pd.DataFrame:
        """Record the comparisons of the table `source`, and return them beside the paper's."""
        self.record_tests(source, tests)
        self._cells.append(cells := self.cells(source, tests))
        return cells

    @staticmethod
    def cells(source: str, tests: pd.DataFrame) -> pd.DataFrame:
        """Return the comparisons of the table `source` beside the paper's."""
        cells = published.cells_beside_published(tests)
        return cells[cells.source == source]

    @staticmethod
    def show_cells(cells: pd.DataFrame, caption: str, *, folded: bool) -> None:
        """Show comparisons beside the paper's, with no verdict."""
        table(_pairs(cells), f"{caption}. {_agreement(cells)}.", folded=folded)

    def table(self, source: str, tests: pd.DataFrame, subject: str, *, folded: bool = False) -> None:
        """Show the table `source` beside ours, and add the verdict on it."""
        cells = self.record_table(source, tests)
        self.show_cells(cells, f"{source}: {subject}", folded=folded)
        table(_details(cells), f"{source} in the measure's own units, and by other tests", folded=True)
        one_for_each_mode = cells["mode"].is_unique

        def pattern(shifts: pd.Series) -> str:
            if not one_for_each_mode:
                return (
                    f"{(shifts > 0).sum()} rises, {(shifts < 0).sum()} falls, {(shifts == 0).sum()} neither"
                )
            return "; ".join(
                f"{mode}: {shift_words(sign)}" for mode, sign in zip(cells["mode"], shifts, strict=True)
            )

        self.add(
            source,
            subject[0].upper() + subject[1:],
            published=pattern(cells.published_shift),
            reproduced=pattern(cells.our_shift) + ("" if one_for_each_mode else f"; {_agreement(cells)}"),
            rule="In every comparison, both paired t-tests are significant at 0.05 with one sign, or "
            "neither is.",
            checks=list(cells.agrees),
        )

    def text_table(self, rows: pd.DataFrame, what: pd.Series, caption: str, *, folded: bool = True) -> None:
        """Show recorded test results from the paper's running text, each described by `what`."""
        is_p = rows.statistic.str.endswith("_p")
        ours = rows.reproduced.map(p_value).where(is_p, rows.reproduced.map(number))
        columns = {
            "Sample": what,
            "Statistic": rows.statistic.map(_STATISTICS),
            "Paper": rows.printed,
            "Ours": ours,
        }
        table(pd.DataFrame(columns), caption, folded=folded)

    def show(self) -> None:
        """Show the verdicts, and keep every comparison for the findings and the result files."""
        super().show()
        for name, parts, columns in (
            ("selection", self._numbers, ["id", "source", "printed", "reproduced"]),
            ("selection_cells", self._cells, [*published.CELL, "published_effect_size", *_KEPT]),
        ):
            frames = [
                part[columns].assign(reading=reading, comparable=self._comparable)
                for reading in READINGS
                for part in parts
                if "reading" not in part or (part.reading == reading).all()
            ]
            if frames:
                keep(name, pd.concat(frames))
