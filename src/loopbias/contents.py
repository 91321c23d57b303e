"""The book's notebooks, in reading order, from its table of contents."""

import json
from collections.abc import Iterator
from typing import Any

import yaml

from loopbias.paths import NOTEBOOKS, PROJECT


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


def notebook_title(name: str) -> str:
    """Return the heading that a notebook starts with."""
    cells = json.loads((NOTEBOOKS / f"{name}.ipynb").read_text(encoding="utf-8"))["cells"]
    return "".join(cells[0]["source"]).partition("\n")[0].lstrip("# ")
