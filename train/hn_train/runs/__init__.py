"""What a training run keeps in its folder."""
