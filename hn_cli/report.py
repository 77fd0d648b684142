"""`hn report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from hn_cli import leaderboard, options
from hn_cli.terminal import err, plain, print_json


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A tournament's --out folder.")],
    json: options.Json = False,
) -> None:
    """Rebuild a tournament's report and leaderboard files, during the run too."""
    from hn_tournaments import write_report

    result = write_report(folder)
    if json:
        print_json(result.to_dict())
    else:
        leaderboard.show(result)
    err.print(plain(f"Report: {folder / 'report.html'}"), soft_wrap=True)
