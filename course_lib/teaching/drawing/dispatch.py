"""`draw`, and the three places where a module can teach it something new."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import singledispatch
from typing import Any

from matplotlib.figure import Figure

from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.png import png_text

VIEWS: dict[str, Callable[..., Figure]] = {}
"""What `draw(..., view=NAME)` calls."""


@singledispatch
def grid_of(thing: Any, **options: Any) -> Grid:
    """The table that shows `thing`. A type registered here can stand beside others."""
    raise TypeError(f"draw has no picture for the {type(thing).__name__} {thing!r:.80}")


@grid_of.register
def _a_grid(grid: Grid) -> Grid:
    return grid


@singledispatch
def picture(thing: Any, **options: Any) -> Figure:
    """The whole picture of `thing`. Register a type here if one table is not enough."""
    return picture_of(grid_of(thing, **options))


def titled(things: tuple[Any, ...]) -> list[tuple[str, Any]]:
    """Each thing with its title: the key, if they came in one dict, and otherwise none."""
    if len(things) == 1 and isinstance(things[0], Mapping):
        return [(str(title), thing) for title, thing in things[0].items()]
    return [("", thing) for thing in things]


def under(title: str, grid: Grid) -> Grid:
    """`grid`, with one more line above its own title."""
    return replace(grid, title=f"{title}\n{grid.title}".strip())


def draw(*things: Any, view: str | None = None, **options: Any) -> Figure:
    """A picture of layouts or tensors, side by side. Pass one dict to give them titles.

    | `view` | takes | shows |
    |---|---|---|
    | none | layouts, tensors | the offset or the value at each coordinate |
    | `"memory"` | layouts | the same, above the memory that they point into |
    | `"storage"` | tensors | each view, beside the storage under it |
    | `"predicate"` | tiles of coordinates, shape | which cells lie inside the shape |
    | `"composition"` | outer, inner | which cells of the outer layout the inner one picks |
    | `"tiles"` | layout, tiler | which tile each cell falls in |
    | `"threads"` | thread-value layout, tile | which thread owns each cell |
    | `"sectors"` | thread-value layouts | the sectors that one request fetches |
    | `"banks"` | thread-value layouts, swizzles | the queue at each bank |

    The result is a matplotlib figure: end a cell with it, or call its `savefig`.
    """
    if not things:
        raise TypeError("draw needs something to draw, such as a layout or a tensor")
    if view is not None:
        if view not in VIEWS:
            raise ValueError(f"there is no view {view!r}; choose from {', '.join(sorted(VIEWS))}")
        return VIEWS[view](*things, **options)
    if len(things) == 1 and not isinstance(things[0], Mapping):
        return picture(things[0], **options)
    return picture_of([under(title, grid_of(thing, **options)) for title, thing in titled(things)])


def register(shell: Any) -> None:
    """Make everything that `draw` knows show itself as a picture in this IPython shell."""
    for kind in {*grid_of.registry, *picture.registry}:
        if kind.__module__.startswith("course_lib"):
            shell.display_formatter.formatters["image/png"].for_type(kind, _as_png)


def _as_png(thing: Any) -> str:
    return png_text(picture(thing))
