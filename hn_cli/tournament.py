"""`hn tournament`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hn_cli import leaderboard, options
from hn_cli.terminal import err, plain, print_json


def tournament(
    entrants: Annotated[
        list[str] | None,
        Argument(
            metavar="ENTRANT",
            help="A built-in, file.py, file.py:Class, module:Class, a folder with a bot.py or a "
            "bot.toml, a trained agent's folder, an .onnx file, a notebook, a zip, a course's "
            "download, a league, or a folder of any of these.",
        ),
    ] = None,
    no_baselines: options.NoBaselines = False,
    matches: options.Matches = None,
    format: options.Format = None,
    rank_by: options.RankBy = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Store the results and write the report here.")
    ] = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
    *,
    game: options.Game,
    running: options.Running,
) -> None:
    """Play a round robin, and show the leaderboard."""
    from hn_tournaments import run_tournament

    try:
        with leaderboard.live() as progress:
            result = run_tournament(
                entrants or (),
                rules=game.rules_if_given,
                matches=matches,
                seed=game.seed,
                baselines=False if no_baselines else None,
                format=format,
                rank_by=rank_by,
                **running.keywords,
                out=out,
                resume=resume,
                overwrite=overwrite,
                progress=None if running.in_process else progress,
            )
    except KeyboardInterrupt:
        err.print("Stopped. Add --resume to go on." if out else "Stopped.")
        sys.exit(130)
    if json:
        print_json(result.to_dict())
    else:
        leaderboard.show(result)
    if out:
        err.print(plain(f"Report: {out / 'report.html'}"), soft_wrap=True)
    if not any(row.status == "ok" for row in result.leaderboard):
        err.print("Everyone was disqualified, so there is no ranking.", style="bold red")
        sys.exit(1)
