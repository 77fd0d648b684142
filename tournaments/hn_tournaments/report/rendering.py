"""Rendering a page from the shared templates, styles and scripts."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from jinja2 import ChoiceLoader, Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from hn_env.picture import showing
from hn_env.picture.pages import digest
from hn_env.support.text import printable
from hn_tournaments.report import figures, wording

if TYPE_CHECKING:
    from hn_env.replay.match import Replay

_FOLDERS = {"html": "templates", "css": "styles", "js": "scripts"}


def _reader(package: str) -> Callable[[str], str | None]:
    def read(name: str) -> str | None:
        file = files(package) / _FOLDERS[name.rpartition(".")[2]] / name
        return file.read_text(encoding="utf-8") if file.is_file() else None

    return read


def _signed(number: float, digits: int = 3) -> str:
    return wording.signed(number, digits).replace("-", "−")


def _match_player(replay: "Replay | Mapping[str, Any]", seat: int | None = None) -> Markup:
    """A match to watch, on a page with `table.js`. With a `seat`, only what that seat could see."""
    if isinstance(replay, Mapping):
        return _stored_match_player(json.dumps(replay), seat)
    return Markup(showing.embedded(replay, seat))


# A server makes a page again at every change of its league, and this is most of the work.
@lru_cache(64)
def _stored_match_player(document: str, seat: int | None) -> Markup:
    from hn_env.replay.match import Replay

    return _match_player(Replay.from_dict(json.loads(document)), seat)


def _as_text(value: object) -> object:
    """Control and direction characters never reach a page, whichever text they are in."""
    return printable(value, lines=True) if type(value) is str else value


class Pages:
    """The pages of a package: its `templates/`, `styles/` and `scripts/`, and then the report's.

    A template extends `base.html`, and may set `styles` and `scripts` to lists of file names.
    """

    def __init__(self, package: str = __package__) -> None:
        packages = package, __package__, "hn_env.picture"
        self._loader = ChoiceLoader([FunctionLoader(_reader(each)) for each in packages])
        self.environment = Environment(
            loader=self._loader,
            autoescape=True,
            finalize=_as_text,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.environment.filters |= {"printable": printable, "signed": _signed, "digest": digest}
        self.environment.globals |= {"words": wording, "figures": figures}
        self.environment.globals |= {"match_player": _match_player}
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
