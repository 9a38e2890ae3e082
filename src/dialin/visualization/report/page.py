"""A page is a fixed shell and its content, which the dashboard sends anew as the study grows."""

import base64
import hashlib
import json
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from dialin.core.history import History
from dialin.visualization.plot_data import PlotData
from dialin.visualization.report.answer import answer
from dialin.visualization.report.sections import sections
from dialin.visualization.report.table import table

Content = dict[str, Any]

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def content_of(history: History) -> Content:
    """Only `answer` is HTML. The page's script takes all else as text."""
    data = PlotData(history)
    return {
        "answer": _TEMPLATES.get_template("answer.html").render(answer(data)),
        "sections": sections(data),
        "table": table(data),
    }


def script_safe_json(content: Content) -> str:
    """Safe inside a script element, which no text can close without a `<`."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def render_page(content: Content, title: str, is_live: bool = False) -> bytes:
    scripts, digests = _scripts()
    # A second line of defence: the browser runs these two scripts only, and calls nobody else.
    policy = (
        f"default-src 'none'; script-src {digests}; style-src 'unsafe-inline';"
        f" img-src data: blob:; base-uri 'none'; form-action 'none'"
    )
    if is_live:
        policy += "; connect-src 'self'"
    page = _TEMPLATES.get_template("page.html").render(
        title=title,
        policy=policy,
        is_live=is_live,
        answer=content["answer"],
        data=script_safe_json(content),
        scripts=scripts,
    )
    return page.encode(errors="backslashreplace")


@cache
def _scripts() -> tuple[list[str], str]:
    own = files(__package__).joinpath("assets", "page.js").read_text(encoding="utf-8")
    scripts = [get_plotlyjs(), own]
    digests = [base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts]
    return scripts, " ".join(f"'sha256-{digest}'" for digest in digests)
