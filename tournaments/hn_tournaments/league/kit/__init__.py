"""A participant's starter kit: a bot, a test, a training script and a guide."""

import io
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from jinja2 import Environment, PackageLoader, StrictUndefined

from hn_env import InputError, Rules
from hn_env.support.files import write_whole
from hn_env.support.text import printable
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.report import wording
from hn_tournaments.settings import Limits, TournamentSettings

_FILES = ("README.md", "bot.py", "test_bot.py", "train.py")


def new(
    folder: PathText, *, league: PathText | None = None, rules: Rules | None = None
) -> list[Path]:
    """Write the kit, as `hn new` does, under a league's rules or else under `rules`."""
    if league is not None and rules is not None:
        raise InputError("A league has rules of its own. Give the league or the rules, not both.")
    if league is None:
        texts = _texts(LeagueSettings.of(TournamentSettings(rules or Rules())), None)
    else:
        texts = _league_texts(League.open(league))
    paths = {Path(folder).expanduser() / name: text for name, text in texts.items()}
    if taken := [path for path in paths if path.exists()]:
        raise InputError(f"{taken[0]} exists already. Choose a new folder for the kit.")
    for path, text in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)
    return list(paths)


def kit_archive(league: League) -> bytes:
    """The league's kit as a zip file."""
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, text in _league_texts(league).items():
            archive.writestr(f"my-bot/{name}", text)
    return packed.getvalue()


def _league_texts(league: League) -> dict[str, str]:
    return _texts(league.settings(), printable(league.title))


def _unusual(values: Any, usual: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(values).items() if value != getattr(usual, name)}


def _texts(settings: LeagueSettings, title: str | None) -> dict[str, str]:
    """They tell nothing that a participant may not know, such as a fixed seed."""
    tournament = settings.tournament
    rules = tournament.rules
    changes, limits = _unusual(rules, Rules(rules.players)), _unusual(tournament.limits, Limits())
    flags = [f"--players {rules.players}"] * (rules.players != Rules().players)
    flags += [f"--rule {name}={value}" for name, value in changes.items()]
    context = {
        "title": title,
        "settings": tournament,
        "deadline": settings.deadline,
        "late": settings.late,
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
    return {name: templates.get_template(f"{name}.jinja").render(context) for name in _FILES}
