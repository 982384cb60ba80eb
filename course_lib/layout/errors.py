"""The one exception that layouts raise."""

DEEPEST = 100  # the algebra recurses, and Python's stack is short
TOO_DEEP = f"tuples may nest at most {DEEPEST} deep"


class LayoutError(ValueError):
    """There is no such layout, or the values given do not fit together."""
