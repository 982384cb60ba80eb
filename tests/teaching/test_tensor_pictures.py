import array
import ctypes

import pytest

from course_lib.lessons.l09_kernel_arguments import pictures as descriptors
from course_lib.teaching.drawing import draw, grid_of, tensors
from course_lib.tensor import (
    Layout,
    Ptr,
    Tensor,
    as_strided,
    identity_tensor,
    make_tensor,
    zipped_divide,
)


def numbered(length):
    return Tensor(Ptr(array.array("i", range(100, 100 + length))), Layout(length))


@pytest.fixture
def drawn(monkeypatch):
    """Makes a view return its grids, in place of their picture."""
    for module in (tensors, descriptors):
        monkeypatch.setattr(module, "picture_of", lambda *rows: rows)


def test_a_tensor_shows_its_values_and_marks_those_outside_the_storage():
    grid = grid_of(numbered(3).with_layout(Layout((2, 2), (2, 1))))
    assert grid.labels == {(0, 0): "100", (0, 1): "101", (1, 0): "102", (1, 1): "?"}
    assert grid.outlined == {(1, 1)} and "outside" in grid.note


def test_a_view_and_its_storage_share_colours_and_overlap_is_marked(drawn):
    [(storage, view)] = draw(as_strided(numbered(8), (2, 2), (2, 2), 1), view="storage")
    assert set(storage.fills) == {(0, 1), (0, 3), (0, 5)} and storage.outlined == {(0, 3)}
    assert storage.fills[0, 1] == view.fills[0, 0] != view.fills[1, 1] == storage.fills[0, 5]


def test_a_long_storage_is_cropped_around_the_view(drawn):
    [(storage, _)] = draw(as_strided(numbered(5000), (3,), (1,), 4000), view="storage")
    assert [storage.labels[cell] for cell in sorted(storage.fills)] == ["4100", "4101", "4102"]
    assert 4000 in storage.column_names and "cropped" in storage.caption


def test_a_predicate_marks_the_overhang(drawn):
    tile = zipped_divide(identity_tensor((3, 3)), (2, 2))[(None, None), (1, 0)]
    [[grid]] = draw(tile, (3, 3), view="predicate")
    assert grid.outlined == {(1, 0), (1, 1)} and grid.labels[1, 1] == "(3,1)"


def test_a_struct_shows_its_padding(drawn):
    fields = [("n", ctypes.c_int32), ("data", ctypes.c_void_p)]
    [grid] = descriptors.structs({"s": type("S", (ctypes.Structure,), {"_fields_": fields})})
    assert [grid.labels[0, j] for j in range(4)] == ["n", "pad", "data", ""]


@pytest.mark.parametrize(
    "tensor",
    [
        make_tensor(()),
        make_tensor((0, 3)),
        make_tensor(Layout((2**30, 2**30), (0, 0))),
        Tensor(Ptr(64, ctypes.c_int), Layout(3)),
        Tensor(Ptr(array.array("d", [float("nan"), float("inf"), 1])), Layout(3)),
        Tensor(Ptr(b"\xff" * 8, ctypes.c_wchar), Layout(2)),
        make_tensor(2, ctypes.c_wchar),
    ],
    ids=["0-d", "empty", "huge", "wild", "nan", "no characters", "nul"],
)
@pytest.mark.filterwarnings("error")
def test_awkward_tensors_can_be_drawn(tensor):
    for picture in (draw(tensor), draw(tensor.accessor), draw(tensor, view="storage")):
        assert picture._repr_png_().startswith("iVBOR")


def test_a_view_needs_storage():
    with pytest.raises(TypeError, match="over a Ptr"):
        draw(identity_tensor(3), view="storage")
