"""The shell, the theme and everything that pages draw with."""
