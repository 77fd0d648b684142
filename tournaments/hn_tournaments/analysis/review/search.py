"""Choosing tips one after another, and measuring them on fresh draws."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from hn_env import InputError, Rules
from hn_env.seeds import settle_seed
from hn_env.support.notebook import with_progress_bar
from hn_env.view import Floats
from hn_tournaments.analysis.review.reviewed_bot import ReviewedBot
from hn_tournaments.analysis.review.tips import CHANGES, SITUATIONS, Advice, follow
from hn_tournaments.analysis.review.trials import HERO, Trials
from hn_tournaments.analysis.study import Study
from hn_tournaments.entrants.finding import EntrantLike
from hn_tournaments.entrants.snapshots import Snapshot
from hn_tournaments.execution.field import by_name, open_field, rivals
from hn_tournaments.execution.screening import Screening
from hn_tournaments.execution.workspace import Workspace
from hn_tournaments.report import notebook, wording
from hn_tournaments.results import Interval
from hn_tournaments.schedule.designs import MIN_BLOCKS
from hn_tournaments.settings import DEFAULT_MATCHES, Execution, Limits, RankBy, TournamentSettings
from hn_tournaments.stats.feeding import fair_share
from hn_tournaments.stats.intervals import half_width

MAX_TIPS = 4
# The heats that choose one tip: the most changes in each, and on what part of `matches`.
HEATS = ((len(SITUATIONS) * len(CHANGES), 1 / 55), (30, 1 / 14), (8, 1 / 4), (2, 3 / 4))
# Of the first tip's first heat, so many run again for the later tips.
RETRIED = 90
# A change drops out when its interval at this level lies behind the leader.
DROP_ALPHA = 0.02
# The winner must gain surely in its last heat, and enough to be worth a line of code: this part of
# what a fair share of the lots is worth, or of an even share of the wins.
SURE_ALPHA = 0.01
LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Tip:
    """One change, and what it gains on top of the tips before it, with a 95% interval."""

    situation: str
    change: str
    gain: float
    gain_ci: Interval


@dataclass(frozen=True)
class Review:
    """The tips for one bot, in order. Their gains add up to `gain`, in margin or in win share."""

    name: str
    tips: list[Tip]
    gain: float
    gain_ci: Interval
    before: float
    """The bot's margin, or win share, as it is."""
    before_ci: Interval
    rank_by: str
    field: list[str]
    rules: Rules
    matches: int
    """How many fresh matches each figure comes from."""
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """The document that `hn review --json` prints."""
        return asdict(self)

    def _repr_html_(self) -> str:
        return notebook.show("review", self)

    def _amount(self, gain: float, interval: Interval) -> str:
        scale, unit = 1, f"{wording.unit(self.rules)} a match"
        if self.rank_by == "wins":
            scale, unit = 100, "points of win share"
        half = scale * wording.half(interval)
        digits = 2 if half >= 0.005 else 3
        return f"{wording.signed(scale * gain, digits)} ± {half:.{digits}f} {unit}"

    def sentences(self) -> list[str]:
        """One for each tip, and then one that sums them up."""
        if not self.tips:
            measure = wording.MEASURE_NAMES[self.rank_by]
            return [f"Nothing to gain: no change that was tried clearly raises the {measure}."]
        lines = [
            f"{tip.situation.capitalize()}, {tip.change}: {self._amount(tip.gain, tip.gain_ci)}."
            for tip in self.tips
        ]
        return [*lines, f"In all: {self._amount(self.gain, self.gain_ci)}."]


def review(
    entrant: EntrantLike | Snapshot,
    *,
    field: Iterable[EntrantLike] | EntrantLike = (),
    rank_by: RankBy = "margin",
    out: str | os.PathLike[str] | None = None,
    rules: Rules | None = None,
    matches: int = DEFAULT_MATCHES,
    seed: int | None = None,
    limits: Limits | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    in_process: bool = False,
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Review:
    """Find what `entrant` should change, among `field` or else the built-ins, as `hn review` does.

    The gains are measured on `matches` fresh matches, and the search grows with that number. `out`
    gets the bot with the tips applied: a .py file that loads the original from where it is, or a
    folder that holds a copy of it. `progress` is told the share of the work that is done.
    """
    settings = TournamentSettings(
        rules or Rules(), matches=matches, rank_by=rank_by, limits=limits or Limits()
    )
    seed = settle_seed(seed)
    with (
        with_progress_bar("Trying changes", lambda share: share, progress) as progress,
        Workspace(Execution(workers, sandbox, in_process, scheduler)) as workspace,
    ):
        leads, rest = {"The bot under review": entrant}, rivals(workspace, field)
        opened = open_field(workspace, settings, seed, leads=leads, rest=rest)
        hero, *others = opened.screen(apart=True)
        study = Study(opened, [hero, *_able(others)])
        file = (
            None if out is None else ReviewedBot(Path(out), study.entrants[HERO], workspace.scratch)
        )
        result = _Search(study, settings, seed, progress).review()
        study.finish()
        if file:
            file.write([(tip.situation, tip.change) for tip in result.tips], result.sentences())
        return result


def _able(field: Sequence[Screening]) -> list[Screening]:
    for each in field:
        if each.verdict:
            logging.getLogger(__name__).warning(
                "%s is left out of the field: %s", each.entrant.name, each.verdict.summary
            )
    if not (able := [each for each in field if not each.verdict]):
        raise InputError("No bot of the field can play.")
    return by_name(able)


def _estimate(blocks: Floats, alpha: float = 0.05) -> tuple[float, Interval]:
    mean, error = blocks.mean().item(), blocks.std(ddof=1) / np.sqrt(len(blocks))
    half = float(half_width(error, np.array(len(blocks) - 1), alpha))
    return mean, (mean - half, mean + half)


def _contenders(gains: Floats) -> list[int]:
    """The rows that are not clearly behind the best one, best first."""
    order = (-gains.sum(axis=1)).argsort(kind="stable").tolist()
    return [row for row in order if _estimate(gains[order[0]] - gains[row], DROP_ALPHA)[1][0] <= 0]


class _Search:
    def __init__(
        self,
        study: Study,
        settings: TournamentSettings,
        seed: int,
        progress: Callable[[float], None] | None,
    ) -> None:
        self._study, self._settings, self._seed = study, settings, seed
        self._trials = Trials(study, settings.rank_by, seed)
        self._blocks = max(MIN_BLOCKS, ceil(settings.matches / settings.rules.players))
        self._heats = [(most, max(4, ceil(part * self._blocks))) for most, part in HEATS]
        self._hopeless: set[Advice] = set()
        self._progress, self._played = progress, 0
        self._for_a_tip = sum((most + 1) * blocks for most, blocks in self._heats)
        self._at_most = MAX_TIPS * self._for_a_tip + (MAX_TIPS + 1) * self._blocks

    def _tick(self, blocks: int) -> None:
        self._played += blocks
        if self._progress:
            self._progress(self._played / self._at_most)

    def review(self) -> Review:
        advice: list[Advice] = []
        while len(advice) < MAX_TIPS and (best := self._next(advice)):
            advice.append(best)
            self._played = len(advice) * self._for_a_tip
        self._played = self._at_most - (len(advice) + 1) * self._blocks
        # The best of many tries flatters itself, so nothing that is shown has chosen anything.
        versions = [advice[:count] for count in range(len(advice) + 1)]
        results = self._trials.results(versions, self._blocks, self._tick)
        gains = np.diff(results, axis=0)
        name, *field = (entrant.name for entrant in self._study.entrants)
        rules = self._settings.rules
        return Review(
            name,
            [Tip(*words, *_estimate(gain)) for words, gain in zip(advice, gains, strict=True)],
            *_estimate(results[-1] - results[0]),
            *_estimate(results[0]),
            self._settings.rank_by,
            field,
            rules,
            self._blocks * rules.players,
            self._seed,
        )

    def _candidates(self, advice: Sequence[Advice]) -> list[Advice]:
        """Those that would change some bid. Of several that do the same, the first listed."""
        views, limits = self._trials.sample(advice)
        by_effect: dict[bytes, Advice] = {}
        for candidate in product(SITUATIONS, CHANGES):
            by_effect.setdefault(follow([*advice, candidate], views, limits).tobytes(), candidate)
        by_effect.pop(follow(advice, views, limits).tobytes(), None)
        return [each for each in by_effect.values() if each not in {*advice, *self._hopeless}]

    def _next(self, advice: Sequence[Advice]) -> Advice | None:
        """The change that adds the most to `advice`, if it surely adds enough."""
        running = self._candidates(advice)
        if not running:
            return None
        so_far = np.zeros((len(running), 0))
        for heat, (most, blocks) in enumerate(self._heats):
            if heat:
                best = _contenders(so_far)[:most]
                running, so_far = [running[index] for index in best], so_far[best]
            versions = [advice, *([*advice, candidate] for candidate in running)]
            results = self._trials.results(versions, blocks, self._tick)
            gains = results[1:] - results[0]
            so_far = np.hstack([so_far, gains])
            if not (advice or heat):
                worst = gains.sum(axis=1).argsort(kind="stable")[:-RETRIED]
                self._hopeless = {running[index] for index in worst}
            leader, *close = _contenders(so_far)
            # The first heat has so many runners that one may look sure by chance.
            sure = heat > 0 and self._is_worth_a_tip(gains[leader])
            if sure and not close:
                break
        return running[leader] if sure else None

    def _is_worth_a_tip(self, gains: Floats) -> bool:
        rules = self._settings.rules
        scale = fair_share(rules) if self._settings.rank_by == "margin" else 1 / rules.players
        gain, (low, _) = _estimate(gains, SURE_ALPHA)
        return low > 0 and gain >= LEAST_GAIN * scale
