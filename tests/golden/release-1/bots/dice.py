from hn_env import BatchBot


class Dice(BatchBot):
    def bid_batch(self, views):
        return self.rng.integers(0, 16, len(views))
