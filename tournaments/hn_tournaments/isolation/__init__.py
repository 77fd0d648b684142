"""Running a stranger's bot in a process of its own."""
