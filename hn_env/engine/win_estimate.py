"""Taking the luck out of the win share, with a control variate on each deal's draw.

A guess at each seat's chance to win is made after the real draw, and after other draws that
could have come instead. The real guess less the mean of the others is luck: its expectation is
zero however poor the guess. So subtracting it from the win leaves the mean as it was.
"""

import math

import numpy as np

from hn_env.engine.chance import RESAMPLE, REVEAL, branch, deal_key, draw_positions
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.kernels import owner_of, points_for
from hn_env.engine.state import Record, Records
from hn_env.events import NOBODY
from hn_env.rules import STAKES
from hn_env.view import Floats

RESAMPLES = 48
# The guess is a softmax of the scores, at this multiple of the spread of the takes to come.
TEMPERATURE = 1.0
# Five such exponents multiply to far less than the largest float.
_STEEPEST = 60.0

WIN_TRACK = np.dtype([("estimate", "f8"), ("guess", "f8")])


@compiled
def track_wins(games: Records, tables: Records, deal: int, resamples: int, tracks: Records) -> None:
    """Update each seat's estimate. Call it when the stakes are laid, before the reveal."""
    game = games[0]
    deals_left = game.deals - deal - 1
    positions = np.empty(STAKES, np.int8)
    before, after = np.empty(game.players), np.empty(game.players)
    gains, weight = np.empty(STAKES), 1 / resamples
    for index in range(len(tables)):
        table, track = tables[index], tracks[index]
        _weigh(game, table, deals_left, before, gains)
        for seat in range(game.players):
            track[seat].estimate -= track[seat].guess
        others = deal_key(table.key, deal, RESAMPLE)
        for sample in range(resamples + 1):
            real = sample == resamples
            key = deal_key(table.key, deal, REVEAL) if real else branch(others, sample)
            draw_positions(key, positions)
            for seat in range(game.players):
                after[seat] = before[seat]
            for place in range(STAKES):
                taker = owner_of(game, table, positions[place])
                if taker != NOBODY and deals_left:
                    after[taker] *= gains[place]
                elif taker != NOBODY:
                    after[taker] += gains[place]
            if not deals_left:
                _mark_winners(after)
            total = 0.0
            for seat in range(game.players):
                total += after[seat]
            scale = 1 / total
            for seat in range(game.players):
                if real:
                    track[seat].guess = after[seat] * scale
                else:
                    track[seat].estimate += after[seat] * scale * weight


@inlined
def _weigh(game: Record, table: Record, deals_left: int, before: Floats, gains: Floats) -> None:
    """Softmax weights and each stake's factor on them. In the last deal, scores and points."""
    best, spread = table.scores[0], 0.0
    for seat in range(game.players):
        best = max(best, table.scores[seat])
    for place in range(STAKES):
        gains[place] = points_for(game, table.stakes[place])
        usual = float(points_for(game, game.stake_row[place] * game.chips_per_token))
        spread += gains[place] * usual
    for seat in range(game.players):
        before[seat] = table.scores[seat] - best
    if deals_left:
        sharpness = 1 / (TEMPERATURE * math.sqrt(deals_left * spread / game.players))
        for seat in range(game.players):
            before[seat] = math.exp(before[seat] * sharpness)
        for place in range(STAKES):
            gains[place] = math.exp(min(gains[place] * sharpness, _STEEPEST))


@inlined
def _mark_winners(scores: Floats) -> None:
    best = scores[0]
    for seat in range(len(scores)):
        best = max(best, scores[seat])
    for seat in range(len(scores)):
        scores[seat] = scores[seat] == best
