"""Rendering a page from the shared templates, styles and scripts."""

import base64
import hashlib
from collections.abc import Callable, Iterable
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from hn_env.support.text import printable
from hn_tournaments.report import figures, wording

_FOLDERS = {"html": "templates", "css": "styles", "js": "scripts"}


def _reader(package: str) -> Callable[[str], str | None]:
    def read(name: str) -> str | None:
        file = files(package) / _FOLDERS[name.rpartition(".")[2]] / name
        return file.read_text(encoding="utf-8") if file.is_file() else None

    return read


def _signed(number: float, digits: int = 3) -> str:
    return wording.signed(number, digits).replace("-", "−")


def _digest(text: str) -> str:
    """How a content security policy names one inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


class Pages:
    """The pages of a package: its `templates/`, `styles/` and `scripts/`, and then the report's.

    A template extends `base.html`, and may set `styles` and `scripts` to lists of file names.
    """

    def __init__(self, package: str = __package__) -> None:
        self._loader = ChoiceLoader([FunctionLoader(_reader(p)) for p in (package, __package__)])
        self.environment = Environment(
            loader=self._loader,
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.environment.filters |= {"printable": printable, "signed": _signed, "digest": _digest}
        self.environment.globals |= {"words": wording, "figures": figures}
        self.environment.globals |= {"stylesheet": self.stylesheet, "script": self.script}
        self.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}

    def _joined(self, *names: str) -> Markup:
        return Markup("\n".join(self._loader.get_source(self.environment, n)[0] for n in names))

    def stylesheet(self, names: Iterable[str]) -> Markup:
        """The styles of every page, and then these."""
        return self._joined("base.css", "board.css", "figures.css", *names)

    def script(self, names: Iterable[str]) -> Markup:
        """The helpers of every page, and then these scripts, as one module."""
        return self._joined("common.js", *names)

    def render(self, template: str, **context: Any) -> str:
        return self.environment.get_template(template).render(context)
