"""Every picture in the course, behind one call: `draw`.

To add a kind of picture, write a module here and import it below. It can use

- `Grid` and `picture_of` for tables of cells, `Picture` for a blank figure, and `style`'s colours;
- `@grid_of.register` for a type that is one table, or `@picture.register` for a whole figure;
  either makes `draw(thing)` work, and the thing show itself in a notebook;
- `VIEWS["name"] = function`, for `draw(..., view="name")`;
- `Sliders`, to make any of them move.
"""

from course_lib.teaching.drawing import hardware, layouts, simulated, style, tensors
from course_lib.teaching.drawing.dispatch import VIEWS, draw, grid_of, picture, register
from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.hardware import counted_beside_measured
from course_lib.teaching.drawing.sliders import Sliders, explore_strides, explore_swizzle
from course_lib.teaching.drawing.style import Picture
from course_lib.teaching.drawing.tensors import bytes_view

__all__ = [
    "VIEWS",
    "Grid",
    "Picture",
    "Sliders",
    "bytes_view",
    "counted_beside_measured",
    "draw",
    "explore_strides",
    "explore_swizzle",
    "grid_of",
    "hardware",
    "layouts",
    "picture",
    "picture_of",
    "register",
    "simulated",
    "style",
    "tensors",
]
