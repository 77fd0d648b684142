"""What a bot can play for."""

from typing import Literal

Objective = Literal["margin", "wins", "both"]

# By scoring, the tokens of margin that a win is worth to "both", for each lot of a match.
WINS_PER_LOT = {"winnings": 0.5, "stakes": 0.08, "profit": 0.04}
