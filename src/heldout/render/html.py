"""A page as one self-contained HTML file, with no scripts."""

from datetime import date
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from heldout.render.charts import svg
from heldout.render.flags import with_flags_apart
from heldout.render.page import Page
from heldout.render.phrases import printable


def html_page(page: Page) -> str:
    return _template().render(page=page, today=date.today().isoformat())


def framed(html: str) -> str:
    """The page in a frame of its own, so that no style leaks into a notebook or out of it."""
    # Without a base of its own, a link within the frame would load the notebook into it.
    html = html.replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = "width: 100%; height: 760px; border: 0; resize: vertical"
    return f'<iframe title="heldout report" sandbox="" style="{style}" srcdoc="{escape(html)}"></iframe>'


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("heldout.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.filters["pieces"] = with_flags_apart
    environment.filters["svg"] = lambda chart: Markup(svg(chart))
    return environment.get_template("page.html")
