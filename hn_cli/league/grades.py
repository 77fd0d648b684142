"""`hn league grades`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hn_cli import options
from hn_cli.league.shared import Folder, table
from hn_cli.terminal import err, plain, print_json
from hn_tournaments import league as leagues

if TYPE_CHECKING:
    from hn_tournaments.league import Grade


def grades(
    folder: Folder,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. Default: the league's folder.")
    ] = None,
    into: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your gradebook's export. A copy of it gets the points."),
    ] = None,
    heading: Annotated[
        str | None, Option(metavar="TEXT", help="Its column for the points. Default: a new one.")
    ] = None,
    round: Annotated[
        int | None, Option(metavar="N", help="Grade this round. Default: the final.")
    ] = None,
    release: Annotated[
        bool | None,
        Option(
            "--release/--no-release",
            help="Show each person their grade and feedback on the server, or take those back.",
        ),
    ] = None,
    review: Annotated[
        bool, Option("--review", help="Run hn review on each entry, and add its tips.")
    ] = False,
    json: options.Json = False,
    *,
    running: Annotated[options.Running, "limit", "in_process"],
) -> None:
    """Write grades.csv for a gradebook, and a feedback page for each participant."""
    graded = leagues.grades(
        folder,
        out=out,
        into=into,
        heading=heading,
        round=round,
        release=release,
        review=review,
        **running.keywords,
    )
    if json:
        print_json([each.to_dict() for each in graded])
    else:
        headings = ("Participant", "Status", "Place", "Baselines beaten", "Points")
        table(headings, list(map(_row, graded)))
    err.print(plain(f"Feedback: {graded[0].feedback.parent}"), soft_wrap=True)


def _row(grade: "Grade") -> tuple[object, ...]:
    who, placing = grade.standing, grade.placing
    name = f"{who.name} ({who.team})" if who.team not in (None, who.name) else who.name
    place = placing and f"{'=' * placing.tied}{placing.place}"
    points = None if grade.points is None else f"{grade.points:g}"
    return name, who.status + ", late" * who.late, place, len(grade.beats), points
