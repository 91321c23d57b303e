"""Feedback loops between people and learning systems, and the bias that they create."""

from loopbias.errors import InputError, NotebookError

__all__ = ["InputError", "NotebookError"]
