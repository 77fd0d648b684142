"""`tournament.toml`: a league's rules, limits, baselines, deadline and points."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

import tomli_w

from hn_agents import ALL_BUILT_INS, BUILT_INS
from hn_agents.file_names import COMPETITION_FILE
from hn_agents.loading.confinement import LEAGUE_SETTINGS
from hn_env import InputError, Rules
from hn_env.errors import check_choice, suggestion
from hn_env.seeds import settle_seed
from hn_env.support.files import read_toml, write_whole
from hn_tournaments.league.baselines import baseline_name, read_baselines, read_forbidden
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.sections import Points, UploadLimits
from hn_tournaments.settings import Execution, Limits, TournamentSettings, given

FILE_NAME = COMPETITION_FILE
FORMAT = LEAGUE_SETTINGS

Late = Literal["mark", "refuse"]
Audience = Literal["public", "signed-in"]


def _names(cls: Any) -> tuple[str, ...]:
    return tuple(each.name for each in fields(cls))


_SECTIONS = {
    "rules": ("preset", *_names(Rules)),
    "limits": _names(Limits),
    "entries": ("forbid",),
    "uploads": _names(UploadLimits),
    "grades": _names(Points),
}
_KEYS = (
    *("version", "title", "matches", "format", "rank_by", "baselines", "sandbox", "seed"),
    *("incremental", "deadline", "late", "board", "workers", "scheduler", *_SECTIONS),
)
_HEADER = """\
# This competition's settings. After a change, `hn submit --to FOLDER` plays it again.
# baselines is true, false, or a list of built-ins and of paths from this folder.
# Add a seed to repeat the same draws each time.

"""
_FOOTER = """
# For `hn league grades`. An entry earns the most of all the thresholds that it meets.
# [grades]
# entered = 50
# beats = { half = 70, pacer = 85 }
# rank = { 3 = 100 }
# late_penalty = 10
"""


@dataclass(frozen=True)
class LeagueSettings:
    tournament: TournamentSettings
    baselines: tuple[str, ...]
    """Names of built-ins, and paths of the organiser's own bots from the league's folder."""
    sandbox: bool = False
    seed: int | None = None
    incremental: bool = False
    deadline: Deadline | None = None
    late: Late = "mark"
    title: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    uploads: UploadLimits = field(default_factory=UploadLimits)
    points: Points = field(default_factory=Points)
    board: Audience = "public"
    forbid: tuple[str, ...] = ()
    """The built-ins that no entry may use, or be trained from."""

    def __post_init__(self) -> None:
        for name in ("sandbox", "incremental"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {value!r}.")
        for name in ("title", "scheduler"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be text in quotes, not {value!r}.")
        check_choice("late", self.late, get_args(Late))
        check_choice("board", self.board, get_args(Audience))
        self.execution()
        known = [*ALL_BUILT_INS, *self.named_baselines]
        for name in self.points.beats:
            if name not in known:
                raise InputError(f"There is no baseline {name!r}. {suggestion(name, known)}")

    @property
    def named_baselines(self) -> dict[str, str]:
        """By their names on the leaderboard."""
        return {baseline_name(text): text for text in self.baselines}

    @classmethod
    def of(cls, tournament: TournamentSettings, **others: Any) -> Self:
        return cls(tournament, read_baselines(tournament.baselines), **others)

    def with_baselines(self, value: object) -> Self:
        """`value` is as in the file: true, false or a list."""
        baselines = read_baselines(value)
        tournament = replace(self.tournament, baselines=set(baselines) == set(BUILT_INS))
        return replace(self, tournament=tournament, baselines=baselines)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.from_dict(read_toml(path, FORMAT), path)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any], path: Path) -> Self:
        try:
            return cls._from_dict(dict(values))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def _from_dict(cls, values: dict[str, Any]) -> Self:
        _check_keys(values, None)
        tables = {section: values.pop(section, {}) for section in _SECTIONS}
        for section, table in tables.items():
            if not isinstance(table, dict):
                raise InputError(f"{section} must be a section, under the heading [{section}].")
            _check_keys(table, section)
        baselines, rules = read_baselines(values.pop("baselines", True)), dict(tables["rules"])
        tournament = TournamentSettings(
            Rules.preset(rules.pop("preset", "classic"), **rules),
            baselines=set(baselines) == set(BUILT_INS),
            limits=Limits(**tables["limits"]),
            **{key: values.pop(key) for key in ("matches", "format", "rank_by") if key in values},
        )
        if "seed" in values:
            values["seed"] = settle_seed(values["seed"])
        if "deadline" in values:
            values["deadline"] = Deadline.parse(values["deadline"])
        uploads, points = UploadLimits(**tables["uploads"]), Points(**tables["grades"])
        points = replace(points, beats={baseline_name(k): v for k, v in points.beats.items()})
        forbid = read_forbidden(tables["entries"].get("forbid", []))
        return cls(tournament, baselines, **values, uploads=uploads, points=points, forbid=forbid)

    def save(self, path: Path) -> None:
        """For a new league. An existing file is the organiser's, and is only ever edited."""
        values = asdict(self.tournament)
        if values["rules"]["deals"] == values["rules"]["players"]:
            # Left out, so that it follows the number of players if that is edited.
            del values["rules"]["deals"]
        if self.baselines and not self.tournament.baselines:
            values["baselines"] = list(self.baselines)
        chosen = given(
            board=None if self.board == "public" else self.board,
            entries={"forbid": list(self.forbid)} if self.forbid else None,
            title=self.title,
            seed=self.seed,
            incremental=self.incremental or None,
            deadline=self.deadline and str(self.deadline),
            late=self.late if self.deadline or self.late != "mark" else None,
            workers=self.workers,
            scheduler=self.scheduler,
        )
        document = {"version": FORMAT.version, **values, "sandbox": self.sandbox, **chosen}
        write_whole(path, _HEADER + tomli_w.dumps(document) + _FOOTER)

    def execution(
        self, workers: int | None = None, sandbox: bool = False, scheduler: str | None = None
    ) -> Execution:
        """A command may choose where the league plays, but can't take its sandbox away."""
        workers = self.workers if workers is None else workers
        return Execution(workers, sandbox or self.sandbox, scheduler=scheduler or self.scheduler)

    def terms(self) -> dict[str, Any]:
        """By key, the settings that decide how the standings are played."""
        return {
            **by_key(self.tournament),
            "baselines": ", ".join(self.baselines) or False,
            "sandbox": self.sandbox,
            "seed": self.seed,
        }

    def all_terms(self) -> dict[str, Any]:
        """Also those on handing in and grading. One that is switched off is None."""
        return {
            **self.terms(),
            "incremental": self.incremental or None,
            "deadline": self.deadline and str(self.deadline),
            "late": self.late,
            "board": None if self.board == "public" else self.board,
            "forbid": ", ".join(self.forbid) or None,
            **asdict(self.uploads),
            **{key: value or None for key, value in asdict(self.points).items()},
        }


def by_key(settings: TournamentSettings) -> dict[str, Any]:
    """With the rules and the limits among the rest."""
    values = asdict(settings)
    return {**values.pop("rules"), **values.pop("limits"), **values}


def _check_keys(table: dict[str, Any], section: str | None) -> None:
    places = dict.fromkeys(_KEYS, "at the top, before any [section]")
    places |= {key: f"under [{name}]" for name, keys in _SECTIONS.items() for key in keys}
    here = _SECTIONS[section] if section else _KEYS
    for key in table:
        if key in places and key not in here:
            raise InputError(f"{key} belongs {places[key]}.")
        if key not in here:
            raise InputError(
                f"Unknown key {key!r}. {suggestion(key, [*here, *places.keys() - here])}"
            )
