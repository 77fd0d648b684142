"""`hn check`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from hn_cli import leaderboard, options
from hn_cli.terminal import err, out, plain, print_json

if TYPE_CHECKING:
    from hn_tournaments import CheckReport

_TITLES = {
    "loads": "Loads",
    "legal": "Plays legally",
    "fast": "Fast enough",
    "reproducible": "Reproducible",
    "allowed": "Allowed",
}


def show_report(report: "CheckReport") -> None:
    from hn_tournaments import Fault

    out.print(plain(report.name, "bold"))
    for finding in report.findings:
        mark = plain("  ok  ", "green") if finding.passed else plain("  FAIL", "bold red")
        line = f"{_TITLES[finding.check]}: {finding.detail}".removesuffix(": ")
        out.print(mark, plain(line), soft_wrap=True)
        leaderboard.show_fault(Fault("", finding.traceback, finding.view))
    for note in report.notes:
        out.print(plain("  note", "yellow"), plain(note), soft_wrap=True)
    if lines := report.log.splitlines()[:10]:
        out.print("  It printed:")
        leaderboard.show_fault(Fault("", "\n".join(lines)))


def check(
    entrant: Annotated[str, Argument(metavar="ENTRANT", help="A file, a folder or module:Class.")],
    json: options.Json = False,
    *,
    game: options.Game,
    running: Annotated[options.Running, "workers", "scheduler"],
) -> None:
    """Check that a bot is fit to enter, and see how it fares against the built-ins."""
    import hn_tournaments

    if err.is_terminal:
        err.print("Checking...", style="dim")
    reports = hn_tournaments.check(
        entrant,
        rules=game.rules,
        seed=game.seed,
        **running.keywords,
    )
    passed = all(report.passed for report in reports)
    if json:
        print_json({"passed": passed, "bots": [report.to_dict() for report in reports]})
    else:
        for report in reports:
            show_report(report)
        if program := reports[0].program:
            out.print("\nThe notebook plays as this program:\n")
            out.print(plain(program, "dim"), soft_wrap=True)
        if rows := reports[0].leaderboard:
            out.print("\nAgainst the built-ins, in a short tournament:\n")
            out.print(leaderboard.table(rows))
    sys.exit(0 if passed else 1)
