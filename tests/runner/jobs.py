"""A job target for the runner's tests."""


def execute(payload, emit):
    """Runs the payload as code, and returns its `result` or the name of what it raised."""
    names = {"emit": emit}
    try:
        exec(payload, names)
    except OSError as error:
        return type(error).__name__
    return names.get("result")
