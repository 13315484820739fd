"""Sees what a script does, without changing what it computes."""
