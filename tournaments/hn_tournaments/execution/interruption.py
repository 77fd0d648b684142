"""How another thread tells a run to stop, or to go on without an entrant."""

from collections.abc import Iterable

from hn_tournaments.faults import CancelledRunError


class EntrantDroppedError(CancelledRunError):
    """The loop that plays a schedule goes on from this. Any other work is cancelled by it."""


class Interruption:
    """Any thread may set `stopped`, or add to `dropped`. The run's own thread does the rest."""

    def __init__(self) -> None:
        self.stopped = False
        self.dropped: set[str] = set()
        self._present: frozenset[str] = frozenset()

    def expect(self, names: Iterable[str]) -> None:
        """These entrants are in the run, so that dropping one interrupts it."""
        self._present = frozenset(names)

    def is_due(self) -> bool:
        return self.stopped or bool(self._present & self.dropped)

    def heed(self) -> None:
        if self.stopped:
            raise CancelledRunError("The run was told to stop.")
        if names := self._present & self.dropped:
            raise EntrantDroppedError(f"{min(names)} was withdrawn from the run.")

    def take_dropped(self) -> frozenset[str]:
        """Those whom the run must now leave out. It is no longer interrupted for them."""
        names = self._present & self.dropped
        self._present -= names
        return names
