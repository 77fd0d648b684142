"""`hn submit PATH --to URL`."""

import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any, NoReturn

from rich.prompt import Confirm

from hn_cli import leaderboard
from hn_cli.check import show_report
from hn_cli.terminal import err, out, plain, print_json
from hn_tournaments.report.wording import counted

if TYPE_CHECKING:
    from hn_tournaments import RankedRow

_DOING = {"queued": "Waiting its turn", "checking": "Being checked", "playing": "Playing"}


def submit_to(url: str, path: str, token: str | None, trial: bool, json: bool) -> NoReturn:
    from hn_server import Connection

    said = None

    def tell(upload: dict[str, Any]) -> None:
        nonlocal said
        if said != (said := _doing(upload)):
            err.print(plain(said, "yellow" if upload["stalled"] else "dim"), soft_wrap=True)

    with Connection(url, token) as server:
        if not trial and (warning := server.late_warning()):
            err.print(plain(warning, "bold yellow"), soft_wrap=True)
            # A script can't be asked, and can go back to the version that stood.
            if sys.stdin.isatty() and not Confirm.ask("Send it all the same?", console=err):
                sys.exit(1)
        upload = server.send(path, trial=trial)
        sent = f"Sent to {server.league['league']}{' for a trial' * trial}, as {upload['name']}."
        err.print(plain(sent))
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
            if upload["status"] == "tried":
                _show_trial(upload)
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
    from hn_tournaments import CheckReport, Fault, Finding

    refused = upload["status"] == "refused"
    if check := upload["check"]:
        findings = [Finding(**finding) for finding in check["findings"]]
        show_report(CheckReport(upload["filename"], findings, check["log"] if refused else ""))
    # A verdict's message has its notes in it, with a capital. A trial's has not.
    for note in (each for each in upload["notes"] if each[1:] not in upload["message"]):
        out.print(plain(note, "yellow"), soft_wrap=True)
    if fault := upload.get("fault"):
        out.print(plain(f"Its first fault in play: {fault['summary']}", "yellow"), soft_wrap=True)
        leaderboard.show_fault(Fault(**fault))
    if refused:
        out.print("Refused:", end=" ", style="bold red")
    out.print(plain(upload["message"]), soft_wrap=True)


def _row(cells: dict[str, Any], **changes: Any) -> "RankedRow":
    from hn_tournaments import RankedRow

    known: dict[str, Any] = {each.name: cells.get(each.name) for each in fields(RankedRow)}
    known.update(worst_case=None, **changes)
    return RankedRow(**known)


def _show_trial(upload: dict[str, Any]) -> None:
    """Its row, beside that of the version which stands."""
    rows = [_row(upload["trial"], name="This trial")]
    if standing := upload["standing"]:
        rows.append(_row(standing, name=f"Your version {standing['version']}"))
    out.print()
    out.print(leaderboard.table(rows), crop=False)
    out.print("\nNothing has changed. To enter it, send it without --trial, or use your page.")


def _show_place(upload: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    """Its row, among its neighbours."""
    ranked = [_row(row) for row in rows if row["rank"]]
    for place, row in enumerate(ranked):
        if row.name == upload["entrant"]:
            out.print(f"\nRank {row.rank} of {len(ranked)}.\n", style="bold")
            out.print(leaderboard.table(ranked[max(0, place - 2) : place + 3]), crop=False)
