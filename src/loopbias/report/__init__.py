"""What notebooks use to show results: figures, tables, sentences and verdicts."""

from loopbias.report.outputs import figure, say, table
from loopbias.report.records import keep, recall, save
from loopbias.report.scorecard import Scorecard
from loopbias.report.style import COLOURS, PALETTE, band, panels
from loopbias.report.words import direction, listing, number, p_value

__all__ = [
    "COLOURS",
    "PALETTE",
    "Scorecard",
    "band",
    "direction",
    "figure",
    "keep",
    "listing",
    "number",
    "p_value",
    "panels",
    "recall",
    "save",
    "say",
    "table",
]
