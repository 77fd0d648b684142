"""The people at a live table: what each sees, what each is asked, and what each has answered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hn_env.errors import InputError, whole_number
from hn_env.picture.moment import Moment

# After so many questions in a row without an answer, the others wait no longer.
MOST_SILENCES = 2

Absence = Literal["left", "away", "silent"]


class Question(NamedTuple):
    number: int
    kind: Literal["limit", "enter", "stay", "till"]
    """A sealed limit; a first limit in an open outcry; whether to stay in it; the till."""
    most: int
    advice: int
    """What the seat's bot would answer."""
    price: int | None = None
    """The price that has been called, while he may stay or drop out. Any answer drops out."""


@dataclass
class Sitter:
    """A person in a seat. While there is an `absence`, the seat's bot plays for him."""

    moment: Moment
    question: Question | None = None
    answer: int | None = None
    absence: Absence | None = None
    silences: int = 0
    hurried: bool = False

    @property
    def awaited(self) -> bool:
        return bool(self.question and self.answer is None and not self.absence)

    def reply(self, number: object, chips: object) -> None:
        if not self.question or self.question.number != number:
            raise InputError("That came too late: the table has moved on.")
        if self.answer is not None and self.answer != chips:
            raise InputError("You have answered already.")
        self.answer = whole_number("The amount, in chips,", chips, 0, self.question.most)
        self.silences = 0

    def decision(self) -> int:
        """Close the question. Someone who has said nothing passes."""
        question, answer = self.question, self.answer
        assert question
        self.question = self.answer = None
        if answer is not None:
            return answer
        if self.absence:
            return question.advice
        self.silences += 1
        if self.silences >= MOST_SILENCES:
            self.absence = "silent"
        return 0


class Sitters(dict[int, Sitter]):
    """By seat."""

    def tell(self, change: Callable[[Moment], Moment]) -> float:
        """Move everybody on to the next moment, and say how long that takes to see."""
        for sitter in self.values():
            sitter.moment = change(sitter.moment)
        return max(sitter.moment.seconds for sitter in self.values())

    def seen_by(self, viewer: int) -> Moment:
        """The viewer's moment, with who is thinking and who has gone."""
        moment = self[viewer].moment
        for seat, sitter in self.items():
            if sitter.absence:
                moment = moment.with_seat(seat, name=f"{moment.seats[seat].name} (bot)")
            # Whether somebody is about to drop out is his secret until the next call.
            elif seat != viewer and sitter.question and sitter.question.kind != "stay":
                says, mood = ("thinking…", "in") if sitter.awaited else ("ready", "plain")
                moment = moment.with_seat(seat, says=says, mood=mood)
        return moment
