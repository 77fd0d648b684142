"""The end of a course: the points, the gradebook's file, and a page for each participant."""
