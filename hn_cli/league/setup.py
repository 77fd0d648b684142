"""The subcommands that make a league's folder: `init` and `backup`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from hn_cli import options
from hn_cli.league.shared import Folder, Running, say
from hn_cli.terminal import print_json
from hn_env import InputError
from hn_env.support.shell import quoted
from hn_tournaments import league as leagues


def init(
    folder: Folder,
    title: Annotated[
        str | None, Option(help="Shown on its pages. Default: the folder's name.")
    ] = None,
    deadline: Annotated[
        str | None, Option(metavar="TIME", help='As in "2030-05-31 23:59 Europe/Berlin".')
    ] = None,
    late: Annotated[Literal["mark", "refuse"], Option(help="What a late entry gets.")] = "mark",
    no_baselines: options.NoBaselines = False,
    baselines: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|PATH",
            help="Only this baseline: a built-in, or a bot of your own. It may be repeated.",
        ),
    ] = None,
    forbid: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A built-in that no entry may use. It may be repeated."),
    ] = None,
    board: Annotated[
        Literal["public", "signed-in"], Option(help="Who may see the served leaderboard.")
    ] = "public",
    matches: options.Matches = None,
    format: options.Format = None,
    rank_by: options.RankBy = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Start a league, and write its tournament.toml."""
    if baselines and no_baselines:
        raise InputError("Give --baselines or --no-baselines, but not both.")
    settings = leagues.init(
        folder,
        title=title,
        deadline=deadline,
        late=late,
        rules=game.rules,
        baselines=baselines or not no_baselines,
        forbid=forbid or (),
        board=board,
        matches=matches,
        format=format,
        rank_by=rank_by,
        seed=game.seed,
        **running.keywords,
    )
    if json:
        print_json({"folder": str(settings.parent), "settings": str(settings)})
    else:
        say(f"Started a league. Its settings are in {settings}, which you can edit.")
        say(f"To list your class: hn league invite {quoted(folder)} --roster FILE")
        say(f"To hand bots in: hn submit PATH --to {quoted(folder)}")


def backup(
    folder: Folder,
    to: Annotated[Path, Argument(metavar="TO", help="A new folder for the copy.")],
    json: options.Json = False,
) -> None:
    """Copy a league, safely even while it is served. The copy is a league itself."""
    copy = leagues.backup(folder, to)
    if json:
        print_json({"folder": str(copy)})
    else:
        say(f"Copied the league to {copy}. To restore it, put that folder in the league's place.")
