"""A picture as text, which is how notebooks and results carry one."""

import base64
import io

from matplotlib.figure import Figure


def png_text(figure: Figure) -> str:
    """A figure as a PNG in base64, on white so that it reads in a dark theme too."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=90, bbox_inches="tight", facecolor="white")
    return base64.b64encode(buffer.getvalue()).decode()
