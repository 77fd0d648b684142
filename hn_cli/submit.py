"""`hn submit`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hn_cli import leaderboard, options
from hn_cli.check import show_report
from hn_cli.terminal import err, out, plain, print_json


def submit(
    to: Annotated[Path, Option(metavar="DIR", help="The competition's folder. Made if new.")],
    entrants: Annotated[
        list[str] | None,
        Argument(metavar="ENTRANT", help="Files or folders. With none, it just plays again."),
    ] = None,
    name: Annotated[
        str | None, Option(help="The submission's name. Default: its file's or folder's.")
    ] = None,
    no_baselines: options.NoBaselines = False,
    matches: Annotated[
        int | None, Option(help="The least that each entrant plays. Default: the competition's.")
    ] = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Annotated[options.Running, "in_process"],
) -> None:
    """Check bots, store them in a competition, play it, and show the changes in rank."""
    import hn_tournaments

    with leaderboard.live() as progress:
        submitted = hn_tournaments.submit(
            entrants or (),
            to,
            name=name,
            rules=game.rules_if_given,
            **running.keywords,
            baselines=False if no_baselines else None,
            matches=matches,
            seed=game.seed,
            progress=progress,
        )
    if json:
        print_json(submitted.to_dict())
    else:
        for stored, version in submitted.accepted.items():
            replaces = f", which replaces version {version - 1}" * (version > 1)
            out.print(plain(f"Stored {stored} as version {version}{replaces}."))
        if submitted.result:
            leaderboard.show(submitted.result, submitted.ranks_before)
        for report in submitted.refused:
            out.print("Refused:", end=" ", style="bold red")
            show_report(report)
    if submitted.result:
        err.print(plain(f"Report: {to / 'report.html'}"), soft_wrap=True)
    sys.exit(1 if submitted.refused else 0)
