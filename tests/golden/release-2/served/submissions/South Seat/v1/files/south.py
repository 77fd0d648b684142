from hn_env import Bot


class Mine(Bot):
    def bid(self, view):
        return view.purse // 2
