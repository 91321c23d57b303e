"""Running notebooks with checked parameters, and rendering them as a book or a report."""

from loopbias.publish.book import build_book
from loopbias.publish.single import run_notebook

__all__ = ["build_book", "run_notebook"]
