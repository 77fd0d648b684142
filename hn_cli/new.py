"""`hn new`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hn_cli import options
from hn_cli.terminal import out, plain, print_json


def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write the kit.")],
    league: Annotated[
        Path | None, Option(metavar="DIR", help="Take the rules and limits from this league.")
    ] = None,
    language: Annotated[
        str, Option(metavar="NAME", help="The bot's language: python, javascript or cpp.")
    ] = "python",
    json: options.Json = False,
    *,
    game: Annotated[options.Game, "seed"],
) -> None:
    """Write a participant's starter kit: a bot, a test, a guide, and all that they need."""
    from hn_tournaments.league import kit

    paths = kit.new(folder, league=league, rules=game.rules_if_given, language=language)
    if json:
        print_json({"files": [str(path) for path in paths]})
    else:
        out.print(plain(f"Wrote the kit in {folder}. Start with {paths[0]}."), soft_wrap=True)
