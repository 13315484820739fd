"""The shell, the theme and everything that pages draw with."""

from pathlib import Path

SHELL = Path(__file__).with_name("shell.py")
