"""A deadline, which always has a time zone."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hn_env import InputError

_WRITTEN = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)[T ](?P<time>\d\d?:\d\d(:\d\d(\.\d+)?)?) ?"
    r"((UTC|GMT)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?|(?P<zone>[A-Za-z][\w/+-]*))?"
)
_EXAMPLE = '"2030-05-31 23:59 Europe/Berlin" or "2030-05-31 23:59 +02:00"'


def now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Deadline:
    moment: datetime

    @classmethod
    def parse(cls, value: object, zone: tzinfo | None = None) -> Self:
        """From text, or from a date and time as Python and TOML have them.

        `zone` is for one that names none.
        """
        if isinstance(value, datetime) and value.tzinfo:
            return cls(value)
        text = value.isoformat() if isinstance(value, date) else " ".join(str(value).split())
        written = _WRITTEN.fullmatch(text)
        if not written:
            raise InputError(
                f"The deadline {text!r} must be a date, a time and a time zone, as in {_EXAMPLE}."
            )
        if not written["sign"] and not written["zone"]:
            if zone:
                return cls.parse(f"{text} {str(cls(datetime.now(zone))).rpartition(' ')[2]}")
            raise InputError(f"The deadline {text!r} needs a time zone, as in {_EXAMPLE}.")
        hour, _, rest = written["time"].partition(":")
        offset = f"{written['sign']}{written['hours'] or '':0>2}:{written['minutes'] or '00'}"
        try:
            moment = datetime.fromisoformat(
                f"{written['day']}T{hour:0>2}:{rest}{offset if written['sign'] else ''}"
            )
        except ValueError as error:
            raise InputError(f"The deadline {text!r} is no real time: {error}.") from None
        return cls(_in_zone(moment, written["zone"]) if written["zone"] else moment)

    @property
    def ends(self) -> datetime:
        """The first late moment. A deadline includes its last minute, or second if it names one."""
        moment = self.moment.astimezone(UTC)
        last = "microseconds" if moment.microsecond else "seconds" if moment.second else "minutes"
        return moment + timedelta(**{last: 1})

    def passed(self, at: datetime | None = None) -> bool:
        return (at or now()) >= self.ends

    def __str__(self) -> str:
        """As `parse` reads it."""
        moment = self.moment
        exact = moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")
        clock, offset = exact[:-6], exact[-6:]
        zone = getattr(moment.tzinfo, "key", None) or (offset if moment.utcoffset() else "UTC")
        return f"{clock} {zone}"


def _in_zone(moment: datetime, name: str) -> datetime:
    try:
        moment = moment.replace(tzinfo=UTC if name.upper() in ("Z", "UTC") else ZoneInfo(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"There is no time zone {name!r}. Write it as in {_EXAMPLE}.") from None
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise InputError(
            f"The clocks change in {name} at {moment:%Y-%m-%d %H:%M}, so that time comes twice or "
            "never. Give an offset such as +02:00 in place of the zone."
        )
    return moment
