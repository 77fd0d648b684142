"""What the Gymnasium, PettingZoo and Stable-Baselines3 environments share."""
