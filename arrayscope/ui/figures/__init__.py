"""Charts and diagrams, one module a topic."""
