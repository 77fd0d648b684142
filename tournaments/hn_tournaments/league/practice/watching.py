"""Playing matches to be watched, under the league's limits and sandbox."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from hn_agents import ALL_BUILT_INS
from hn_env import InputError, Rules, Tables
from hn_env.errors import suggestion
from hn_env.play.seating import Seating
from hn_env.replay.match import Recorder, Replay
from hn_env.seeds import settle_seed, stream
from hn_env.support.text import told_apart
from hn_env.view import Ints
from hn_tournaments.analysis.study import Study
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.field import open_field
from hn_tournaments.execution.referee import Hire
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.faults import StoppedError
from hn_tournaments.league.entering.entries import Playing, Version, entry_of
from hn_tournaments.league.fields import snapshots
from hn_tournaments.league.people import participants
from hn_tournaments.league.practice.rivals import RivalKey, names_by_key
from hn_tournaments.league.practice.viewings import Viewing, WatchedMatch, conclude
from hn_tournaments.league.state.board import Board, current_board
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.league.state.rounds import Round
from hn_tournaments.league.state.terms import own_baselines
from hn_tournaments.settings import TournamentSettings

# A viewing plays so many matches, or fewer if they are long, and keeps the costliest.
PLAYED, KEPT, _MOST_LOTS = 60, 5, 2_000
# Each bot at its tables costs a process.
_MOST_OTHERS = 8


@dataclass(frozen=True)
class _RecordedBatch:
    """A match for each row of the `chart`, as its replay and each seat's expected wins."""

    chart: Ints
    seed: int
    names: Sequence[str]

    @property
    def members(self) -> list[int]:
        return list(np.unique(self.chart).tolist())

    def play(self, rules: Rules, hire: Hire) -> list[tuple[Replay, list[float]]]:
        tables = Tables(rules, self.seed, np.arange(len(self.chart)), track_wins=True)
        seating = Seating(tables, self.chart, hire)
        recorders = [
            Recorder(told_apart([self.names[number] for number in lineup]), table)
            for table, lineup in enumerate(self.chart.tolist())
        ]
        while not tables.over:
            seating.step()
            for recorder in recorders:
                recorder(tables)
        replays = [recorder.replay for recorder in recorders]
        return list(zip(replays, tables.expected_wins().tolist(), strict=True))


def _snapshots(
    league: League, workspace: Workspace, board: Board, round: Round, keys: Sequence[RivalKey]
) -> list[Snapshot]:
    """Of the versions that played in the round, under today's names, in the order of `keys`."""
    names, playing = names_by_key(board), []
    for author, number in round.field.values():
        if author in keys:
            entry = entry_of(league, author)
            playing.append(Playing(entry.author, Version(number), entry.source(league, number)))
    baselines = {key: round.baselines.get(key, key) for key in keys if isinstance(key, str)}
    workspace.private += own_baselines(league.folder, league.settings())
    taken = snapshots(league, workspace, playing, replace(round.terms, baselines=baselines))
    by_name = {each.name or each.source.location: each for each in taken}
    return [by_name[names.get(key, str(key))] for key in keys]


def _play(
    workspace: Workspace,
    entrants: Sequence[Snapshot],
    settings: TournamentSettings,
    chart: Ints,
    seed: int,
) -> list[tuple[Replay, list[float]]]:
    field = open_field(workspace, settings, stream(seed, "screening"), rest=entrants)
    screened = field.screen()
    batch = _RecordedBatch(chart, seed, [each.entrant.name for each in screened])
    (matches,) = Study(field, screened).play([batch], 1)
    return matches


def _others(
    league: League, board: Board, round: Round, taken: Sequence[RivalKey]
) -> list[RivalKey]:
    """The rest of the ranked entrants, but for those that are slow or have been withdrawn."""
    ranked = {row.name for row in board.result.leaderboard if row.rank}
    unfit = set(taken)
    for author, number in round.field.values():
        entry = entry_of(league, author)
        version = entry.version(number)
        if not version or version.slow or entry.author.withdrawn or entry.author.removed:
            unfit.add(author)
    return [key for key, name in names_by_key(board).items() if name in ranked and key not in unfit]


def _filled(first: Sequence[int], others: Sequence[int], players: int) -> list[int]:
    """A table of the `first`, and of the others as far as they go, or else of copies."""
    return list(islice(cycle([*first, *others]), players))


def play_viewing(league: League, workspace: Workspace, viewing: Viewing) -> None:
    board, seed = current_board(league), settle_seed(None)
    round, pair = board.round, [viewing.author, viewing.rival]
    if not round or not names_by_key(board).keys() >= set(pair):
        conclude(league, viewing, "failed", message="One of you has left the leaderboard.")
        return
    settings, rng = round.terms.tournament, np.random.default_rng(stream(seed, "tables"))
    players, lots = settings.rules.players, settings.rules.deals * settings.rules.lots
    field = [] if settings.format == "duels" else _others(league, board, round, pair)
    keys = [*pair, *(field[n] for n in rng.permutation(len(field))[:_MOST_OTHERS])]
    lineups = [
        [0] + [1] * (players - 1)
        if settings.format == "duels"
        else _filled([0, 1], (2 + rng.permutation(len(keys) - 2)).tolist(), players)
        for _ in range(min(max(_MOST_LOTS // lots, 1), PLAYED))
    ]
    chart = rng.permuted(lineups, axis=1)
    try:
        entrants = _snapshots(league, workspace, board, round, keys)
        played = _play(workspace, entrants, settings, chart, stream(seed, "draws"))
    except StoppedError:
        raise
    except InputError:
        # The reason may quote another's code.
        conclude(league, viewing, "failed", message="A bot at those tables could not play.")
        return
    matches = []
    for lineup, (replay, wins) in zip(chart.tolist(), played, strict=True):
        own, rival = lineup.index(0), lineup.index(1)
        figures = replay.margins if settings.rank_by == "margin" else wins
        seated = [keys[number] for number in lineup]
        cost = figures[rival] - figures[own]
        matches.append(WatchedMatch(replay.to_dict(), seated, own, rival, cost))
    conclude(
        *(league, viewing, "played"),
        version=dict(round.field.values())[viewing.author],
        rank_by=settings.rank_by,
        played=len(matches),
        matches=sorted(matches, key=lambda each: -each.cost)[:KEPT],
    )


def _key_of(league: League, board: Board, name: str) -> RivalKey:
    keys = {shown: key for key, shown in names_by_key(board).items()}
    if name in keys or name in ALL_BUILT_INS:
        return keys.get(name, name)
    if not (who := participants.look_up(league, name, participants.everyone(league))):
        raise InputError(f"This league has no entrant {name!r}. {suggestion(name, [*keys])}")
    if who.author not in board.names:
        raise InputError(f"{who.name} has no entry on the leaderboard.")
    return who.author


def watch(
    folder: PathText,
    names: participants.Names,
    *,
    seed: int | None = None,
    sandbox: bool = False,
) -> Replay:
    """Play one match that counts for nothing, as `hn league watch` does.

    The `names` are of participants, baselines or built-ins, and take the first seats in that order.
    Any other seats are drawn from the leaderboard.
    """
    league = League.open(folder)
    board, seed = current_board(league), settle_seed(seed)
    if not (round := board.round):
        raise InputError(f"{folder} has no leaderboard yet, so there is nobody to watch.")
    settings = round.terms.tournament
    named = [_key_of(league, board, name) for name in participants.as_names(names)]
    if not 0 < len(named) <= (players := settings.rules.players):
        raise InputError(f"Name from 1 to {players} entrants, since a table has {players} seats.")
    field = _others(league, board, round, named)
    drawn = np.random.default_rng(stream(seed, "tables")).permutation(len(field))
    seated = [*named, *(field[number] for number in drawn)][:players]
    keys = list(dict.fromkeys(seated))
    chart = np.array([_filled([keys.index(key) for key in seated], [], players)])
    execution = replace(league.settings().execution(1, sandbox), scheduler=None)
    with Workspace(execution) as workspace:
        entrants = _snapshots(league, workspace, board, round, keys)
        return _play(workspace, entrants, settings, chart, seed)[0][0]
