"""What each participant is told of what they handed in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from hn_tournaments.checking import CheckReport

_FAILURES = {
    "legal": "It doesn't play legally, ",
    "fast": "It is too slow: ",
    "reproducible": "It isn't reproducible: ",
}


@dataclass(frozen=True)
class Verdict:
    """What came of one participant's hand-in."""

    name: str
    status: Literal["accepted", "unchanged", "refused"]
    version: int | None = None
    """The one that stands now. After a refusal, that is the earlier one, if there is one."""
    late: bool = False
    check: "CheckReport | None" = None
    """None for an unchanged one."""
    notes: tuple[str, ...] = ()
    same_as: int | None = None
    """The earlier version that it brought back."""
    id: str | None = None
    email: str | None = None
    warning: str | None = None
    """For the organiser."""

    @property
    def message(self) -> str:
        """In words that can be forwarded as they are."""
        if self.status == "refused":
            stands = f" Your version {self.version} still stands." if self.version else ""
            said = f"Your entry was not accepted. {self.cause}{stands}"
        elif self.status == "unchanged":
            said = f"Your entry is unchanged, and stays at version {self.version}."
        elif self.same_as:
            said = f"Your version {self.same_as} is back, as version {self.version}."
        else:
            said = f"Your entry was accepted as version {self.version}."
        late = ["It is marked late."] * (self.late and self.status != "refused")
        return " ".join([said, *late, *map(_sentence, self.notes)])

    @property
    def cause(self) -> str:
        """Of a refusal."""
        assert self.check
        failed = next(finding for finding in self.check.findings if not finding.passed)
        return _sentence(_FAILURES.get(failed.check, "") + failed.detail)

    def to_dict(self) -> dict[str, Any]:
        check = self.check and self.check.to_dict()
        return {**vars(self), "check": check, "notes": list(self.notes), "message": self.message}


def lasting_part(message: str, notes: Sequence[str]) -> str:
    """A verdict's message without its notes, and without what later events can make untrue."""
    for note in notes:
        message = message.replace(f" {_sentence(note)}", "")
    return re.sub(r"( Your version \d+ still stands| It is marked late)\.$", "", message)


def _sentence(text: str) -> str:
    text = f"It {text[3:]}" if text.startswith("it ") else text
    return text if text.endswith((".", "?", "!")) else f"{text}."
