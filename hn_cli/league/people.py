"""The subcommands that say who takes part."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hn_cli import options
from hn_cli.league.shared import Folder, Names, say
from hn_cli.terminal import err, plain, print_json
from hn_env.support.shell import quoted
from hn_env.support.text import printable
from hn_tournaments import league as leagues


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
        say("  ".join(printable(text) for text in (each.token, each.name, each.email) if text))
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
