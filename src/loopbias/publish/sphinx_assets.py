"""The Sphinx extension that supplies Plotly's script and the list of result files."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


class _ResultFiles(SphinxDirective):
    """Offer each result file for download, if this build has them."""

    def run(self) -> list[nodes.Node]:
        files = sorted(Path(self.env.srcdir, "results").glob("*"))
        links = [
            f"- {{download}}`{path.name} </results/{path.name}>` ({path.stat().st_size / 1e3:,.0f} kB)"
            for path in files
        ]
        missing = "This copy was rendered from the saved notebooks. `loopbias build` writes the files."
        return self.parse_text_to_nodes("\n".join(links) or missing)


def _add_plotly(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if 'class="lb-slider"' in context.get("body", ""):
        app.add_js_file("plotly.min.js")


def _write_plotly(app: Sphinx, error: Exception | None) -> None:
    from plotly.offline import get_plotlyjs

    if error is None and app.builder.format == "html":
        Path(app.outdir, "_static", "plotly.min.js").write_text(get_plotlyjs(), encoding="utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the extension."""
    app.add_directive("result-files", _ResultFiles)
    app.connect("html-page-context", _add_plotly)
    app.connect("build-finished", _write_plotly)
    return {"parallel_read_safe": True}
