"""`hn league`, and its subcommands."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from rich.table import Table
from typer import Argument, Option, Typer

from hn_cli import leaderboard, options
from hn_cli.terminal import err, out, plain, print_json
from hn_env.support.shell import quoted
from hn_env.support.text import printable
from hn_tournaments import league as leagues

if TYPE_CHECKING:
    from hn_tournaments.league import Changed, Status

league = Typer(help="Run a standing competition, from the invitations to the grades.")

Folder = Annotated[Path, Argument(metavar="DIR", help="The league's folder.")]
Names = Annotated[list[str], Argument(metavar="NAME", help="Participants, by name, id or email.")]
Matches = Annotated[
    int | None, Option(help="The least that each entrant plays. Default: the league's.")
]
# A league's bots never run in this process.
Running = Annotated[options.Running, "in_process"]


@league.command()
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
    matches: options.Matches = None,
    format: options.Format = None,
    rank_by: options.RankBy = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Start a league, and write its tournament.toml."""
    settings = leagues.init(
        folder,
        title=title,
        deadline=deadline,
        late=late,
        rules=game.rules,
        baselines=not no_baselines,
        matches=matches,
        format=format,
        rank_by=rank_by,
        seed=game.seed,
        **running.keywords,
    )
    if json:
        print_json({"folder": str(settings.parent), "settings": str(settings)})
    else:
        _say(f"Started a league. Its settings are in {settings}, which you can edit.")
        _say(f"Next, hand bots in: hn submit PATH --to {quoted(folder)}")


@league.command()
def invite(
    folder: Folder,
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="Whom to invite.")] = None,
    roster: Annotated[
        Path | None, Option(metavar="FILE", help="A .csv or .xlsx, or a name on each line.")
    ] = None,
    renew: Annotated[
        bool, Option("--renew", help="Replace the tokens of those on the roster who have one.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Add participants, and show each one's token for the server, this once."""
    invitations = leagues.invite(folder, names or (), roster=roster, renew=renew)
    if json:
        print_json([asdict(each) for each in invitations])
        return
    for each in invitations:
        _say("  ".join(printable(text) for text in (each.token, each.name, each.email) if text))
    if invitations:
        err.print("Keep these: only their hashes are stored. Invite someone again for a new one.")
        err.print(plain(f"They are for uploads to: hn serve {quoted(folder)}"), soft_wrap=True)


@league.command()
def revoke(folder: Folder, names: Names, json: options.Json = False) -> None:
    """End participants' tokens. Their entries stay."""
    revoked = leagues.revoke(folder, names)
    if json:
        print_json({"names": revoked})
    else:
        _say(f"These now have no token: {', '.join(revoked)}.")


@league.command()
def status(folder: Folder, json: options.Json = False) -> None:
    """Show who has handed in what, the standings, and anything to look at."""
    found = leagues.status(folder)
    if json:
        print_json(found.to_dict())
        return
    out.print(plain(found.title, "bold"))
    for line in _facts(found, folder):
        _say(line)
    rows = [
        (each.name, each.status + ", late" * each.late, each.version, each.row and each.row.rank)
        for each in found.participants
    ]
    _table(("Participant", "Status", "Version", "Rank"), rows)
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


@league.command()
def withdraw(
    folder: Folder,
    names: Names,
    matches: Matches = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Take participants out of the standings. Their versions are kept."""
    keywords = _keywords(game, running, matches)
    _change(partial(leagues.withdraw, folder, names, **keywords), "Withdrawn", json)


@league.command()
def restore(
    folder: Folder,
    names: Names,
    matches: Matches = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Put withdrawn participants back in the standings."""
    keywords = _keywords(game, running, matches)
    _change(partial(leagues.restore, folder, names, **keywords), "Restored", json)


def _keywords(game: options.Game, running: options.Running, matches: int | None) -> dict[str, Any]:
    return {"rules": game.rules_if_given, "seed": game.seed, "matches": matches, **running.keywords}


def _change(change: Callable[..., "Changed"], done: str, json: bool) -> None:
    with _resumable(), leaderboard.live() as progress:
        changed = change(progress=progress)
    if json:
        print_json(changed.to_dict())
        return
    if changed.result:
        leaderboard.show(changed.result, changed.ranks_before)
    _say(f"{done}: {', '.join(changed.names)}.")


@league.command()
def final(
    folder: Folder,
    places: Annotated[
        int | None, Option(help="How many places to settle, among the participants. Default: 3.")
    ] = None,
    matches: Annotated[
        int | None, Option(help="Each, before the first look. Default: the league's.")
    ] = None,
    budget: Annotated[
        int | None, Option(help="The most matches each. Default: 16 times --matches.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier final.")] = False,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Freeze the entries, and play on fresh draws until the top places are settled."""
    with _resumable("without --overwrite " * overwrite), leaderboard.live() as progress:
        result = leagues.final(
            folder,
            places=places,
            budget=budget,
            overwrite=overwrite,
            **_keywords(game, running, matches),
            progress=progress,
        )
    if json:
        print_json(result.to_dict())
    else:
        leaderboard.show(result)
    err.print(plain(f"Report: {folder / 'final' / 'report.html'}"), soft_wrap=True)


@league.command()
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
        _table(("Participant", "Status", "Place", "Baselines beaten", "Points"), rows)
    pages = graded[0].feedback.parent
    written = {"Grades": "grades.csv", "For Canvas": "canvas-import.csv", "Feedback": pages.name}
    for label, name in written.items():
        if pages.with_name(name).exists():
            err.print(plain(f"{label}: {pages.with_name(name)}"), soft_wrap=True)


def _say(text: str) -> None:
    out.print(plain(text), soft_wrap=True)


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A name and a status, and then numbers. Each row keeps to one line."""
    from rich.cells import cell_len

    from hn_tournaments.report.wording import short_names

    table = Table(box=None, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="left" if place < 2 else "right", no_wrap=True)
    room = max(12, out.width - 20 - sum(len(heading) + 2 for heading in headings[2:]))
    names = short_names([printable(str(row[0])) for row in rows], room, cell_len)
    for name, (_, *cells) in zip(names, rows, strict=True):
        table.add_row(plain(name, "bold"), *("" if cell is None else str(cell) for cell in cells))
    if rows:
        out.print("", table)


@contextmanager
def _resumable(how: str = "") -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        err.print(f"Stopped. Run the same command {how}to go on.")
        sys.exit(130)
