"""Pictures with sliders. Where widgets do not run, as on GitHub, a still picture stands in."""

import base64
from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from course_lib.layout import Layout, Swizzle, composition, leaves, size, unflatten
from course_lib.teaching.drawing.dispatch import draw
from course_lib.teaching.png import png_text


class Sliders:
    """`make(**values)`, drawn again when a slider moves. Each range is (lowest, first, highest)."""

    def __init__(self, make: Callable[..., Figure], **ranges: tuple[int, int, int]) -> None:
        import ipywidgets

        self._make = make
        self.sliders = {
            name: ipywidgets.IntSlider(first, low, high, description=name, continuous_update=False)
            for name, (low, first, high) in ranges.items()
        }
        self.image, self.complaint = ipywidgets.Image(format="png"), ipywidgets.Label()
        self.widget = ipywidgets.VBox(
            [*self.sliders.values(), self.complaint, ipywidgets.Box([self.image])]
        )
        self._redraw()
        for slider in self.sliders.values():
            slider.observe(self._moved, "value")

    def _redraw(self) -> None:
        self.picture = self._make(**{name: slider.value for name, slider in self.sliders.items()})
        self._png = png_text(self.picture)
        self.image.value, self.complaint.value = base64.b64decode(self._png), ""

    def _moved(self, _change: object) -> None:
        try:
            self._redraw()
        except ValueError as error:  # a setting that makes no sense keeps the last picture
            self.complaint.value = str(error)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        words = f"{self.picture!r} Run this cell for sliders: {', '.join(self.sliders)}."
        return self.widget._repr_mimebundle_() | {"image/png": self._png, "text/plain": words}


def explore_strides(layout: Layout, view: str = "memory", **options: Any) -> Sliders:
    """A slider for each stride of `layout`."""
    strides = leaves(layout.stride)
    highest = max(size(layout) + 4, *strides)

    def make(**chosen: int) -> Figure:
        varied = Layout(layout.shape, unflatten(chosen.values(), layout.shape))
        return draw(varied, view=view, **options)

    return Sliders(make, **{f"stride {i}": (min(d, 0), d, highest) for i, d in enumerate(strides)})


def explore_swizzle(layout: Layout, swizzle: Swizzle, **options: int) -> Sliders:
    """Sliders for a swizzle of a thread-value layout, above the queues at the banks."""

    def make(bits: int, base: int, shift: int) -> Figure:
        return draw(composition(Swizzle(bits, base, shift), layout), view="banks", **options)

    firsts = {"bits": swizzle.bits, "base": swizzle.base, "shift": swizzle.shift}
    return Sliders(make, **{name: (min(x, 0), x, max(x, 7)) for name, x in firsts.items()})
