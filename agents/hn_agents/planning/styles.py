"""The formulas that the planner takes its rivals for, and those that it imagines itself playing."""

from collections.abc import Iterator, Sequence

import numpy as np

from hn_env import Rules

Formula = dict[str, float]

# The terms that are amounts of money, and so say how much a formula bids.
_AMOUNTS = ("purse", "pace", "deal_pace", "market", "income", "last_price", "first_purse")

# Paces the table's money over the lots left.
_STEADY: Formula = {"market": 0.45, "pace": 0.4, "income": 0.2, "chips": 1, "last_lot": 1}
# The same, but it saves for the deals in which the till is going on the stakes.
_PATIENT: Formula = {
    "market": 0.2,
    "pace": 0.2,
    "income": 0.25,
    "last_price": 0.08,
    "chips": 1,
    "last_lot": 1,
    "dealing_ahead": 6,
    "dealer_ahead": 8,
    "late_in_deal": 0.6,
    "last_deal": 1.6,
}
# Where every chip counts. A dealer who buys is ahead, and may lose the till by that.
_THRIFTY: Formula = {"worth": 1}
_KEEPS_THE_TILL = _THRIFTY | {"dealing": 0}

OWN_STYLES = (_STEADY, _PATIENT, _THRIFTY, _KEEPS_THE_TILL)


def own_style(rules: Rules) -> int:
    """Which of `OWN_STYLES` stands in for the planner's later bids."""
    lead_matters = rules.add_proceeds in ("if_ahead", "ask")
    if rules.scoring == "profit":
        return OWN_STYLES.index(_KEEPS_THE_TILL if lead_matters else _THRIFTY)
    return OWN_STYLES.index(_PATIENT if lead_matters and rules.scoring == "winnings" else _STEADY)


# For each term that a plain bot may bid a multiple of: its chance, the multiples that people
# would type, the range of the others with how many to take from it, and the chips that it adds.
_YARDSTICKS: dict[str, tuple[float, Sequence[float], tuple[float, float, int], float]] = {
    "purse": (0.25, (*np.arange(1, 11) / 10, 1 / 4, 1 / 3, 2 / 3, 3 / 4, 1.5), (0.08, 1, 9), 0),
    "first_purse": (0.13, (*np.arange(1, 13) / 20, 0.75, 1, 1.25, 1.5, 2), (0.08, 2, 6), 0),
    "pace": (0.14, (0.5, 1, 1.5, 2, 2.5, 3, 4), (0.15, 4.5, 9), 0.5),
    "deal_pace": (0.06, (1, 1.5, 2), (0.3, 2.5, 5), 0),
    "market": (0.08, (1, 1.5, 2), (0.5, 4, 6), 0.5),
    "last_price": (0.08, (1, 1.1, 1.2), (0.7, 1.5, 3), 1),
    "richest_rival": (0.05, (0.5, 1), (0.2, 1.1, 4), 1),
    "worth": (0.05, (0.8, 0.9, 1, 1.1, 1.2, 1.5, 2), (0.5, 30, 6), 0),
}
# These two are fitted to the limits of `tactician` and of `adaptive`.
_TACTICAL: Formula = {
    "purse": 0.11,
    "deal_pace": 0.04,
    "first_purse": 0.05,
    "market": 0.28,
    "income": 0.14,
    "last_price": 0.05,
    "dealing": 0.78,
    "dealing_ahead": 1.7,
    "dealer_ahead": 2.7,
    "deals_later": 1.26,
    "last_deal": 1.13,
    "late_in_deal": 0.57,
    "chips": 0.5,
    "last_lot": 1,
}
_FOLLOWING: Formula = {
    "pace": 0.1,
    "first_purse": 0.35,
    "market": 0.3,
    "income": 0.2,
    "last_price": 0.12,
    "last_deal": 0.8,
    "late_in_deal": 1.15,
    "chips": 0.5,
    "last_lot": 1,
}
_QUIRKS: tuple[Formula, ...] = (
    {"dealing": 0.3},
    {"dealing": 2, "dealing_ahead": 2},
    {"last_deal": 1.8, "last_lot": 1},
)
# Where every chip counts, a rival is this many times as likely to go by a card's worth.
_PRUDENCE = 50


def rival_styles(for_profit: bool) -> list[tuple[float, Formula]]:
    """Each formula, with its relative chance before anything has been seen."""
    return [
        (chance / len(group) * (_PRUDENCE if for_profit and "worth" in formula else 1), formula)
        for chance, group in _groups()
        for formula in group
    ]


def _groups() -> Iterator[tuple[float, list[Formula]]]:
    for term, (chance, typed, (low, high, count), chips) in _YARDSTICKS.items():
        fine, coarse = np.geomspace(low, high, 2 * count), np.geomspace(low, high, count)
        for share, multiples, noise, quirks in (
            (0.25, typed, 0.005, [Formula()]),
            (0.25, fine, 0.06, [Formula()]),
            (0.2, coarse, 0.3, [Formula()]),
            (0.3, coarse, 0.15, _QUIRKS),
        ):
            plain = [{term: float(each), "chips": chips, "noise": noise} for each in multiples]
            yield chance * share, [formula | quirk for formula in plain for quirk in quirks]

    yield 0.01, [{"noise": 0.05}, {"chips": 1, "noise": 0.05}, {"worth": 1, "noise": 0.001}]
    prudent = np.geomspace(0.3, 3, 14).tolist()
    yield 0.01, [{"worth": each, "noise": noise} for each in prudent for noise in (0.04, 0.15)]
    yield 0.02, [{"purse": share, "noise": 0.6} for share in (0.15, 0.3, 0.5)]
    hoarding = {"last_deal": 100, "chips": 1, "noise": 0.1}
    yield 0.02, [{"deal_pace": share / 100, **hoarding} for share in (1, 2)]
    following = {"chips": 0.5, "last_lot": 1, "noise": 0.15}
    blends = [
        {"last_price": price, "pace": pace, "first_purse": fixed, **following}
        for price in (0.3, 0.6)
        for pace in (0, 0.4, 1)
        for fixed in (0.1, 0.25, 0.5)
    ]
    yield 0.05, blends
    for chance, style in ((0.08, _TACTICAL), (0.03, _FOLLOWING), (0.02, _PATIENT)):
        scaled = [_scaled(style, factor) for factor in (0.5, 0.7, 0.85, 1, 1.2, 1.5, 2)]
        yield chance, [each | {"noise": noise} for each in scaled for noise in (0.08, 0.25)]


def _scaled(formula: Formula, factor: float) -> Formula:
    return formula | {term: formula[term] * factor for term in _AMOUNTS if term in formula}
