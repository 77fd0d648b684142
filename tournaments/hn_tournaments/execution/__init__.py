"""Playing a schedule: here, in workers or on a cluster."""
