"""A page made of text, tables and charts: one HTML file that works offline."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from hintfolio.readers.plain_text import printable
from hintfolio.report.blocks import Block, Section

if TYPE_CHECKING:
    import jinja2


@dataclass(frozen=True)
class Page:
    """Every string is shown as text, whatever it holds."""

    title: str
    headline: str  # the finding
    lead: Sequence[Block]  # what stands under the headline
    sections: Sequence[Section] = ()
    tone: str = ""  # a verdict's label
    question: str = ""  # what was tested; it stands above the headline

    def html(self) -> str:
        """The whole file. Its policy lets only its own two scripts run, and lets nothing be fetched."""
        scripts, hashes = _scripts()
        sections = [section for section in self.sections if section.blocks]
        template = _templates().get_template("page.html")
        return template.render(page=self, sections=sections, scripts=scripts, hashes=hashes)

    def fragment(self) -> str:
        """The headline and the lead, for a notebook: no script, and no style that reaches outside."""
        return _templates().get_template("fragment.html").render(page=self)


@cache
def _templates() -> jinja2.Environment:
    import jinja2  # slow to import, and a result that is only printed needs no page

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("hintfolio.report"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates


def _visible(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _scripts() -> tuple[list[Markup], list[str]]:
    own = (
        files("hintfolio.report") / f"templates/{name}.js" for name in ("draw", "touch", "picker", "print")
    )
    plotly = files("plotly") / "package_data/plotly.min.js"
    scripts = [plotly.read_text(encoding="utf-8"), "".join(path.read_text(encoding="utf-8") for path in own)]
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    return [Markup(script) for script in scripts], hashes
