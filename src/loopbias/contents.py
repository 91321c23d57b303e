"""The book's notebooks, in reading order, from its table of contents."""

from collections.abc import Iterator
from typing import Any

import yaml

from loopbias.paths import PROJECT


def _files(entry: dict[str, Any]) -> Iterator[str]:
    if "file" in entry:
        yield entry["file"]
    for kind in ("parts", "chapters", "sections"):
        for child in entry.get(kind, []):
            yield from _files(child)


def notebook_names() -> list[str]:
    """Return names such as ``selection/movielens``."""
    toc = yaml.safe_load((PROJECT / "_toc.yml").read_text(encoding="utf-8"))
    return [file.removeprefix("notebooks/") for file in _files(toc) if file.startswith("notebooks/")]
