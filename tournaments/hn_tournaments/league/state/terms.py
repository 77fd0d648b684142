"""What a round is played under, and what a stored run says that it was."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hn_agents import ALL_BUILT_INS
from hn_agents.file_names import RESULTS_FILE
from hn_agents.loading.fingerprints import files_beside, fingerprint
from hn_agents.loading.sources import Source, find_sources
from hn_env import InputError
from hn_tournaments.entrants.copying import copy_submission
from hn_tournaments.league.config import FILE_NAME, LeagueSettings
from hn_tournaments.league.state import round_files
from hn_tournaments.settings import TournamentSettings

if TYPE_CHECKING:
    from hn_tournaments.storage.header import Header


@dataclass(frozen=True)
class Terms:
    """All that decides a round's result, but for its entries and its draws."""

    tournament: TournamentSettings
    baselines: Mapping[str, str]
    """By name on the leaderboard: a built-in's name, or a path from the league's folder."""
    seed: int | None = None
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    """Of the organiser's own baselines."""

    @classmethod
    def of(cls, settings: LeagueSettings, folder: Path) -> Self:
        baselines = settings.named_baselines
        own = {name: text for name, text in baselines.items() if text not in ALL_BUILT_INS}
        prints = {name: fingerprint(baseline_source(folder, text)) for name, text in own.items()}
        return cls(settings.tournament, baselines, settings.seed, prints)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "tournament": TournamentSettings.from_dict(values["tournament"])})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def arguments(self, folder: Path) -> list[str]:
        """The baselines, as a command names them."""
        return [t if t in ALL_BUILT_INS else str(folder / t) for t in self.baselines.values()]

    def frozen(self, folder: Path) -> Self:
        """With copies of the organiser's own baselines, which no later edit changes."""
        baselines = dict(self.baselines)
        for name, digest in self.fingerprints.items():
            source = baseline_source(folder, baselines[name])
            original = Path(source.location)
            copy = Path(round_files.EARLIER, "baselines", digest[:16], original.name)
            beside = files_beside(original) if source.kind == "file" else []
            for path in (original, *beside):
                copy_submission(path, folder / copy.parent / path.relative_to(original.parent))
            baselines[name] = copy.as_posix() + (f":{source.member}" if source.member else "")
        return replace(self, baselines=baselines)


def same_game(one: TournamentSettings, other: TournamentSettings) -> bool:
    """Whether figures under the two can be compared, and so belong to one round."""
    return (one.rules, one.format) == (other.rules, other.format)


def baseline_source(folder: Path, text: str) -> Source:
    if text in ALL_BUILT_INS:
        return Source("built-in", text)
    try:
        sources = find_sources(folder / Path(text).expanduser())
    except InputError as error:
        where = f"{folder / FILE_NAME} lists the baseline {text!r}, as a path from {folder}."
        raise InputError(f"{where} {error}") from None
    if len(sources) != 1:
        raise InputError(f"The baseline {text!r} holds {len(sources)} bots. List each by itself.")
    return sources[0]


def own_baselines(folder: Path, settings: LeagueSettings) -> list[Path]:
    """The files of the organiser's own baselines, which a sandbox must hide."""
    own = [text for text in settings.baselines if text not in ALL_BUILT_INS]
    return [Path(baseline_source(folder, text).location) for text in own]


def played_run(folder: Path) -> "Header | None":
    """What the results in this folder say of themselves. None if they are missing or damaged."""
    if not (folder / RESULTS_FILE).exists():
        return None
    from hn_tournaments.storage.sqlite import DamagedStoreError
    from hn_tournaments.storage.stored_run import load_header

    try:
        return load_header(folder)
    except DamagedStoreError:
        return None
