"""`hn play`."""

from typing import Annotated

from typer import Argument, Option

from hn_cli.options import Game
from hn_cli.table.seats import Fast, Save, check_destination, fill_seats
from hn_cli.terminal import out, plain
from hn_env import InputError


def play(
    opponents: Annotated[
        list[str] | None,
        Argument(
            metavar="ENTRANT",
            help="Your opponents, repeated to fill the table. Default: built-in bots.",
        ),
    ] = None,
    hint: Annotated[
        str | None,
        Option(
            metavar="ENTRANT",
            help="The bot that gives you hints. Default: master.",
        ),
    ] = None,
    web: Annotated[bool, Option("--web", help="Play in a browser, with real cards.")] = False,
    port: Annotated[
        int | None, Option(help="With --web, the port to listen on. Default: any that is free.")
    ] = None,
    fast: Fast = False,
    save: Save = None,
    *,
    game: Game,
) -> None:
    """Play a match yourself, against any bots.

    A league's stored bot keeps its sandbox and limits. Other bots run in this process.
    """
    from hn_agents import Master
    from hn_cli.table.match import play_match
    from hn_cli.table.pace import Pace
    from hn_env.play.opponents import resolve_one
    from hn_env.seeds import settle_seed

    rules, seed = game.rules, settle_seed(game.seed)
    check_destination(save)
    if port is not None and not web:
        raise InputError("--port is for playing in a browser, so add --web.")
    if fast and web:
        raise InputError("--fast is for the terminal. In the browser, Skip leaves out a pause.")
    # By its class, since the name would mean a folder called master, where there is one.
    adviser = Master if hint is None else resolve_one(hint, confine=True)
    bots = fill_seats(opponents, rules.players - 1)
    if web:
        from hn_cli.table.web import play_in_browser

        play_in_browser(rules, seed, bots, adviser, save, port or 0)
        return
    try:
        match = play_match(rules, seed, bots, adviser, Pace(fast))
    except (EOFError, KeyboardInterrupt):
        unsaved = " An unfinished match is not saved." if save else ""
        out.print(f"\nYou left the table.{unsaved}")
    else:
        if save:
            match.save(save)
            out.print(plain(f"Saved as {save}", "dim"), soft_wrap=True)
    out.print(f"For the same cards again, add --seed {seed}", style="dim")
