"""`hn replay`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hn_cli.options import Game, Json
from hn_cli.table.seats import Fast, Save, check_destination, fill_seats, seat_names
from hn_cli.terminal import err, out, plain, print_json
from hn_env import InputError
from hn_env.errors import whole_number

if TYPE_CHECKING:
    from hn_cli.table.narrator import Narrator
    from hn_env.replay.match import Replay

OneDeal = Annotated[int | None, Option(metavar="N", help="Show only this deal, from 1.")]
PictureFile = Annotated[
    Path | None,
    Option("--out", metavar="FILE", help="Draw it as one offline .html page, or as a .gif."),
]
OneSeat = Annotated[
    int | None, Option(metavar="N", help="With --out, only what this seat could see, from 0.")
]


def replay(
    what: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE.json|ENTRANT",
            help="A saved match, or the bots for a new one. Default: built-in bots.",
        ),
    ] = None,
    deal: OneDeal = None,
    out_file: PictureFile = None,
    seat: OneSeat = None,
    fast: Fast = False,
    save: Save = None,
    json: Json = False,
    *,
    game: Game,
) -> None:
    """Show a saved match, or play and show one between bots.

    A league's stored bot keeps its sandbox and limits. Other bots run in this process.
    """
    from contextlib import redirect_stdout
    from sys import stderr

    from hn_env.replay.match import Replay, record_match

    check_outputs(out_file, seat, save)
    if what and any(map(_is_saved_match, what)):
        if len(what) > 1 or game != Game():
            raise InputError("A saved match has its own bots, rules and seed, so name it alone.")
        match = Replay.load(what[0])
    else:
        rules = game.rules
        # What a bot prints must not end up inside the JSON.
        with redirect_stdout(stderr):
            lineup = fill_seats(what, rules.players)
            match = record_match(lineup, rules, game.seed, seat_names(lineup))
    show_match(match, deal, out_file, seat, fast, save, json)


def check_outputs(out_file: Path | None, seat: int | None, save: Path | None) -> None:
    from hn_env.picture.showing import check_picture_file

    check_destination(save)
    if out_file:
        check_picture_file(out_file)
    elif seat is not None:
        raise InputError("--seat is for a picture, so add --out match.html or --out match.gif.")


def show_match(
    match: "Replay",
    deal: int | None,
    out_file: Path | None,
    seat: int | None,
    fast: bool,
    save: Path | None,
    json: bool,
) -> None:
    from hn_cli.table.narrator import Narrator
    from hn_cli.table.pace import Pace

    deals = range(match.rules.deals)
    if deal is not None:
        deals = deals[whole_number("--deal", deal, 1, len(deals)) - 1 : deal]
    if seat is not None:
        whole_number("--seat", seat, 0, match.rules.players - 1)
    if save:
        match.save(save)
        err.print(plain(f"Saved as {save}", "dim"), soft_wrap=True)
    if out_file:
        match.draw(out_file, seat=seat, deal=deal)
        err.print(plain(f"Drawn as {out_file}", "dim"), soft_wrap=True)
    if json:
        print_json(match.to_dict())
    if json or out_file:
        return
    narrator = Narrator(match.rules, match.names, Pace(fast))
    skipping = " Any key skips to the next deal." if narrator.pace.on else ""
    out.print(f"Seed {match.seed}.{skipping}", style="dim")
    for number in deals:
        with narrator.pace.scene():
            _show_deal(narrator, match, number)
    narrator.result(match)


def _is_saved_match(name: str) -> bool:
    from hn_agents import ALL_BUILT_INS
    from hn_agents.loading.sources import POLICY_READERS

    suffix = Path(name).suffix.lower()
    is_file = name not in ALL_BUILT_INS and os.path.isfile(name)  # noqa: PTH113 - never raises
    of_bots = (".py", ".toml", ".ipynb", ".zip", *POLICY_READERS)
    return suffix == ".json" or (is_file and suffix not in of_bots)


def _show_deal(narrator: "Narrator", match: "Replay", number: int) -> None:
    from hn_cli.table.narrator import faces

    rules, deal = match.rules, match.deals[number]
    purses = (rules.purse * rules.chips_per_token,) * rules.players
    scores = (0,) * rules.players
    if number:
        purses, scores = match.deals[number - 1].purses, match.deals[number - 1].scores
    narrator.open_deal(number, deal.dealer, sum(stake.chips for stake in deal.stakes) - deal.added)
    narrator.seats(purses, scores, [faces(hand) for hand in deal.hands], deal.dealer)
    till = 0
    for index, lot in enumerate(deal.lots):
        narrator.pace.pause(1.2)
        narrator.offer(index, lot.card, till)
        narrator.sale(lot.buyer, lot.price, lot.limits)
        till += lot.proceeds
    narrator.close_deal(deal)
