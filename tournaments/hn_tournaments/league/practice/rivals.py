"""How an entry fares against each rival, and where their bidding differs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hn_env import Rules
from hn_tournaments.league.state.board import Board
from hn_tournaments.results import Habit

# A participant's id or a baseline's name, which no change of name affects.
RivalKey = int | str

# Two figures that differ by less than this share of their usual size are called alike.
_NOTICEABLE = 0.15
_BUYS = "it buys {:.2f} cards a deal, and you buy {:.2f}."


@dataclass(frozen=True)
class Rival:
    name: str
    key: RivalKey
    rank: int
    matches: int
    margin: float
    win_share: float
    """The entry's leads at the tables that they shared. In duels, its own among copies of it."""
    differences: list[str]
    """Sentences on how the rival bids beside the entry, the largest difference first."""


def names_by_key(board: Board) -> dict[RivalKey, str]:
    baselines = board.round.baselines if board.round else {}
    names: dict[RivalKey, str] = {name: name for name in baselines}
    names.update(board.names.items())
    return names


def rivals_of(board: Board, author: int) -> list[Rival]:
    """Those whom this author's entry has met, the hardest first."""
    result, met = board.result, board.document.get("head_to_head", {"names": []})
    if not (own := board.names.get(author)) or own not in met["names"]:
        return []
    keys = {name: key for key, name in names_by_key(board).items()}
    ranks, habits = {row.name: row.rank or 0 for row in result.leaderboard}, defaultdict(list)
    for habit in result.habits:
        habits[habit.name].append(habit)
    lines = [met[figure][met["names"].index(own)] for figure in ("matches", "margin", "win_share")]
    rivals = [
        Rival(
            *(name, keys[name], ranks[name], matches, margin, win_share),
            differences(habits[own], habits[name], result.rules),
        )
        for name, matches, margin, win_share in zip(met["names"], *lines, strict=True)
        if matches and name != own and name in keys
    ]
    return sorted(rivals, key=lambda e: e.margin if result.rank_by == "margin" else e.win_share)


def _means(habits: Sequence[Habit], rules: Rules) -> dict[str, tuple[float | None, float]]:
    """By what to say of it: each figure that is compared, and a usual size for it."""
    means: dict[str, tuple[float | None, float]] = {}
    for role, dealing in (("As the dealer", True), ("When another deals", False)):
        own = [each for each in habits if each.dealing == dealing]
        cards = sum(each.cards for each in own)
        paid = sum(each.cards * (each.price or 0) for each in own)
        means[f"{role}, {_BUYS}"] = cards / len(own) if own else None, rules.lots / rules.players
        price = f"{role}, it pays {{:.2f}} tokens a card, and you pay {{:.2f}}."
        means[price] = paid / cards if cards else None, 0
    if last := max((each.deal for each in habits), default=0):
        # One seat deals for every few that don't.
        weights = {True: 1 / rules.players, False: 1 - 1 / rules.players}
        for when, deal in (("At the start", 0), ("Near the end", last)):
            cards = sum(weights[each.dealing] * each.cards for each in habits if each.deal == deal)
            means[f"{when}, {_BUYS}"] = cards, rules.lots / rules.players
        purse = sum(weights[each.dealing] * each.purse for each in habits if each.deal == last)
        means["Near the end, it has {:.1f} tokens left, and you have {:.1f}."] = purse, rules.purse
    return means


def differences(own: Sequence[Habit], rival: Sequence[Habit], rules: Rules) -> list[str]:
    theirs, gaps = _means(rival, rules), []
    for sentence, (mine, usual) in _means(own, rules).items():
        other = theirs.get(sentence, (None, 0))[0]
        if mine is not None and other is not None and mine != other:
            gaps.append((abs(mine - other) / max(mine, other, usual), sentence.format(other, mine)))
    return [sentence for gap, sentence in sorted(gaps, reverse=True) if gap >= _NOTICEABLE]
