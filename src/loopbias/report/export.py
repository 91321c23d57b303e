"""What ``loopbias run --export`` writes: vector figures, LaTeX tables and the per-run data."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from loopbias.report.words import slug
from loopbias.support.csvfile import write_csv

# fmt: off
_MATHS = {
    "−": "-", "<": "<", ">": ">", "|": "|", "≈": r"\approx", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq",
    "∞": r"\infty", "ℓ": r"\ell", "→": r"\to", "ε": r"\varepsilon", "√": r"\surd", "★": r"\star",
    **{letter: f"_{digit}" for digit, letter in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
# fmt: on
_GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδζηθικλμνξπρστφχψω"
}
_TEX = str.maketrans(
    {letter: f"${maths}$" for letter, maths in (_MATHS | _GREEK).items()}
    | {"Σ": r"$\Sigma$", "Δ": r"$\Delta$", "\n": " "}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {letter: f"\\{letter}" for letter in "&%$#_{}"}
    # At the start of a row, these would be read as options of the line break before it.
    | {"[": "{[}", "*": "{*}"}
)
_WRAP_OVER = 28
_LETTERS_ACROSS, _LINES_DOWN = 80, 40


def _tex(text: object) -> str:
    escaped = str(text).translate(_TEX)
    return re.sub(r"\b(\d(?:\.\d+)?)e\$-\$(\d+)", r"$\1\\times10^{-\2}$", escaped)


def _row(cells: Iterable[object]) -> str:
    return " & ".join(rf"\raggedright {_tex(cell)}" for cell in cells) + " \\tabularnewline\n"


def _shares(cells: pd.DataFrame) -> list[float]:
    """Share the page's width among columns that wrap, by each one's longest cell or word of its heading."""
    sizes = []
    for heading, column in cells.items():
        words = " ".join(map(str, heading if isinstance(heading, tuple) else [heading])).split()
        longest = max(len(str(part)) for part in [*column, *words, "..."])
        sizes.append(min(longest, _WRAP_OVER) + 1)
    return [size / sum(sizes) for size in sizes]


def latex(cells: pd.DataFrame, caption: str) -> str:
    """Return a table of text as LaTeX that needs no package."""
    shares = _shares(cells)
    columns = "".join(rf"p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}" for share in shares)
    # A float cannot break across pages, so a long table becomes several.
    widths = [max(_LETTERS_ACROSS * share - 3, 1) for share in shares]
    pages: dict[float, str] = {}
    height = 0.0
    for row in cells.itertuples(index=False):
        height += max(len(str(cell)) // width + 1 for cell, width in zip(row, widths, strict=True))
        pages[height // _LINES_DOWN] = pages.get(height // _LINES_DOWN, "") + _row(row)
    head = "".join(_row(cells.columns.get_level_values(level)) for level in range(cells.columns.nlevels))
    return "".join(
        f"\\begin{{table}}\n\\centering\\footnotesize\n\\caption{{{'Continued.' if i else _tex(caption)}}}\n"
        f"\\begin{{tabular}}{{{columns}}}\n\\hline\n{head}\\hline\n{body}\\hline\n\\end{{tabular}}\n\\end{{table}}\n"
        for i, body in enumerate(pages.values() or [""])
    )


def exporting() -> bool:
    """Tell whether this notebook is run with ``--export``."""
    return bool(os.environ.get("LOOPBIAS_EXPORT"))


def _next_file(kind: str, labels: Sequence[str], caption: str) -> Path | None:
    """Return the next numbered file of a `kind`, with no suffix, or ``None`` if nothing is exported."""
    if not exporting():
        return None
    (folder := Path(os.environ["LOOPBIAS_EXPORT"], kind)).mkdir(exist_ok=True)
    number = len({path.stem for path in folder.iterdir()}) + 1
    return folder / f"{number:02}-{slug(labels[0] if labels else ' '.join(caption.split()[:6]))[:60]}"


def export_figure(drawing: Figure, labels: Sequence[str], caption: str) -> None:
    """Write a figure as SVG and PDF, with its text as text."""
    if path := _next_file("figures", labels, caption):
        with mpl.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "loopbias"}):
            drawing.savefig(path.with_suffix(".svg"), metadata={"Date": None})
            drawing.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})


def export_table(cells: pd.DataFrame, labels: Sequence[str], caption: str) -> None:
    """Write a table of text as LaTeX."""
    if path := _next_file("tables", labels, caption):
        path.with_suffix(".tex").write_text(latex(cells, caption), encoding="utf-8")


def export_runs(runs: pd.DataFrame) -> None:
    """Add per-run data to ``results/runs.csv``, under ``loopbias run --export`` only.

    Parameters
    ----------
    runs
        The rows, with columns that say which experiment they are from. Several calls are stacked.
    """
    if exporting():
        folder = Path(os.environ["LOOPBIAS_RESULTS"])
        write_csv(runs, folder / f"runs.{len(list(folder.glob('runs.*'))):04}.csv")
