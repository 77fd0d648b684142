"""Several seeds of one method, trained and reported as one."""
