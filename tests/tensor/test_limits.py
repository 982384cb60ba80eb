"""What would take gigabytes, or crash, is refused at once or abridged."""

import ctypes
import functools

import numpy as np
import pytest

from course_lib import layout
from course_lib.layout import Layout, LayoutError
from course_lib.tensor import Ptr, Tensor, copy, gemm, make_tensor, print_tensor


def test_a_large_tensor_is_printed_by_its_corner(capsys):
    print_tensor(Layout((8,) * 8), print_type=False)
    *table, note = capsys.readouterr().out.splitlines()
    assert [line.split() for line in table] == [
        [str(i + 8 * j) for j in range(8)] for i in range(8)
    ]
    assert note == "... 64 of 16,777,216 elements"


def test_a_huge_product_or_broadcast_is_refused():
    matrix, broadcast = make_tensor(Layout((4096, 4096), (0, 0))), make_tensor(Layout(2**40, 0))
    with pytest.raises(ValueError, match="68,719,476,736 products"):
        gemm(matrix, matrix, matrix)
    with pytest.raises(MemoryError, match="work on a slice"):
        copy(broadcast, broadcast)


@pytest.mark.parametrize(
    "call",
    [
        *(Layout, make_tensor, layout.size, layout.rank, layout.depth, layout.flatten),
        *(layout.leaves, layout.coalesce, layout.make_basis_like, layout.product),
        lambda deep: layout.idx2crd(0, deep),
        lambda deep: layout.congruent(deep, deep),
        lambda deep: layout.composition(Layout(4), deep),
        lambda deep: layout.logical_divide(Layout(4), deep),
        lambda deep: Layout(4)(deep),
    ],
)
def test_a_shape_nested_5000_deep_is_refused(call):
    with pytest.raises(LayoutError, match="100 deep"):
        call(functools.reduce(lambda inner, _: (inner,), range(5000), 2))


@pytest.mark.parametrize("view", [lambda a: a, memoryview, np.frombuffer, lambda a: a[1]])
def test_a_pointer_into_a_buffer_that_ctypes_has_moved_raises(view):
    array = (ctypes.c_double * 8 * 2)()
    pointer = Ptr(view(array), ctypes.c_double)
    pointer[0] = 1.5
    start = ctypes.addressof(array)
    ctypes.resize(array, 2**27)
    assert ctypes.addressof(array) != start
    for access in (lambda: pointer[0], Tensor(pointer, Layout(8)).tolist):
        with pytest.raises(BufferError, match="resize"):
            access()
