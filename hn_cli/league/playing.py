"""The subcommands that play matches."""

from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from hn_cli import leaderboard, options, replay
from hn_cli.league.shared import Folder, Matches, Names, Running, resumable, show_change
from hn_cli.table.seats import Fast, Save
from hn_cli.terminal import err, plain, print_json
from hn_tournaments import league as leagues


def withdraw(
    folder: Folder,
    names: Names,
    matches: Matches = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Take participants out of the standings. Their versions are kept."""
    keywords = _keywords(game, running, matches)
    show_change(partial(leagues.withdraw, folder, names, **keywords), "Withdrawn", json)


def restore(
    folder: Folder,
    names: Names,
    matches: Matches = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Put withdrawn participants back in the standings."""
    keywords = _keywords(game, running, matches)
    show_change(partial(leagues.restore, folder, names, **keywords), "Restored", json)


def _keywords(game: options.Game, running: options.Running, matches: int | None) -> dict[str, Any]:
    return {"rules": game.rules_if_given, "seed": game.seed, "matches": matches, **running.keywords}


def watch(
    folder: Folder,
    names: Annotated[
        list[str],
        Argument(metavar="NAME", help="Participants, baselines or built-ins, for the first seats."),
    ],
    seed: Annotated[int | None, Option(help="Default: a new one.")] = None,
    deal: replay.OneDeal = None,
    out_file: replay.PictureFile = None,
    seat: replay.OneSeat = None,
    fast: Fast = False,
    save: Save = None,
    json: options.Json = False,
    *,
    running: Annotated[options.Running, "workers", "scheduler", "limit", "in_process"],
) -> None:
    """Watch a match that counts for nothing. Any free seats are drawn from the leaderboard."""
    replay.check_outputs(out_file, seat, save)
    match = leagues.watch(folder, names, seed=seed, **running.keywords)
    replay.show_match(match, deal, out_file, seat, fast, save, json)


def final(
    folder: Folder,
    places: Annotated[
        int | None, Option(help="How many places to settle, among the participants. Default: 3.")
    ] = None,
    matches: Annotated[
        int | None, Option(help="Each, before the first look. Default: the league's.")
    ] = None,
    budget: Annotated[
        int | None, Option(help="The most matches each. Default: 16 times --matches.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Play a new final, and keep the old as an earlier round.")
    ] = False,
    repeat: Annotated[
        bool, Option("--repeat", help="Play the final's own field again, in DIR/final-repeat.")
    ] = False,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Freeze the entries, and play on fresh draws until the top places are settled."""
    with resumable("without --overwrite " * overwrite), leaderboard.live() as progress:
        result = leagues.final(
            folder,
            places=places,
            budget=budget,
            overwrite=overwrite,
            repeat=repeat,
            **_keywords(game, running, matches),
            progress=progress,
        )
    if json:
        print_json(result.to_dict())
    else:
        leaderboard.show(result)
    report = folder / ("final-repeat" if repeat else "final") / "report.html"
    err.print(plain(f"Report: {report}"), soft_wrap=True)
