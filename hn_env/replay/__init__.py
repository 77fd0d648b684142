"""One match with its real cards, and its file."""

from typing import TYPE_CHECKING

from hn_env.support.imports import on_demand

if TYPE_CHECKING:
    from hn_env.replay.match import Deal, Lot, Recorder, Replay, Stake, record_match

__all__ = ["Deal", "Lot", "Recorder", "Replay", "Stake", "record_match"]

__getattr__ = on_demand(__name__, {"match": __all__})
