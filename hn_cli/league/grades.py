"""`hn league grades`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hn_cli import options
from hn_cli.league.shared import Folder, table
from hn_cli.terminal import err, plain, print_json
from hn_tournaments import league as leagues


def grades(
    folder: Folder,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. Default: the league's folder.")
    ] = None,
    review: Annotated[
        bool, Option("--review", help="Run hn review on each entry, and add its tips.")
    ] = False,
    json: options.Json = False,
    *,
    running: Annotated[options.Running, "limit", "in_process"],
) -> None:
    """Write grades.csv for a gradebook, and a feedback page for each participant."""
    graded = leagues.grades(folder, out=out, review=review, **running.keywords)
    if json:
        print_json([each.to_dict() for each in graded])
    else:
        rows = [
            (who.name, who.status + ", late" * who.late, each.place, len(each.beats), each.points)
            for each in graded
            for who in [each.standing]
        ]
        table(("Participant", "Status", "Place", "Baselines beaten", "Points"), rows)
    pages = graded[0].feedback.parent
    written = {"Grades": "grades.csv", "For Canvas": "canvas-import.csv", "Feedback": pages.name}
    for label, name in written.items():
        if pages.with_name(name).exists():
            err.print(plain(f"{label}: {pages.with_name(name)}"), soft_wrap=True)
