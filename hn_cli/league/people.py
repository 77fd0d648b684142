"""The subcommands that say who takes part."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hn_cli import options
from hn_cli.league.shared import Folder, Names, say, show_change
from hn_cli.terminal import err, plain, print_json
from hn_env.support.shell import quoted
from hn_env.support.text import printable
from hn_tournaments import league as leagues

# A change of names plays little or nothing, and only under the league's own limits.
Running = Annotated[options.Running, "limit", "in_process"]


def invite(
    folder: Folder,
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="Whom to invite.")] = None,
    roster: Annotated[
        Path | None, Option(metavar="FILE", help="A .csv or .xlsx, or a name on each line.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=HEADING",
            help="Which of the roster's columns is the name, first, last, id, email, username, "
            "team or alias. It may be repeated.",
        ),
    ] = None,
    team: Annotated[str | None, Option(help="The team that those named enter with.")] = None,
    renew: Annotated[
        bool, Option("--renew", help="Replace the tokens of those on the roster who have one.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Add participants, and show each one's token for the server, this once."""
    invitations = leagues.invite(
        folder, names or (), roster=roster, column=column or (), team=team, renew=renew
    )
    if json:
        print_json([asdict(each) for each in invitations])
        return
    for each in invitations:
        cells = (each.token, each.name, each.email, each.team, each.alias and f"as {each.alias}")
        say("  ".join(printable(text) for text in cells if text))
    if invitations:
        err.print("Keep these: only their hashes are stored. Invite someone again for a new one.")
        err.print(plain(f"They are for uploads to: hn serve {quoted(folder)}"), soft_wrap=True)


def revoke(folder: Folder, names: Names, json: options.Json = False) -> None:
    """End participants' tokens. Their entries stay."""
    revoked = leagues.revoke(folder, names)
    if json:
        print_json({"names": revoked})
    else:
        say(f"These now have no token: {', '.join(revoked)}.")


def extend(
    folder: Folder,
    names: Names,
    until: Annotated[
        str, Option(metavar="TIME", help='As in "2030-06-03 23:59", in the deadline\'s time zone.')
    ],
    json: options.Json = False,
) -> None:
    """Give people or teams more time. It counts for what they have handed in already too."""
    granted = leagues.extend(folder, names, until=until)
    if json:
        print_json([each.to_dict() for each in granted])
        return
    for each in granted:
        say(f"{each.name} has until {each.until:%Y-%m-%d %H:%M %Z}.")


def rename(
    folder: Folder,
    name: Annotated[str, Argument(metavar="NAME", help="A participant, by name, id or email.")],
    new_name: Annotated[str | None, Argument(metavar="NEW_NAME", help="Their new name.")] = None,
    alias: Annotated[
        str | None, Option(help='What the leaderboard calls them. "" takes an alias away.')
    ] = None,
    json: options.Json = False,
    *,
    running: Running,
) -> None:
    """Give a person or a team another name, or an alias. They keep their versions and token."""
    change = partial(leagues.rename, folder, name, new_name, alias=alias, **running.keywords)
    show_change(change, "Renamed", json)


def remove(folder: Folder, names: Names, json: options.Json = False, *, running: Running) -> None:
    """Take people or teams out of the league, with their tokens and their rows of grades."""
    show_change(partial(leagues.remove, folder, names, **running.keywords), "Removed", json)
