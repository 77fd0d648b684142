from hn_env import Bot

class MyBot(Bot):
    def bid(self, view):
        return 2
