"""Lesson 18's pictures: rows over memory, a gradient's way back, and the road that a call takes."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from course_lib.teaching.drawing.grid import Grid, picture_of
from course_lib.teaching.drawing.style import Picture, category
from course_lib.topk import dispatch, shortcuts


def rows_in_memory(title: str, view: Tensor, show_values: bool = False) -> Grid:
    """The whole storage under `view`, with each element coloured by the row that it is in."""
    size = view.untyped_storage().nbytes() // view.itemsize
    offsets = torch.arange(size).as_strided(view.shape, view.stride(), view.storage_offset())
    rows = offsets.reshape(-1, view.shape[-1]).tolist()
    row_at = {offset: m for m, row in enumerate(rows) for offset in row}
    labels = dict(enumerate(view.as_strided((size,), (1,), 0).tolist())) if show_values else row_at
    return Grid(
        1,
        size,
        labels={(0, offset): f"{label:g}" for offset, label in labels.items()},
        fills={(0, offset): category(m) for offset, m in row_at.items()},
        column_names=range(size),
        title=title,
    )


def misread_rows(rows: Tensor) -> Picture:
    """Where the rows of a view are, above where a kernel that assumes m * N + j looks for them."""
    assumed = rows.as_strided(rows.shape, (rows.shape[1], 1))
    return picture_of(
        rows_in_memory(f"The rows, one colour each: strides {rows.stride()}", rows, True),
        rows_in_memory(f"What the kernel reads: strides {assumed.stride()}", assumed, True),
    )


def views_in_memory(views: Mapping[str, Tensor]) -> Picture:
    """For each view, the number of the row that each cell of memory belongs to."""
    return picture_of(*(
        rows_in_memory(f"{name}: shape {tuple(view.shape)}, strides {view.stride()}", view)
        for name, view in views.items()
    ))  # fmt: skip


def _strip(title: str, values: Tensor, places: Sequence[int], names: Sequence[object]) -> Grid:
    return Grid(
        1,
        len(values),
        labels={(0, j): f"{value:g}" for j, value in enumerate(values.tolist())},
        fills={(0, j): category(rank) for rank, j in enumerate(places)},
        column_names=names,
        title=title,
    )


def there_and_back(
    scores: Tensor, indices: Tensor, values_grad: Tensor, scores_grad: Tensor
) -> Picture:
    """One row's winners on the way forward, and their gradients on the way back."""
    columns, winners, ranks = range(len(scores)), indices.tolist(), range(len(indices))
    return picture_of(
        [
            _strip("forward: the scores", scores, winners, columns),
            _strip("→ gathered into the values", scores[indices], ranks, ranks),
        ],
        [
            _strip("backward: their gradient", scores_grad, winners, columns),
            _strip("← scattered from the values' gradient", values_grad, ranks, ranks),
        ],
    )


STOPS = {
    "api.topk": "topk",
    "shortcuts.find": "seen before?",
    "overriding._routed": "override",
    "torch_op._batched": "vmap rule",
    "torch_op._differentiable": "operator",
    "torch_op.empty_results": "fake",
    "dispatch.look_up": "look-up",
    "dispatch.prepare": "prepare",
    "reference.topk": "kernel",
    "gradients._hand_back": "autograd",
}


def roads(calls: Mapping[str, Callable[[], object]]) -> Picture:
    """Make each call, on CPU tensors, and number the parts of the library that it goes through."""
    dispatch._launchers.clear()  # so that the first call is a first call each time
    shortcuts.known.clear()
    cells = {}
    for i, call in enumerate(calls.values()):
        for order, stop in enumerate(name for name in _entered(call) if name in STOPS):
            cells[i, list(STOPS).index(stop)] = order + 1
    grid = Grid(
        len(calls),
        len(STOPS),
        labels=cells,
        fills={cell: category(cell[1]) for cell in cells},
        row_names=list(calls),
        column_names=list(STOPS.values()),
        title="The stops on each call's road, in order",
    )
    return picture_of(grid)


def _entered(call: Callable[[], object]) -> list[str]:
    """The functions of `course_lib.topk` that `call()` enters, as "module.function"."""
    entered = []

    def record(frame: Any, event: str, argument: Any) -> None:
        package, _, module = frame.f_globals.get("__name__", "").rpartition(".")
        if event == "call" and package == "course_lib.topk":
            entered.append(f"{module}.{frame.f_code.co_name}")

    before = sys.getprofile()
    sys.setprofile(record)
    try:
        call()
    finally:
        sys.setprofile(before)
    return list(dict.fromkeys(entered))
