"""Matches of one given line-up: their results, or every decision in them."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np

from hn_env import InputError, Rules, Tables
from hn_env.errors import whole_number
from hn_env.play.seating import Seating
from hn_env.rules import MAX_PLAYERS
from hn_env.seeds import settle_seed, stream
from hn_tournaments.analysis.data.columns import Columns, Part, write_parquet
from hn_tournaments.analysis.data.decisions import decisions_in
from hn_tournaments.analysis.study import Study
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.intake import as_list
from hn_tournaments.execution.field import open_field
from hn_tournaments.execution.referee import Hire
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.settings import Execution, Limits, TournamentSettings

DEFAULT_MATCHES = 1_000
# The decisions of one batch, which bound the memory that a file of any length takes.
BATCH_DECISIONS = 60_000
MAX_ROWS_IN_MEMORY = 12_000_000


@dataclass(frozen=True)
class _Matches:
    """The matches `numbers` of a seed. `members` are the entrants, by seat."""

    members: tuple[int, ...]
    numbers: range
    draws: int
    seats: tuple[int, ...] | None
    """Whose decisions to note. With None, there is a row for each seat's result instead."""
    history: bool

    @property
    def seed(self) -> int:
        return stream(self.draws, "batch", self.numbers.start)

    def play(self, rules: Rules, hire: Hire) -> Part:
        observed = {"history": self.history, "revising": rules.auction_format.aloud}
        tables = Tables(rules, self.draws, self.numbers, track_wins=True, **observed)
        seating = Seating(tables, np.tile(self.members, (tables.size, 1)), hire)
        if self.seats is None:
            table, seat = np.divmod(np.arange(tables.size * rules.players), rules.players)
            rows = {"table": table, "seat": seat, "first_dealer": tables.dealers[table]}
            while not tables.over:
                seating.step()
        else:
            rows = decisions_in(seating, self.seats)
        table, seat = rows.pop("table"), rows["seat"]
        outcomes = {
            "score": tables.scores() / rules.score_unit,
            "margin": tables.margins(),
            "raw_margin": tables.raw_margins(),
            "win_share": tables.expected_wins(),
            "raw_win_share": tables.wins(),
        }
        rows |= {name: outcome[table, seat] for name, outcome in outcomes.items()}
        return {"match": tables.blocks[table], **rows}


@dataclass(frozen=True)
class _Lineup:
    given: list[EntrantLike]
    settings: TournamentSettings
    seed: int
    execution: Execution

    @classmethod
    def of(
        cls,
        lineup: Iterable[EntrantLike],
        rules: Rules | None,
        matches: int,
        seed: int | None,
        limits: Limits | None,
        execution: Execution,
    ) -> "_Lineup":
        given = as_list(lineup)
        rules = rules or Rules(whole_number("The length of a line-up", len(given), 3, MAX_PLAYERS))
        settings = TournamentSettings(rules, matches=matches, limits=limits or Limits())
        if len(given) != settings.rules.players:
            raise InputError(
                f"The line-up has {len(given)} bots for {settings.rules.players} seats."
            )
        return cls(given, settings, settle_seed(seed), execution)

    def parts(
        self, seats: tuple[int, ...] | None = None, history: bool = False
    ) -> Generator[Part, None, None]:
        rules, matches = self.settings.rules, self.settings.matches
        # A bot in several seats is one entrant.
        firsts = [self.given.index(bot) for bot in self.given]
        distinct = sorted(set(firsts))
        with Workspace(self.execution) as workspace:
            leads = {f"Seat {seat}": self.given[seat] for seat in distinct}
            field = open_field(workspace, self.settings, self.seed, leads=leads)
            study = Study(field, field.screen())
            members = tuple(map(distinct.index, firsts))
            names = np.array([study.entrants[number].name for number in members], object)
            size = ceil(BATCH_DECISIONS / (rules.players * rules.deals * rules.lots))
            batches = (
                _Matches(members, range(matches)[first : first + size], self.seed, seats, history)
                for first in range(0, matches, size)
            )
            for part in study.play(batches, ceil(matches / size)):
                yield {"match": part["match"], "name": names[part["seat"]], **part}
            study.finish()

    def columns(self, parts: Iterable[Part], rows_a_match: int, advice: str) -> Columns:
        if (rows := rows_a_match * self.settings.matches) > MAX_ROWS_IN_MEMORY:
            raise InputError(
                f"That is {rows:,} rows, and at most {MAX_ROWS_IN_MEMORY:,} are held in memory. "
                + advice
            )
        return Columns(list(parts), self.settings.rules, self.seed)


def _most_rows_a_lot(rules: Rules, seats: int) -> int:
    """An open outcry asks all who are still in, from the whole table down to the last two."""
    still_in = range(2, rules.players + 1) if rules.auction_format.aloud else [rules.players]
    return sum(min(seats, count) for count in still_in)


def play_lineup(
    lineup: Iterable[EntrantLike],
    *,
    rules: Rules | None = None,
    matches: int = DEFAULT_MATCHES,
    seed: int | None = None,
    limits: Limits | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    scheduler: str | None = None,
) -> Columns:
    """Play exactly these bots in these seats. The result has a row for each seat of each match.

    The columns are `match`, `name`, `seat`, `first_dealer`, `score`, `margin`, `raw_margin`,
    `win_share` and `raw_win_share`. The rules default to those for a table of this size.
    """
    execution = Execution(workers, sandbox, in_process, scheduler)
    table = _Lineup.of(lineup, rules, matches, seed, limits, execution)
    return table.columns(table.parts(), len(table.given), "Play them in several calls.")


def collect(
    lineup: Iterable[EntrantLike],
    *,
    out: str | os.PathLike[str] | None = None,
    seats: Iterable[int] | None = None,
    history: bool = False,
    rules: Rules | None = None,
    matches: int = DEFAULT_MATCHES,
    seed: int | None = None,
    limits: Limits | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    scheduler: str | None = None,
) -> Columns | Path:
    """Every decision of the matches that `play_lineup` plays, or of some `seats` in them.

    A row holds the view, the observation, the limit, the price, the buyer and the match's outcome,
    as docs/reference/results.md lists them. In an open outcry each revision has a row too.

    `history` adds the notes on the rivals to the observation. With `out`, the rows go to that
    Parquet file as they are played, and its path is returned.
    """
    execution = Execution(workers, sandbox, in_process, scheduler)
    table = _Lineup.of(lineup, rules, matches, seed, limits, execution)
    rules, last = table.settings.rules, len(table.given) - 1
    wanted = range(last + 1) if seats is None else seats
    if not (chosen := sorted({whole_number("A seat", seat, 0, last) for seat in wanted})):
        raise InputError("seats is empty, so there is no decision to collect.")
    with closing(table.parts(tuple(chosen), history)) as parts:
        if out is not None:
            return write_parquet(Path(out).expanduser(), parts, rules, table.seed)
        rows_a_match = _most_rows_a_lot(rules, len(chosen)) * rules.deals * rules.lots
        return table.columns(parts, rows_a_match, "Give out= a Parquet file to stream them to.")
