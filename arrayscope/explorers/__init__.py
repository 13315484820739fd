"""One module or package a topic: plain arguments in, frozen dataclasses out."""
