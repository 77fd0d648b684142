"""A stored run, read back: who entered, who is out, and the standings so far."""

import os
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from hn_agents.loading.sources import Source
from hn_env import InputError
from hn_env.replay.match import Replay
from hn_env.support.shell import quoted
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.results import Final, Placing, Result
from hn_tournaments.schedule.blocks import Blocks
from hn_tournaments.settings import MAX_LOG, TournamentSettings
from hn_tournaments.stats import places, rows
from hn_tournaments.stats.families import family_rows
from hn_tournaments.stats.flags import find_flags
from hn_tournaments.stats.intervals import ALPHA
from hn_tournaments.stats.ranking import Ranking
from hn_tournaments.stats.tally import Tally
from hn_tournaments.storage.command import repeat_command
from hn_tournaments.storage.sqlite import Facts, Store

# Each fact, as it is before the run gets that far, or in a run that has no use for it.
_ABSENT: Facts = {
    "sandbox": False,
    "in_process": False,
    "arguments": None,
    "command": None,
    "entries": (),
    "entrants": (),
    "screened_out": 0,
    "same_play": (),
    "schedule": "screening",
    "duels": False,
    "units": 0,
    "sample": None,
    "finished": False,
    "final": None,
    "looks": (),
    "parts": None,
}
# Of an entrant's path, enough to find it by.
_FOLDERS_SHOWN = 5


class StoredRun:
    """What a store holds. An epoch is the stretch of a run between two disqualifications."""

    def __init__(self, store: Store) -> None:
        self.store = store
        with store.reading():
            self.facts = _ABSENT | store.facts()
            self.settings = TournamentSettings.from_dict(self.facts["settings"])
            # Standings in parts keep none of their seeds.
            self.seed: int = 0 if self.facts["parts"] else self.facts["seed"]
            self.entries: list[tuple[Source, str | None]] = [
                (Source(**each["source"]), each.get("name")) for each in self.facts["entries"]
            ]
            self.entrants = [Entrant.from_dict(each) for each in self.facts["entrants"]]
            self.out = store.disqualified()
            self.tally = self.empty_tally()
            for played in store.units(self.epoch):
                self.tally.add(played)
            ends = self.facts["looks"] or [self.facts["units"]]
            anyone_left = len(self.entrants) > len(self.out)
            if self.facts["finished"] and anyone_left and self.tally.units not in ends:
                raise ValueError("some of its matches are missing")

    @property
    def epoch(self) -> int:
        return len(self.out)

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @property
    def _alpha(self) -> float:
        """A run that may stop at any of several looks shares its chance of error among them."""
        return ALPHA / max(len(self.facts["looks"]), 1)

    def empty_tally(self) -> Tally:
        return Tally(len(self.entrants), self.settings.rules, self.facts["duels"])

    def blocks(self) -> Generator[Blocks, None, None]:
        """Those that count in the standings, a unit at a time."""
        with self.store.reading():
            yield from (played.blocks for played in self.store.units(self.epoch))

    def _ranking(self) -> Ranking:
        return Ranking(self.tally, rows.RANKED_BY[self.settings.rank_by], self._alpha)

    def _placings(self, ranking: Ranking) -> list[Placing]:
        contenders = [e.name for e in self.entrants if e.snapshot.source.kind != "built-in"]
        if terms := self.facts["final"]:
            contenders = self.names if terms["contenders"] is None else terms["contenders"]
        return places.placings(ranking, self.names, set(contenders))

    def _final(self, ranking: Ranking) -> Final:
        terms = self.facts["final"]
        tied = places.ties(self._placings(ranking), terms["places"])
        # Between looks the field is not balanced, and the error rate has no share to spend.
        settled = self.tally.units in self.facts["looks"] and not tied
        return Final(terms["places"], terms["budget"], len(self.facts["looks"]), settled, tied)

    def may_stop(self) -> bool:
        """Whether a final has settled its places."""
        return self.tally.units in self.facts["looks"] and self._final(self._ranking()).settled

    def standings(self) -> Result:
        """The leaderboard alone, which is cheap enough to show live."""
        settings, finished, parts = self.settings, self.facts["finished"], self.facts["parts"]
        return Result(
            settings.rules,
            self.seed if finished and not parts else None,
            self.tally.bids,
            rows.leaderboard(self.tally, self.names, self.out, settings.rank_by, self._alpha),
            settings.format,
            settings.rank_by,
            self.facts["schedule"],
            1.0 if finished else self.tally.units / max(self.facts["units"], 1),
            finished,
            kept_share=parts["kept_share"] if parts else None,
        )

    def result(self) -> Result:
        with self.store.reading():
            return self._result()

    def _result(self) -> Result:
        tally, names, facts, settings = self.tally, self.names, self.facts, self.settings
        faults = {names[n]: count.first for n, count in enumerate(tally.counts) if count.first}
        faults |= {names[number]: fault for number, (fault, _) in self.out.items()}
        brief, ranking = self.standings(), self._ranking()
        playing = {row.name for row in brief.leaderboard if row.status == "ok"}
        built_ins = [n for n, e in enumerate(self.entrants) if e.snapshot.source.kind == "built-in"]
        families = [entrant.family for entrant in self.entrants]
        measure = rows.RANKED_BY[settings.rank_by]
        with closing(self.blocks()) as blocks:
            flags = find_flags(names, blocks, facts["same_play"], settings)
        return replace(
            brief,
            command=repeat_command(facts, settings) if brief.finished else None,
            head_to_head=rows.head_to_head(tally, names, self._alpha),
            habits=[row for row in rows.habit_rows(tally, names) if row.name in playing],
            luck=rows.luck_rows(tally, names),
            first_faults=faults,
            logs={names[number]: _log_text(log) for number, log in self.store.logs().items()},
            sample=Replay.from_dict(facts["sample"]) if facts["sample"] else None,
            sources=self._sources(),
            beats=ranking.beaten(names, built_ins),
            matches_to_settle=ranking.matches_to_settle(),
            families=family_rows(tally, names, families, measure, self._alpha),
            final=self._final(ranking) if facts["final"] else None,
            flags=flags,
            placings=self._placings(ranking),
        )

    def _sources(self) -> dict[str, str]:
        trails = {
            entrant.name: entrant.snapshot.source.trail
            for entrant in self.entrants
            if entrant.snapshot.source.kind in ("file", "folder", "policy")
        }
        levels = zip(*(trail[:-1] for trail in trails.values()), strict=False)
        shared = sum(1 for _ in takewhile(lambda folders: len(set(folders)) == 1, levels))
        return {name: "/".join(trail[shared:][-_FOLDERS_SHOWN:]) for name, trail in trails.items()}


def _log_text(log: bytes) -> str:
    cut = f"\n[The log stops here, at {MAX_LOG // 1024} KB.]\n" if len(log) > MAX_LOG else ""
    return log[:MAX_LOG].decode(errors="replace") + cut


def load_result(folder: str | os.PathLike[str]) -> Result:
    """The result that a run stored in `folder`, or its standings so far."""
    # One transaction, so that a run that is going on is seen at one moment.
    with closing(Store.open(Path(folder).expanduser())) as store, store.reading():
        record = StoredRun(store)
        if "evolution" not in record.facts:
            return record.result()
    raise InputError(
        f"{folder} holds an evolution, which has no leaderboard. To rebuild its page, run: "
        f"hn evolve --out {quoted(folder)} --resume"
    )
