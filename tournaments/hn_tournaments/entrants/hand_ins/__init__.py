"""What people hand in: files, archives, notebooks and a course's downloads.

These may come from strangers, so nothing here imports or runs any of it.
"""

from hn_tournaments.entrants.hand_ins.classes import read_hand_ins
from hn_tournaments.entrants.hand_ins.contents import MAX_DEPTH
from hn_tournaments.entrants.hand_ins.courses import Participant
from hn_tournaments.entrants.hand_ins.hand_in import HandIn, fingerprint, read_hand_in
from hn_tournaments.entrants.snapshots import MAX_BYTES, MAX_FILES

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "MAX_FILES",
    "HandIn",
    "Participant",
    "fingerprint",
    "read_hand_in",
    "read_hand_ins",
]
