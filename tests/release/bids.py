"""What a bot bids in seeded matches, among rivals that are no built-ins."""

from hn_env import Bot, Rules, record_match

GAMES = {
    "classic": Rules(),
    "first-price": Rules(players=4, hold_back=1, auction="first_price", purse=50),
    "cash": Rules.preset("cash", players=5),
    "ask": Rules(players=7, deals=4, add_proceeds="ask", scoring="stakes", chips_per_token=10),
}


class Rival(Bot):
    def bid(self, view):
        share = view.purse * ((3 * view.seat + 5 * view.lots_left) % 7) // 9
        return min(share, view.stakes // 40) if view.rules.scoring == "profit" else share


def bids(bot, games=tuple(GAMES), seeds=(1, 2, 3)):
    """A line for each match: the limits of the bot's two seats, and what each dealer added."""
    lines = {}
    for game in games:
        rules = GAMES[game]
        for seed in seeds:
            lineup = [bot, Rival, bot] + [Rival] * (rules.players - 3)
            lines[f"{game}, seed {seed}"] = " | ".join(
                " ".join(f"{lot.limits[0]},{lot.limits[2]}" for lot in deal.lots)
                + f" +{deal.added}"
                for deal in record_match(lineup, rules, seed).deals
            )
    return lines


def assert_same_bids(old, new, network=False):
    """A network rounds otherwise on another CPU, which can flip a draw and so change one match."""
    assert new.keys() == old.keys()
    if not (network and sum(old[match] != new[match] for match in old) == 1):
        assert new == old
