"""A first bot. Try `hn check examples/my_bot.py`, and then change it."""

from hn_env import Bot, View


class Thrifty(Bot):
    def bid(self, view: View) -> int:  # the most that I would pay, in chips; 0 passes
        return view.purse // 3
