"""`hn submit`."""

import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hn_cli import leaderboard, options
from hn_cli.league.shared import Matches, Running
from hn_cli.terminal import err, out, plain, print_json
from hn_env import InputError
from hn_env.support.shell import quoted

if TYPE_CHECKING:
    from hn_tournaments.league import Verdict


def submit(
    to: Annotated[
        str,
        Option(
            metavar="DIR|URL", help="The league's folder, made if new, or its server's address."
        ),
    ],
    entrants: Annotated[
        list[str] | None,
        Argument(
            metavar="ENTRANT",
            help="Files, folders, notebooks, archives, or a course's download. With none, it just "
            "plays again.",
        ),
    ] = None,
    name: Annotated[
        str | None, Option(help="Whose it is. Default: its file's or folder's name.")
    ] = None,
    token: Annotated[
        str | None, Option(envvar="HN_TOKEN", help="For a server: the token that you were given.")
    ] = None,
    trial: Annotated[
        bool,
        Option("--trial", help="For a server: see the rank that it would get, and enter nothing."),
    ] = False,
    no_baselines: options.NoBaselines = False,
    matches: Matches = None,
    json: options.Json = False,
    *,
    game: options.Game,
    running: Running,
) -> None:
    """Check bots, store them in a league, play it, and show the changes in rank."""
    if "://" in to:
        local = name or no_baselines or matches or game != options.Game() or running.keywords
        _upload(to, entrants or (), token, trial, json, bool(local))
        return
    import hn_tournaments

    if _meant_for_a_server(to, token):
        raise InputError(
            f"A server's address starts as in http://{to} or https://{to}. For a folder, write "
            f"./{to} and give no --token."
        )
    if trial:
        raise InputError(
            "--trial is for a server's address. To try a bot among a league's entries on this "
            f"computer, run: hn tournament {quoted(to)} BOT"
        )
    verdicts: list[Verdict] = []
    try:
        with leaderboard.live() as progress:
            submitted = hn_tournaments.submit(
                entrants or (),
                to,
                name=name,
                rules=game.rules_if_given,
                **running.keywords,
                baselines=False if no_baselines else None,
                matches=matches,
                seed=game.seed,
                progress=progress,
                judged=verdicts.extend,
            )
    except (KeyboardInterrupt, InputError, OSError) as error:
        stopped = isinstance(error, KeyboardInterrupt)
        if not json:
            _show_verdicts(verdicts)
        _show_warnings(verdicts)
        if verdicts or (stopped and not entrants):
            _tell(f"Stored, but not played yet. To play, run: hn submit --to {quoted(to)}")
        elif stopped:
            _tell("Stopped. Run the same command again: what is stored already stays as it is.")
        if stopped:
            sys.exit(130)
        raise
    if json:
        print_json(submitted.to_dict())
    else:
        if submitted.result:
            leaderboard.show(submitted.result, submitted.ranks_before)
            out.print()
        _show_verdicts(verdicts)
    if submitted.result:
        _tell(f"Report: {Path(to, 'report.html')}")
    _show_warnings(verdicts)
    sys.exit(1 if submitted.refused else 0)


def _meant_for_a_server(to: str, token: str | None) -> bool:
    if token and token != os.environ.get("HN_TOKEN"):
        return True
    host = re.fullmatch(r"(localhost|[\w-]+(\.[\w-]+)+)(?P<port>:\d+)?(/.*)?", to)
    return bool(host and (host["port"] or token)) and not Path(to).is_dir()


def _upload(
    url: str, paths: Sequence[str], token: str | None, trial: bool, json: bool, local: bool
) -> None:
    if len(paths) != 1:
        raise InputError("A server takes one file or folder at a time.")
    if local:
        raise InputError(
            "A server's league has its own settings, and knows you by your token. "
            "Give only the file, --to, --token, --trial and --json."
        )
    from hn_cli.remote import submit_to

    submit_to(url, paths[0], token, trial, json)


def _tell(text: str) -> None:
    err.print(plain(text), soft_wrap=True)


def _show_verdicts(verdicts: Sequence["Verdict"]) -> None:
    from hn_tournaments import Fault

    for verdict in verdicts:
        if verdict.status != "refused":
            out.print(plain(_stored(verdict)), soft_wrap=True)
            for note in verdict.notes:
                out.print(plain(f"    {note}", "dim"), soft_wrap=True)
    for verdict in verdicts:
        if verdict.status == "refused" and verdict.check:
            out.print("Refused:", end=" ", style="bold red")
            out.print(plain(verdict.name, "bold"), soft_wrap=True)
            out.print(plain(f"    {verdict.message}"), soft_wrap=True)
            for finding in verdict.check.findings:
                leaderboard.show_fault(Fault("", finding.traceback, finding.view))
    if len(verdicts) > 1:
        counts = sorted(Counter(verdict.status for verdict in verdicts).items())
        out.print("\n" + ", ".join(f"{count:,} {status}" for status, count in counts), style="bold")


def _stored(verdict: "Verdict") -> str:
    name, version, late = verdict.name, verdict.version or 0, " It is marked late." * verdict.late
    if verdict.status == "unchanged":
        return f"{name} is unchanged, and stays at version {version}.{late}"
    if verdict.same_as:
        return f"Version {verdict.same_as} of {name} is back, as version {version}.{late}"
    replaces = f", which replaces version {version - 1}" * (version > 1)
    return f"Stored {name} as version {version}{replaces}.{late}"


def _show_warnings(verdicts: Sequence["Verdict"]) -> None:
    """Last of all, where they can't scroll away."""
    for warning in filter(None, (verdict.warning for verdict in verdicts)):
        err.print(plain("WARNING:", "bold black on yellow"), plain(warning, "bold"), soft_wrap=True)
