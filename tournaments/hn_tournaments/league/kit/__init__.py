"""A participant's starter kit: a bot, a test, a training script, a guide, and our own code."""

import io
import platform
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from jinja2 import Environment, PackageLoader, StrictUndefined

from hn_env import InputError, Rules
from hn_env.errors import check_choice
from hn_env.support.files import write_whole
from hn_env.support.shell import quoted
from hn_env.support.text import printable
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.kit.wheel import light_wheel
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.report import wording
from hn_tournaments.settings import Limits, TournamentSettings

# By language, the files that follow the guide.
_FILES = {
    "python": ("bot.py", "test_bot.py", "train.py", "requirements.txt", "requirements-train.txt"),
    "javascript": ("bot.js", "high_hopes.js", "bot.toml", "requirements.txt"),
    "cpp": ("bot.cpp", "high_hopes.hpp", "bot.toml", "requirements.txt"),
}
_OTHER_SPELLINGS = {"js": "javascript", "c++": "cpp"}


def new(
    folder: PathText,
    *,
    league: PathText | None = None,
    rules: Rules | None = None,
    language: str = "python",
) -> list[Path]:
    """Write the kit, as `hn new` does, under a league's rules or else under `rules`.

    Its bot is in the `language` `"python"`, `"javascript"` or `"cpp"`.
    """
    if league is not None and rules is not None:
        raise InputError("A league has rules of its own. Give the league or the rules, not both.")
    if league is None:
        files = _files(LeagueSettings.of(TournamentSettings(rules or Rules())), language)
    else:
        files = _league_files(League.open(league), language)
    paths = {Path(folder).expanduser() / name: content for name, content in files.items()}
    if taken := [path for path in paths if path.exists()]:
        raise InputError(f"{taken[0]} exists already. Choose a new folder for the kit.")
    for path, content in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    return list(paths)


def kit_archive(league: League, address: str | None = None, language: str = "python") -> bytes:
    """The league's kit as a zip file. `address` is where its server is reached."""
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in _league_files(league, language, address).items():
            archive.writestr(f"my-bot/{name}", content)
    return packed.getvalue()


def _league_files(league: League, language: str, address: str | None = None) -> dict[str, bytes]:
    return _files(league.settings(), language, printable(league.title), address)


@cache
def _installed() -> dict[str, str]:
    """Each package's version. An editable one lies outside what a sandbox can read."""
    return {
        each.name: each.version
        for each in sorted(distributions(), key=lambda each: str(each.name).lower())
        if each.name not in (None, "high-hopes")
        and '"editable": true' not in (each.read_text("direct_url.json") or "")
    }


def _unusual(values: Any, usual: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(values).items() if value != getattr(usual, name)}


def _files(
    settings: LeagueSettings, language: str, title: str | None = None, address: str | None = None
) -> dict[str, bytes]:
    """They tell nothing that a participant may not know, such as a fixed seed."""
    language = _OTHER_SPELLINGS.get(language.lower(), language.lower())
    check_choice("language", language, tuple(_FILES))
    tournament = settings.tournament
    rules = tournament.rules
    changes, limits = _unusual(rules, Rules(rules.players)), _unusual(tournament.limits, Limits())
    flags = [f"--players {rules.players}"] * (rules.players != Rules().players)
    flags += [f"--rule {name}={value}" for name, value in changes.items()]
    wheel, code = light_wheel()
    context = {
        "title": title,
        "language": language,
        "code": _FILES[language][0],
        "address": address and quoted(printable(address)),
        "wheel": wheel,
        "python": platform.python_version(),
        "packages": _installed() if title else {},
        "settings": tournament,
        "deadline": settings.deadline,
        "late": settings.late,
        "forbid": settings.forbid,
        "changes": changes,
        "limits": limits,
        "flags": "".join(f" {flag}" for flag in flags),
        "limit_flags": "".join(f" --limit {name}={value:g}" for name, value in limits.items()),
        "words": wording,
    }
    templates = Environment(
        loader=PackageLoader(__name__, "files"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    names = ["README.md", *_FILES[language]]
    names += ["packages.txt"] if title and language == "python" else []
    texts = {name: templates.get_template(f"{name}.jinja").render(context) for name in names}
    return {**{name: text.encode() for name, text in texts.items()}, wheel: code}
