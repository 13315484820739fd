"""List the exercises."""

import argparse
import json
import sys

from arrayscope.exercises.loading import load_catalog

_COLUMNS = ("id", "topic", "difficulty", "title")
_JSON_FIELDS = ("id", "title", "topic", "difficulty", "starter", "statement")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print JSON, with each statement and starter"
    )


def run(arguments: argparse.Namespace) -> int:
    catalog = load_catalog()
    exercises = catalog.exercises.values()
    for problem in catalog.problems:
        print(f"warning: {problem}", file=sys.stderr)
    if arguments.json:
        objects = [{name: getattr(each, name) for name in _JSON_FIELDS} for each in exercises]
        print(json.dumps(objects, indent=2))
        return 0
    rows = [_COLUMNS, *([getattr(each, name) for name in _COLUMNS] for each in exercises)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    return 0
