"""`hn submit PATH --to URL`."""

import sys
from typing import Any, NoReturn

from rich.prompt import Confirm

from hn_cli import leaderboard
from hn_cli.check import show_report
from hn_cli.terminal import err, out, plain, print_json
from hn_tournaments.report.wording import counted

_DOING = {"queued": "Waiting its turn", "checking": "Being checked", "playing": "Playing"}


def submit_to(url: str, path: str, token: str | None, json: bool) -> NoReturn:
    from hn_server import Connection

    said = None

    def tell(upload: dict[str, Any]) -> None:
        nonlocal said
        if said != (said := _doing(upload)):
            err.print(plain(said, "yellow" if upload["stalled"] else "dim"), soft_wrap=True)

    with Connection(url, token) as server:
        if warning := server.late_warning():
            err.print(plain(warning, "bold yellow"), soft_wrap=True)
            # A script can't be asked, and can go back to the version that stood.
            if sys.stdin.isatty() and not Confirm.ask("Send it all the same?", console=err):
                sys.exit(1)
        upload = server.send(path)
        err.print(plain(f"Sent to {server.league['league']}, as {upload['name']}."))
        try:
            upload = server.follow(upload, tell)
        except KeyboardInterrupt:
            err.print(plain(f"It stays in the queue. Follow it at {server.url}/me"), soft_wrap=True)
            sys.exit(130)
        if json:
            print_json(upload)
        else:
            _show(upload)
            if upload["status"] == "ranked":
                _show_place(upload, server.leaderboard()["leaderboard"])
            err.print(plain(f"Your page: {server.url}/me"), soft_wrap=True)
    sys.exit(1 if upload["status"] == "refused" else 0)


def _doing(upload: dict[str, Any]) -> str:
    if upload["stalled"]:
        return (
            "The queue is held up by a problem on the server, so tell the organiser. Your upload "
            "is safe, with its time, and you may stop waiting with Ctrl-C."
        )
    behind = f", behind {counted(upload['ahead'], 'other')}" if upload.get("ahead") else ""
    return f"{_DOING[upload['status']]}{behind}..."


def _show(upload: dict[str, Any]) -> None:
    from hn_tournaments import CheckReport, Finding

    refused = upload["status"] == "refused"
    if check := upload["check"]:
        findings = [Finding(**finding) for finding in check["findings"]]
        show_report(CheckReport(upload["filename"], findings, check["log"] if refused else ""))
    for note in upload["notes"]:
        out.print(plain(note, "yellow"), soft_wrap=True)
    if refused:
        out.print("Refused:", end=" ", style="bold red")
    out.print(plain(upload["message"]), soft_wrap=True)


def _show_place(upload: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    """Its row, among its neighbours."""
    from hn_tournaments import RankedRow

    no_duel: dict[str, Any] = {"worst_case": None}
    ranked = [RankedRow(**row | no_duel) for row in rows if row["rank"]]
    for place, row in enumerate(ranked):
        if row.name == upload["entrant"]:
            out.print(f"\nRank {row.rank} of {len(ranked)}.\n", style="bold")
            out.print(leaderboard.table(ranked[max(0, place - 2) : place + 3]), crop=False)
