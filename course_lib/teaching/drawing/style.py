"""One look for every picture in the course.

The colours are Okabe and Ito's, which stay apart for colour-blind readers. A picture has an opaque
white background, so it reads the same in a dark theme, and flat colours, so its PNG stays small.
"""

from typing import Any

from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from course_lib.teaching.png import png_text

__all__ = ["FILLS", "Picture", "category", "shade", "tint"]

BLUE, SKY, GREEN, YELLOW = "#0072B2", "#56B4E9", "#009E73", "#F0E442"
ORANGE, VERMILION, PURPLE = "#E69F00", "#D55E00", "#CC79A7"
INK, GREY, PALE, PAPER = "#1A1A1A", "#6B6B6B", "#F0F0F0", "#FFFFFF"
DPI = 90


def tint(colour: str, strength: float = 0.5) -> str:
    """`colour` thinned with white, so that dark text can stand on it.

    >>> tint("#000000", 0.5)
    '#808080'
    """
    red, green, blue = (1 - strength * (1 - channel) for channel in to_rgb(colour))
    return to_hex((red, green, blue))


FILLS = (
    tint(SKY, 0.45),
    tint(ORANGE, 0.65),
    tint(GREEN, 0.45),
    tint(YELLOW, 0.6),
    tint(BLUE, 0.6),
    tint(VERMILION, 0.65),
    tint(PURPLE, 0.5),
    tint(GREY, 0.3),
)


def category(number: int) -> str:
    """The fill for thread, tile or bank `number`. The eight repeat, so label the cell as well."""
    return FILLS[number % len(FILLS)]


def shade(fraction: float) -> str:
    """The fill for a quantity: from pale at 0 to blue at 1, in twelve steps."""
    return tint(BLUE, 0.14 + 0.48 * round(11 * min(max(fraction, 0), 1)) / 11)


class Picture(Figure):
    """A matplotlib figure that shows itself in a notebook. Its repr says in words what it shows."""

    def __init__(self, width: float, height: float, words: str = "", **options: Any) -> None:
        super().__init__(figsize=(width, height), dpi=DPI, facecolor=PAPER, **options)
        self.words = words

    def _repr_png_(self) -> str:
        return png_text(self)

    def __repr__(self) -> str:
        return f"<picture: {self.words}>"
