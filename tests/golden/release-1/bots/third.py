from hn_env import Bot


class Third(Bot):
    def bid(self, view):
        return view.purse // 3
