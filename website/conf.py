"""Sphinx's settings. `sources.gather` lays out the pages that they apply to."""

import re
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert

project = html_title = "From layouts to top-k"
extensions = ["myst_nb", "sphinx.ext.viewcode"]
include_patterns = ["*.md", "notebooks/*.ipynb"]
include_patterns += [f"{folder}/*.md" for folder in ("docs", "exercises", "api", "internals")]

nb_execution_mode = "off"  # the notebooks carry their outputs
nb_render_markdown_format = "gfm"
myst_heading_anchors = 4
myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_space = myst_dmath_allow_digits = False  # so that "$5 and $6" is no formula

add_module_names = False
maximum_signature_line_length = 90
suppress_warnings = ["ref.python"]  # a type in a signature may share its name with another

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["course.css"]
html_show_copyright = html_copy_source = False
html_math_renderer = "mathml"


def _formula(writer: Any, node: nodes.Element) -> None:
    """Browsers set MathML themselves, so a formula needs no script from another site."""
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    writer.body.append(
        f'<span class="formula {display}">{convert(node.astext(), display=display)}</span>'
    )
    raise nodes.SkipNode


def _no_way_back(_app: Any, name: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    """A source page's links back assume that one module offers all of its names, and break."""
    if name.startswith("_modules/"):
        context["body"] = re.sub(r'<a class="viewcode-back".*?</a>\n?', "", context["body"])


def setup(app: Any) -> None:
    app.connect("html-page-context", _no_way_back)
    app.add_html_math_renderer("mathml", (_formula, None), (_formula, None))
