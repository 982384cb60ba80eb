"""A stored picture in words, for a reader who cannot see it. The site uses this too."""

import re
from typing import Any


def description(output: Any, heading: str) -> str:
    """The section that a picture is in, and what its output says in plain text.

    >>> description({"data": {"text/plain": "<picture: 9 blocks>"}}, "One long row")
    'One long row: 9 blocks'
    >>> description({"data": {"text/plain": "<Figure size 9x6 with 1 Axes>"}}, "One long row")
    'One long row'
    """
    text = "".join(output["data"].get("text/plain", ""))
    if found := re.match(r"<picture: (.*)>", text, re.DOTALL):
        text = found[1]
    elif text.startswith("<"):
        text = ""
    return ": ".join(filter(None, [heading, "; ".join(text.splitlines())]))
