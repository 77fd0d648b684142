from hn_env import Bot


class Most(Bot):
    def bid(self, view):
        return view.purse * 2 // 3
