"""How a bot gets in: the check, the verdict, and the queue of uploads."""
