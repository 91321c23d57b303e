"""An executed notebook as one HTML page that needs no other file and no network."""

import re
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from loopbias.paths import STATIC

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
{scripts}
</head>
<body class="lb-report">
<main>
{body}
</main>
</body>
</html>
"""


def _tex(source: str, options: dict[str, Any]) -> str:
    return rf"\[{escape(source)}\]" if options["display_mode"] else rf"\({escape(source)}\)"


def _markdown(source: str) -> str:
    html = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, renderer=_tex).render(source)
    html = html.replace("<table>", '<div class="lb-scroll"><table class="lb-table">')
    # The book's other pages are not beside this one, so links to them become plain text.
    return re.sub(r'<a href="(?!https?:)[^"]*">(.*?)</a>', r"\1", html, flags=re.S).replace(
        "</table>", "</table></div>"
    )


def output_html(output: Any) -> str:
    """Return one output of a cell as HTML, with any image inline."""
    data = output.get("data", {})
    if "image/png" in data:
        alt = escape(output.metadata.get("image/png", {}).get("alt", ""))
        return f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"]}">'
    if "text/markdown" in data:
        return _markdown(data["text/markdown"])
    if "text/html" in data:
        return data["text/html"]
    return f"<pre>{escape(output.get('text') or data.get('text/plain', ''))}</pre>"


def _cell(cell: Any, show_code: bool) -> str:
    tags = cell.metadata.get("tags", [])
    if "book-only" in tags:
        return ""
    if cell.cell_type == "markdown":
        return _markdown(cell.source)
    visible = show_code and not {"hide-input", "remove-input"}.intersection(tags)
    code = highlight(cell.source, PythonLexer(), HtmlFormatter(noclasses=True)) if visible else ""
    return "\n".join([code, *map(output_html, cell.outputs)])


def standalone_page(path: Path, *, show_code: bool = True) -> str:
    """Return the notebook at `path` as HTML, without its folded code and ``book-only`` cells."""
    body = "\n".join(_cell(cell, show_code) for cell in nbformat.read(path, as_version=4).cells)
    scripts = []
    if 'class="math' in body:
        scripts.append((STATIC / "mathjax" / "tex-svg-full.js").read_text(encoding="utf-8"))
    if 'class="lb-slider"' in body:
        from plotly.offline import get_plotlyjs

        scripts.append(get_plotlyjs())
    heading = re.search(r"<h1>(.*?)</h1>", body)
    return _PAGE.format(
        title=heading[1] if heading else escape(path.stem),
        style=(STATIC / "loopbias.css").read_text(encoding="utf-8"),
        scripts="".join(f"<script>{script}</script>" for script in scripts),
        body=body,
    )
