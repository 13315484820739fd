"""Runs a user's script and finds the lines where its numbers went wrong.

`client` and `report` are the server's side. Everything else runs in a worker: `watch` sees the
script's expressions, `numeric` follows its numbers, and `kinds` turns both into findings.
"""
