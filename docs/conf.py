"""The site: python -m sphinx -W docs build/site"""

import re
from pathlib import Path

import minrisk

project = "minrisk"
release = minrisk.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# The pages are plain Markdown, so links to headings are spelled as a code host spells them.
myst_heading_anchors = 3
# Curly quotes would spoil the strings that docstrings quote.
smartquotes = False

default_role = "literal"
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"  # The docstrings give types with their shapes.
napoleon_google_docstring = False
napoleon_use_rtype = False
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]  # Several may share a line.
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"minrisk {release}"
html_show_copyright = False
html_copy_source = False
html_show_search_summary = False  # A page opened from a file may not fetch the others.
html_static_path = ["_static"]
html_css_files = ["site.css"]

PROMISED = "".join(
    (Path(__file__).parent / page).read_text("utf-8") for page in ("api.md", "scikit-learn.md")
)


def skip_internal(app, scope, name, member, skip, options):
    """A name is public only if the overview or the estimators' page has it."""
    owner = getattr(member, "__qualname__", "").partition(".")[0]
    return skip or not re.search(rf"`(({owner})?\.)?{name}[`(.]", PROMISED)


def setup(app):
    app.connect("autodoc-skip-member", skip_internal)
