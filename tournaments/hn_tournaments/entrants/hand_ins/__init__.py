"""What people hand in: files, archives, notebooks and a course's downloads.

These may come from strangers, so nothing here imports or runs any of it.
"""

from hn_tournaments.entrants.hand_ins.authors import Author as Author
from hn_tournaments.entrants.hand_ins.classes import read_hand_ins as read_hand_ins
from hn_tournaments.entrants.hand_ins.hand_in import HandIn as HandIn
from hn_tournaments.entrants.hand_ins.hand_in import read_hand_in as read_hand_in
from hn_tournaments.entrants.hand_ins.notebooks import program_in as program_in
