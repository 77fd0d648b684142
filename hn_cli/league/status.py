"""`hn league status`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hn_cli import leaderboard, options
from hn_cli.league.shared import Folder, say, table
from hn_cli.terminal import out, plain, print_json
from hn_env.support.shell import quoted
from hn_tournaments import league as leagues

if TYPE_CHECKING:
    from hn_tournaments.league import Status


def status(folder: Folder, json: options.Json = False) -> None:
    """Show who has handed in what, the standings, and anything to look at."""
    found = leagues.status(folder)
    if json:
        print_json(found.to_dict())
        return
    out.print(plain(found.title, "bold"))
    for line in _facts(found, folder):
        say(line)
    rows = [
        (each.name, each.status + ", late" * each.late, each.version, each.row and each.row.rank)
        for each in found.participants
    ]
    table(("Participant", "Status", "Version", "Rank"), rows)
    for each in found.participants:
        if each.problem and each.status != "disqualified":
            out.print(plain(f"{each.name}:", "yellow"), plain(each.problem), soft_wrap=True)
    for heading, result in (("The standings", found.result), ("The final", found.final)):
        if result:
            out.print(f"\n{heading}", style="bold")
            leaderboard.show(result)


def _facts(found: "Status", folder: Path) -> Iterator[str]:
    states = Counter(each.status for each in found.participants)
    yield (
        ", ".join(f"{number} {state}" for state, number in states.items()) or "No participants yet"
    )
    if found.deadline:
        fate = "marked" if found.late == "mark" else "refused"
        over = " It has passed." * found.deadline.passed()
        yield f"The deadline is {found.deadline}, and late entries are {fate}.{over}"
    yield f"The sandbox is {'on' if found.sandbox else 'off'}."
    if found.frozen:
        yield "The final has begun, so the entries are frozen."
    if found.queue:
        yield f"Uploads in the queue: {len(found.queue)}."
    if not found.up_to_date:
        yield f"The standings are out of date. To play them, run: hn submit --to {quoted(folder)}"
