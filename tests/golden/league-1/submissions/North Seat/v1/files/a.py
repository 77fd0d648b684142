from hn_env import Bot

print("north talks")


class MyBot(Bot):
    def bid(self, view):
        return view.purse // 2
