"""A stored run, read back: who entered, who is out, and the standings so far."""

import os
import shlex
from dataclasses import asdict, replace
from pathlib import Path

from hn_env import Rules
from hn_env.replay.match import Replay
from hn_tournaments.entrants.intake import Entrant
from hn_tournaments.results import Result
from hn_tournaments.settings import MAX_LOG, Limits, Settings
from hn_tournaments.stats import rows as standings
from hn_tournaments.stats.tally import Tally
from hn_tournaments.storage.sqlite import Store


class Record:
    """What a store holds. An epoch is the stretch of a run between two disqualifications."""

    def __init__(self, store: Store) -> None:
        self.store = store
        with store.transaction():
            self.facts = store.facts()
            self.settings = Settings.from_dict(self.facts["settings"])
            self.seed: int = self.facts["seed"]
            self.entrants = [Entrant.from_dict(each) for each in self.facts.get("entrants", [])]
            self.out = store.disqualified()
            self.tally = self.empty_tally()
            for played in store.units(self.epoch):
                self.tally.add(played)

    @property
    def epoch(self) -> int:
        return len(self.out)

    def empty_tally(self) -> Tally:
        return Tally(len(self.entrants), self.settings.rules, self.facts.get("duels", False))

    def standings(self) -> Result:
        """The leaderboard alone, which is cheap enough to show live."""
        settings, names = self.settings, [entrant.name for entrant in self.entrants]
        finished = self.facts.get("finished", False)
        return Result(
            settings.rules,
            self.seed if finished else None,
            self.tally.bids,
            standings.leaderboard(self.tally, names, self.out, settings.rank_by),
            settings.format,
            settings.rank_by,
            self.facts.get("schedule", "screening"),
            1.0 if finished else self.tally.units / max(self.facts.get("units", 1), 1),
            finished,
        )

    def result(self) -> Result:
        tally, names = self.tally, [entrant.name for entrant in self.entrants]
        faults = {names[n]: count.first for n, count in enumerate(tally.counts) if count.first}
        faults |= {names[number]: fault for number, (fault, _) in self.out.items()}
        with self.store.transaction():
            logs = {names[number]: _log_text(log) for number, log in self.store.logs().items()}
        brief = self.standings()
        playing = {row.name for row in brief.leaderboard if row.status == "ok"}
        sample = self.facts.get("sample")
        return replace(
            brief,
            command=self._command() if brief.finished else None,
            head_to_head=standings.head_to_head(tally, names),
            habits=[row for row in standings.habit_rows(tally, names) if row.name in playing],
            luck=standings.luck_rows(tally, names),
            first_faults=faults,
            logs=logs,
            sample=Replay.from_dict(sample) if sample else None,
        )

    def _command(self) -> str | None:
        if (arguments := self.facts.get("arguments")) is None:
            return None
        settings, usual = self.settings, Settings()
        rules = settings.rules
        # A path that starts with a dash would be read as an option.
        words = ["hn", "tournament", *(f"./{a}" if a.startswith("-") else a for a in arguments)]
        words += ["--no-baselines"] * (not settings.baselines)
        words += ["--players", str(rules.players)] * (rules.players != usual.rules.players)
        for flag, values, defaults in (
            ("--rule", rules.to_dict(), Rules(rules.players).to_dict()),
            ("--limit", asdict(settings.limits), asdict(Limits())),
        ):
            for name, value in values.items():
                words += [flag, f"{name}={value}"] * (value != defaults[name])
        for name in ("format", "rank_by"):
            value = getattr(settings, name)
            words += [f"--{name.replace('_', '-')}", value] * (value != getattr(usual, name))
        words += ["--sandbox"] * self.facts["sandbox"]
        return shlex.join([*words, "--matches", str(settings.matches), "--seed", str(self.seed)])


def _log_text(log: bytes) -> str:
    cut = f"\n[The log stops here, at {MAX_LOG // 1024} KB.]\n" if len(log) > MAX_LOG else ""
    return log[:MAX_LOG].decode(errors="replace") + cut


def load_result(folder: str | os.PathLike[str]) -> Result:
    """The result that a run stored in `folder`, or its standings so far."""
    store = Store.open(Path(folder))
    try:
        return Record(store).result()
    finally:
        store.close()
