"""A league's folder: its settings, which are never dropped silently, and its lock."""

import logging
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock, Timeout

from hn_agents.file_names import KEPT_SETTINGS, RESULTS_FILE
from hn_env import InputError
from hn_env.support.files import read_toml, write_whole
from hn_env.support.shell import quoted
from hn_tournaments.entrants import submissions
from hn_tournaments.faults import StoppedError
from hn_tournaments.isolation.sandbox import require_sandbox
from hn_tournaments.league import config
from hn_tournaments.league.baselines import read_baselines
from hn_tournaments.league.config import LeagueSettings
from hn_tournaments.league.state import database, round_files
from hn_tournaments.league.state.terms import played_run
from hn_tournaments.settings import TournamentSettings, given

if TYPE_CHECKING:
    from hn_tournaments.results import Result

PathText = str | os.PathLike[str]

# These may fall back to their defaults with a notice. The others take a refusal.
_MINOR = ("matches", "baselines")
_UNSET = "not set"
# Or two threads that try the lock at once would take each other for a run.
_PROBING = threading.Lock()

_log = logging.getLogger(__name__)


class _StoppedError(StoppedError):
    """A league has no `--resume`, and needs none."""

    def __str__(self) -> str:
        return f"{self.args[0]}\nNo bot is blamed. Once that is mended, the league carries on."


@dataclass(frozen=True)
class League:
    folder: Path

    @classmethod
    def at(cls, path: PathText) -> Self | None:
        """The league at `path`, or None for any other file or folder."""
        folder = Path(os.path.expanduser(path))  # noqa: PTH111 - an entrant may be called ~x
        return cls(folder) if submissions.is_league(folder) else None

    @classmethod
    def open(cls, path: PathText, **fixed: Any) -> Self:
        """Raises unless there is a league, with sound settings that agree with those `fixed`."""
        league = cls(Path(path).expanduser())
        if not league.exists:
            raise InputError(
                f"{path} is not a league. Start one with: hn league init {quoted(path)}"
            )
        league.agreed_settings(**fixed)
        league.catch_up()
        return league

    @property
    def exists(self) -> bool:
        marks = (self.settings_file, self.folder / KEPT_SETTINGS)
        return submissions.is_league(self.folder) or any(map(os.path.isfile, marks))

    @property
    def settings_file(self) -> Path:
        return self.folder / config.FILE_NAME

    @property
    def final_file(self) -> Path:
        return self.folder / round_files.FINAL / round_files.FILE_NAME

    @property
    def frozen(self) -> bool:
        """Whether a final has begun, after which nothing more is handed in."""
        return self.final_file.exists()

    @property
    def title(self) -> str:
        return self.settings().title or self.folder.resolve().name

    def is_at(self, folder: Path) -> bool:
        return self.folder.exists() and folder.samefile(self.folder)

    def require_room(self) -> None:
        """Raise unless the folder is a league's, or could become one."""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, and a league is a folder.")
        if not self.exists and (self.folder / RESULTS_FILE).exists():
            raise InputError(f"{self.folder} holds a tournament's results. Choose another folder.")

    def revision(self) -> tuple[int, ...]:
        """Differs whenever the participants, the queue, the standings or the settings do."""
        with database.reading(self.folder) as db:
            (number,) = db.execute("SELECT number FROM revision").fetchone()
        return number, _changed_at(self.settings_file), _changed_at(self.final_file)

    def catch_up(self, create: bool = False) -> None:
        database.catch_up(self.folder, create)

    def settings(self, unwritten: LeagueSettings | None = None) -> LeagueSettings:
        """The settings. `unwritten` stands in for a file that is missing or says nothing."""
        path, kept = self.settings_file, self.folder / KEPT_SETTINGS
        values = self.written_settings()
        settings = unwritten if unwritten and not values else LeagueSettings.from_dict(values, path)
        if not values:
            problem = "is empty" if path.exists() else "is missing"
            changes = _changes(self._last_terms(), settings.all_terms()).items()
            dropped = [
                f"{key} = {was}"
                for key, (was, _) in changes
                if key not in _MINOR and was != _UNSET and (key, was) != ("sandbox", "false")
            ]
        elif "sandbox" not in values and kept.exists() and LeagueSettings.load(kept).sandbox:
            problem, dropped = "no longer says sandbox = true", ["the sandbox"]
        else:
            return settings
        if dropped:
            remedy = f"Copy {kept} over it" if kept.exists() else "Write those settings in it again"
            raise InputError(
                f"{path} {problem}, so this league would lose {', '.join(dropped)}. {remedy}, or "
                "if you mean to play without them, write sandbox = false at its top."
            )
        return settings

    def sound_settings(self) -> LeagueSettings:
        """For what must still answer during a slip in the file: the settings as last used."""
        try:
            return self.settings()
        except InputError:
            kept = self.folder / KEPT_SETTINGS
            return (
                LeagueSettings.load(kept) if kept.exists() else LeagueSettings.from_dict({}, kept)
            )

    def agreed_settings(self, **fixed: Any) -> LeagueSettings:
        """The settings, unless a command was given other `rules`, `limits` or `baselines`."""
        settings = self.settings()
        ours = replace(settings.tournament, baselines=bool(settings.baselines))
        differing = ""
        if not isinstance(listed := fixed.get("baselines"), bool | None):
            fixed["baselines"] = None
            if set(read_baselines(listed)) != set(settings.baselines):
                differing = f"baselines = {list(settings.baselines)}"
        if differing := differing or _differing(ours, replace(ours, **given(**fixed))):
            raise InputError(
                f"This competition has {differing}. To change that, edit {self.settings_file}."
            )
        return settings

    def enter_tournament(self, tournament: TournamentSettings) -> None:
        """Say where a tournament among its entries departs from its own settings."""
        settings = self.settings()
        if not submissions.current(self.folder):
            raise InputError(f"The league {self.folder} has no entries that can play.")
        theirs = replace(
            settings.tournament, matches=tournament.matches, baselines=tournament.baselines
        )
        if differing := _differing(theirs, tournament):
            _log.warning(
                "%s is a league with %s, and this tournament doesn't follow that. To play by the "
                "league's settings, run: hn submit --to %s",
                *(self.folder, differing, self.folder),
            )
        if settings.sandbox:
            _log.info("The sandbox is on, as %s says.", self.settings_file)

    def written_settings(self) -> dict[str, Any]:
        return read_toml(self.settings_file, config.FORMAT) if self.settings_file.exists() else {}

    def _last_terms(self) -> dict[str, Any]:
        """From the kept copy, or else from the results of a league that has none yet."""
        if (kept := self.folder / KEPT_SETTINGS).exists():
            return LeagueSettings.load(kept).all_terms()
        if not (run := played_run(self.folder)):
            return {}
        played = LeagueSettings.of(run.settings, sandbox=run.sandbox)
        return {key: value for key, value in played.terms().items() if key not in _MINOR}

    def keep_settings(self, settings: LeagueSettings) -> None:
        """Write the settings if there are none, say what has changed in them, and keep a copy."""
        for key, (was, now) in _changes(self._last_terms(), settings.all_terms()).items():
            if was != _UNSET:
                _log.warning("The league's setting %s was %s, and is now %s.", key, was, now)
        if not self.written_settings():
            settings.save(self.settings_file)
        (self.folder / submissions.FOLDER).mkdir(exist_ok=True)
        text, kept = self.settings_file.read_bytes(), self.folder / KEPT_SETTINGS
        if not kept.exists() or kept.read_bytes() != text:
            write_whole(kept, text)

    def require_sandbox(self) -> None:
        """Turn the sandbox on for every command, and leave the rest of the file as it is."""
        import tomlkit

        settings = self.settings()
        require_sandbox()
        self.keep_settings(settings)
        if not settings.sandbox:
            document = tomlkit.parse(self.settings_file.read_text(encoding="utf-8-sig"))
            document["sandbox"] = True
            for path in (self.settings_file, self.folder / KEPT_SETTINGS):
                write_whole(path, document.as_string())

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held to check and to play. Reading, inviting and uploading don't need it."""
        lock = FileLock(self.folder / ".running")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            _log.info("Waiting for the matches in progress to finish.")
            lock.acquire()
        try:
            self.catch_up()
            yield
        except StoppedError as error:
            raise _StoppedError(*error.args) from None
        finally:
            lock.release()

    def is_playing(self) -> bool:
        """Whether anybody holds the lock."""
        with _PROBING:
            try:
                with FileLock(self.folder / ".running", timeout=0):
                    return False
            except Timeout:
                return True

    def result(self) -> "Result | None":
        """The stored standings, or None if there are none or they are damaged."""
        from hn_tournaments.storage.sqlite import DamagedStoreError
        from hn_tournaments.storage.stored_run import load_result

        try:
            return load_result(self.folder) if (self.folder / RESULTS_FILE).exists() else None
        except DamagedStoreError:
            _log.warning("%s is damaged, so the standings must be played again.", RESULTS_FILE)
            return None

    def arrivals(self) -> Path:
        """A folder on the league's own disk, for uploads that are still coming in."""
        folder = self.folder / ".arrivals"
        folder.mkdir(exist_ok=True)
        return folder

    def clear_arrivals(self) -> None:
        shutil.rmtree(self.arrivals(), ignore_errors=True)


def _changed_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def _differing(ours: TournamentSettings, other: TournamentSettings) -> str:
    """Those of our settings that the other lacks, as in `players = 5, purse = 10`."""
    changes = _changes(config.by_key(ours), config.by_key(other))
    return ", ".join(f"{key} = {was}" for key, (was, _) in changes.items())


def _changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """By key, what a setting was and what it is."""

    def spelt(value: object) -> str:
        return (
            _UNSET if value is None else str(value).lower() if type(value) is bool else str(value)
        )

    changed = [key for key in before if before[key] != now[key]]
    if "deals" in changed and all(each["deals"] == each["players"] for each in (before, now)):
        changed.remove("deals")
    return {key: (spelt(before[key]), spelt(now[key])) for key in changed}
