"""`hn league status`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hn_cli import leaderboard, options
from hn_cli.league.shared import Folder, say, table
from hn_cli.terminal import out, plain, print_json
from hn_env.support.shell import quoted
from hn_tournaments import league as leagues

if TYPE_CHECKING:
    from hn_tournaments.league import Standing, Status


def status(
    folder: Folder,
    round: Annotated[int | None, Option(metavar="N", help="Show this earlier round.")] = None,
    json: options.Json = False,
) -> None:
    """Show who has handed in what, the standings, and anything to look at."""
    found = leagues.status(folder, round=round)
    if json:
        print_json(found.to_dict())
        return
    out.print(plain(found.title, "bold"))
    for line in _facts(found, folder):
        say(line)
    rows = [
        (
            _called(each),
            each.status + ", late" * each.late,
            each.version,
            each.row and each.row.rank,
        )
        for each in found.participants
    ]
    table(("Participant", "Status", "Version", "Rank"), rows)
    for each in {each.author: each for each in found.participants}.values():
        if each.problem and each.status != "disqualified":
            # Indented, so that a bot's words can't pass for a line of ours.
            problem = plain(each.problem.replace("\n", "\n    "))
            out.print(plain(f"{each.team or each.name}:", "yellow"), problem, soft_wrap=True)
    for warning in found.warnings:
        out.print(plain(warning, "yellow"), soft_wrap=True)
    shown = "The standings" if round is None else f"Round {round}"
    for heading, result in ((shown, found.result), ("The final", found.final)):
        if result:
            out.print(f"\n{heading}", style="bold")
            leaderboard.show(result)


def _called(who: "Standing") -> str:
    return who.name if who.entrant == who.name else f"{who.name} ({who.entrant})"


def _facts(found: "Status", folder: Path) -> Iterator[str]:
    states = Counter(each.status for each in found.participants)
    yield (
        ", ".join(f"{number} {state}" for state, number in states.items()) or "No participants yet"
    )
    if found.deadline:
        fate = "marked" if found.late == "mark" else "refused"
        over = " It has passed." * found.deadline.passed()
        yield f"The deadline is {found.deadline}, and late entries are {fate}.{over}"
    for each in {each.author: each for each in found.participants if each.until}.values():
        yield f"{each.team or each.name} has until {each.until:%Y-%m-%d %H:%M %Z}."
    if earlier := [str(each["round"]) for each in found.rounds if not each["current"]]:
        yield f"Earlier rounds, which --round shows: {', '.join(earlier)}."
    yield f"The sandbox is {'on' if found.sandbox else 'off'}."
    if found.frozen:
        yield "The entries are frozen for the final."
    if found.queue:
        yield f"Uploads in the queue: {len(found.queue)}."
    if not found.up_to_date:
        yield f"The standings are out of date. To play them, run: hn submit --to {quoted(folder)}"
