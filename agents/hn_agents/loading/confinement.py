"""Whose code may run only in the sandbox. Everything that loads a bot asks here."""

import os
from pathlib import Path
from typing import Any

from hn_agents.file_names import COMPETITION_FILE, KEPT_SETTINGS
from hn_agents.loading.sources import TRUSTED_PREFIX, Source, module_places
from hn_env import InputError
from hn_env.support.files import read_toml
from hn_env.support.formats import Format

LEAGUE_SETTINGS = Format[dict[str, Any]]("settings")
# The folders of a league that hold what its participants sent.
_PARTICIPANTS_FOLDERS = ("submissions", "uploads")


def leagues_of(source: Source) -> list[Path]:
    """The leagues that keep this source for a participant, from the outermost.

    There is normally one or none, but a hand-in could hold files that look like a league's.
    """
    if source.kind in ("built-in", "object"):
        return []
    places = module_places(source.location) if source.kind == "module" else [Path(source.location)]
    # A link into a league counts, and so does a league's folder that is a link.
    paths = [each for place in places for each in (Path(os.path.realpath(place)), place)]
    return [
        folder.parent
        for path in paths
        for folder in reversed(path.parents)
        if folder.name.lower() in _PARTICIPANTS_FOLDERS and _settings_files(folder.parent)
    ]


def _settings_files(league: Path) -> list[Path]:
    return list(filter(os.path.isfile, (league / COMPETITION_FILE, league / KEPT_SETTINGS)))


def league_setting(league: Path, name: str) -> Any:
    """As it is written now, or else as it was last used. None if it was never set."""
    written = (read_toml(file, LEAGUE_SETTINGS) for file in _settings_files(league))
    return next((settings[name] for settings in written if name in settings), None)


def needs_sandbox(source: Source) -> bool:
    """Whether it is kept by a league that has the sandbox on, which then holds everywhere."""
    leagues = [] if source.trusted else leagues_of(source)
    return any(league_setting(league, "sandbox") for league in leagues)


def refuse_unconfined(source: Source) -> None:
    """For whoever is about to run a source outside the sandbox."""
    if source.is_code and needs_sandbox(source):
        raise InputError(
            "It belongs to a league whose bots run only in the sandbox, and here it would run "
            "with all your rights. Tournaments, hn replay and hn play can confine it. If you have "
            f"read it and trust it, name it as {TRUSTED_PREFIX + source.argument!r}."
        )
