"""What a league keeps in its folder, beside the versions and the results."""
