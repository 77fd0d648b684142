"""The forward model: playing on from what a seat can see, to find what a bid is worth."""
