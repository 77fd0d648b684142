"""A bot's own notes on its rivals, kept from the views and the events that it is given."""

import numpy as np

from hn_env import events
from hn_env.engine.history import NOTES, note_views, recall_views
from hn_env.engine.observation import Observations
from hn_env.engine.state import Records, game_of
from hn_env.errors import InputError
from hn_env.rules import Rules
from hn_env.view import Ints, Views


class Notes:
    """The notes of a batch of seats, by `views.rows`. They start afresh with each match."""

    def __init__(self) -> None:
        self._rules: Rules | None = None
        self._records = np.zeros(0, NOTES)
        self._lots_left = 0

    def take(self, views: Views, sales: Ints) -> None:
        """Note the packed sale that followed each view."""
        if sales.shape != (len(views), events.LIMITS + views.rules.players):
            raise InputError(f"These {len(sales)} events are not the sales of {len(views)} views.")
        note_views(game_of(views.rules), views.packed, views.rows, sales, self._for(views))
        self._lots_left = views.lots_left.item(0) - 1

    def adopt(self, views: Views, records: Records) -> None:
        """Go on from notes that were taken elsewhere, one record for each view."""
        self._for(views)[views.rows] = records

    def recall(self, views: Views, out: Observations) -> None:
        """Fill in the history of each view's observation."""
        if len(views):
            recall_views(game_of(views.rules), views.packed, views.rows, self._for(views), out)

    def _for(self, views: Views) -> Records:
        rows = int(views.rows.max()) + 1
        if views.lots_left.item(0) > self._lots_left or views.rules != self._rules:
            self._rules, self._records = views.rules, np.zeros(rows, NOTES)
            self._lots_left = views.lots_left.item(0)
        elif rows > len(self._records):
            self._records = np.append(self._records, np.zeros(rows - len(self._records), NOTES))
        return self._records
