"""From a league's entries and baselines to the entrants of a run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hn_agents import ALL_BUILT_INS
from hn_env import InputError
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.league.entering.entries import Playing
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.rounds import PlayedVersion
from hn_tournaments.league.state.terms import Terms, baseline_source


def field_of(playing: Iterable[Playing]) -> dict[str, PlayedVersion]:
    return {
        each.author.entrant: PlayedVersion(each.author.id, each.version.number) for each in playing
    }


def snapshots(
    league: League, workspace: Workspace, playing: Sequence[Playing], terms: Terms
) -> list[Snapshot]:
    workspace.private.append(league.folder)
    intake, names = workspace.intake, {each.author.entrant for each in playing}
    # Incremental standings know an entry by its folder, so that a new name keeps its matches.
    entrants = [
        replace(intake.snapshot(each.source, each.author.entrant), key=each.author.folder)
        for each in playing
    ]
    for name, text in terms.baselines.items():
        if name in names:
            raise InputError(
                f"The baseline {text} would play as {name!r}, which is a participant's name. "
                "Rename its file, or give the participant an alias."
            )
        source = baseline_source(league.folder, text)
        if text in ALL_BUILT_INS:
            entrants.append(intake.snapshot(source))
        else:
            own = intake.snapshot(source, name)
            entrants.append(replace(own, key=f"baseline/{name}", baseline=True))
    return entrants
