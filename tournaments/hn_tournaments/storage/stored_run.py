"""A stored run, read back: who entered, who is out, and the standings so far."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from hn_env import InputError
from hn_env.replay.match import Replay
from hn_env.support.shell import quoted
from hn_env.view import Ints
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.faults import Fault
from hn_tournaments.old_releases import with_its_cut_marked
from hn_tournaments.results import Final, Placing, Result
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.settings import TournamentSettings
from hn_tournaments.stats import places, rows
from hn_tournaments.stats.families import family_rows
from hn_tournaments.stats.flags import find_flags, near_copy_flag
from hn_tournaments.stats.ranking import Ranking
from hn_tournaments.stats.stopping import StoppingRule, open_thresholds
from hn_tournaments.stats.tally import Tally
from hn_tournaments.storage.command import repeat_command
from hn_tournaments.storage.header import FinalTerms, Header
from hn_tournaments.storage.sqlite import Store

# Of an entrant's path, enough to find it by.
_FOLDERS_SHOWN = 5


class StoredRun:
    """What a store holds. An epoch is the stretch of a run between two disqualifications."""

    def __init__(self, store: Store) -> None:
        self.store = store
        with store.reading():
            self.header = header = Header.from_dict(store.facts())
            self.out = store.disqualified()
            self.tally = self.empty_tally()
            for played in store.units(self.epoch):
                self.tally.add(played)
            ends = header.looks or [header.units]
            if header.finished and len(self.alive()) and self.tally.units not in ends:
                raise ValueError("some of its matches are missing")

    @property
    def settings(self) -> TournamentSettings:
        return self.header.settings

    @property
    def seed(self) -> int:
        return self.header.seed or 0

    @property
    def entrants(self) -> Sequence[Entrant]:
        return self.header.entrants

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @property
    def epoch(self) -> int:
        return len(self.out)

    @property
    def stopping(self) -> StoppingRule:
        return StoppingRule(self.header.looks, rows.RANKED_BY[self.settings.rank_by])

    def alive(self, epoch: int | None = None) -> Ints:
        """The entrants who are in, now or in an earlier epoch."""
        return np.setdiff1d(np.arange(len(self.entrants)), list(self.out)[:epoch])

    def update(self, **changes: Any) -> None:
        """Change these fields of the header."""
        with self.store.transaction():
            self.store.set_facts(changes)
        self.header = replace(self.header, **changes)

    def disqualify(self, entrant: int, fault: Fault, faults: int) -> None:
        with self.store.transaction():
            self.store.disqualify(entrant, fault, faults)
        self.out[entrant] = fault, faults

    def empty_tally(self) -> Tally:
        return Tally(len(self.entrants), self.settings.rules, self.header.duels)

    def blocks(self) -> Generator[Blocks, None, None]:
        """Those that count in the standings, a unit at a time."""
        with self.store.reading():
            yield from (played.blocks for played in self.store.units(self.epoch))

    def _placings(self, ranking: Ranking) -> list[Placing]:
        contenders: Sequence[str] = [e.name for e in self.entrants if not e.snapshot.is_baseline]
        if terms := self.header.final:
            contenders = self.names if terms.contenders is None else terms.contenders
        return places.placings(ranking, self.names, set(contenders))

    def _final(self, terms: FinalTerms, ranking: Ranking) -> Final:
        placed, looks = self._placings(ranking), self.header.looks
        tied = places.ties(placed, terms.places)
        undecided = open_thresholds(ranking, self.names, placed, terms.ranks, terms.beats)
        # Between looks the field is not balanced, and the error rate has no share to spend.
        settled = self.tally.units in looks and not tied
        return Final(terms.places, terms.budget, len(looks), settled, tied, undecided)

    def decides_the_final(self, ranking: Ranking) -> bool:
        final = self.header.final and self._final(self.header.final, ranking)
        return bool(final and final.settled and not final.undecided)

    def _as_shown(self, entrant: int, fault: Fault) -> Fault:
        """Participants see the report, so it quotes no code of an organiser's own baseline."""
        if not self.entrants[entrant].snapshot.baseline:
            return fault
        return Fault("it failed as a baseline. Run hn check on it to see how", kind=fault.kind)

    def standings(self) -> Result:
        """The leaderboard alone, which is cheap enough to show live."""
        header, settings, alpha = self.header, self.settings, self.stopping.alpha
        out = {n: (self._as_shown(n, fault), count) for n, (fault, count) in self.out.items()}
        return Result(
            settings.rules,
            header.seed if header.finished else None,
            self.tally.bids,
            rows.leaderboard(self.tally, self.names, out, settings.rank_by, alpha),
            settings.format,
            settings.rank_by,
            header.schedule,
            1.0 if header.finished else self.tally.units / max(header.units, 1),
            header.finished,
            kept_share=header.incremental.kept_share if header.incremental else None,
        )

    def result(self) -> Result:
        with self.store.reading():
            return self._result()

    def _result(self) -> Result:
        tally, names, header, stopping = self.tally, self.names, self.header, self.stopping
        brief, ranking = self.standings(), stopping.ranking(tally)
        # One that was withdrawn in mid-run has no row, and nothing else of it is shown either.
        shown = {row.name for row in brief.leaderboard}
        playing = {row.name for row in brief.leaderboard if row.status == "ok"}
        firsts = {n: count.first for n, count in enumerate(tally.counts) if count.first}
        firsts |= {n: fault for n, (fault, _) in self.out.items()}
        faults = {names[n]: self._as_shown(n, fault) for n, fault in firsts.items()}
        own = {entrant.name for entrant in self.entrants if entrant.snapshot.baseline}
        logs = {
            names[n]: with_its_cut_marked(log).decode(errors="replace")
            for n, log in self.store.logs().items()
        }
        baselines = [n for n, entrant in enumerate(self.entrants) if entrant.snapshot.is_baseline]
        families = [entrant.family for entrant in self.entrants]
        with closing(self.blocks()) as blocks:
            flags = find_flags(names, blocks, header.same_play, self.settings)
        flags += [near_copy_flag(names, **each) for each in header.near_copies]
        return replace(
            brief,
            command=repeat_command(header) if brief.finished and len(shown) == len(names) else None,
            head_to_head=rows.head_to_head(tally, names, stopping.alpha),
            habits=[row for row in rows.habit_rows(tally, names) if row.name in playing],
            luck=rows.luck_rows(tally, names),
            first_faults={name: fault for name, fault in faults.items() if name in shown},
            logs={name: log for name, log in logs.items() if name in shown - own},
            sample=Replay.from_dict(header.sample) if header.sample else None,
            sources={name: source for name, source in self._sources().items() if name in shown},
            beats=ranking.beaten(names, baselines),
            matches_to_settle=ranking.matches_to_settle(),
            families=family_rows(tally, names, families, stopping.measure, stopping.alpha),
            final=self._final(header.final, ranking) if header.final else None,
            flags=[flag for flag in flags if shown.issuperset(flag.entrants)],
            placings=self._placings(ranking),
        )

    def _sources(self) -> dict[str, str]:
        trails = {
            entrant.name: entrant.snapshot.source.trail
            for entrant in self.entrants
            if entrant.snapshot.source.is_on_disk
            # Or the path would give away an alias, or where the organiser keeps a baseline.
            if entrant.snapshot.key in (None, entrant.name)
        }
        levels = zip(*(trail[:-1] for trail in trails.values()), strict=False)
        shared = sum(1 for _ in takewhile(lambda folders: len(set(folders)) == 1, levels))
        return {name: "/".join(trail[shared:][-_FOLDERS_SHOWN:]) for name, trail in trails.items()}


def load_header(folder: Path) -> Header:
    """What the run in `folder` is, without reading its matches."""
    with closing(Store.open(folder)) as store, store.reading():
        return Header.from_dict(store.facts())


def load_result(folder: str | os.PathLike[str]) -> Result:
    """The result that a run stored in `folder`, or its standings so far."""
    # One transaction, so that a run that is going on is seen at one moment.
    with closing(Store.open(Path(folder).expanduser())) as store, store.reading():
        run = StoredRun(store)
        if run.header.kind != "evolution":
            return run.result()
    raise InputError(
        f"{folder} holds an evolution, which has no leaderboard. To rebuild its page, run: "
        f"hn evolve --out {quoted(folder)} --resume"
    )
