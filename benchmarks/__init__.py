"""Measures each figure beside its baseline, in one run, against a real server."""
