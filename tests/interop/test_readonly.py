"""The read-only wrappers keep a tensor shared, stay out of overrides, and refuse stores."""

import gc
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.interop import ConstDLPackWrapper, ConstTensorWrapper, any_cow, const_address

WRAPPERS = [ConstTensorWrapper, ConstDLPackWrapper]


@st.composite
def views(draw):
    """A function that takes the same strided view of any tensor of 200 elements."""
    shape = draw(st.lists(st.integers(1, 4), max_size=3))
    strides = [draw(st.integers(0, 15)) for _ in shape]
    offset = draw(st.integers(0, 50))
    return lambda tensor: tensor.as_strided(shape, strides, offset)


dtypes = st.sampled_from([torch.uint8, torch.float16, torch.float32, torch.int64, torch.complex128])
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


class Spy(torch.Tensor):
    """Records each entry to its override, in which it builds and uses both wrappers."""

    entries: list[str]

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        cls.entries.append(func.__name__)
        return [everything_about(kind(args[0])) for kind in WRAPPERS], any_cow(args[0])


def everything_about(wrapper):
    if isinstance(wrapper, ConstTensorWrapper):
        address = wrapper.data_ptr()
    else:
        address = np.from_dlpack(wrapper).ctypes.data
    return address, repr(wrapper), *description(wrapper)


def description(t):
    modes = [(t.size(d), t.stride(d)) for d in range(-t.ndim, t.ndim)]
    whole = t.shape, t.size(), t.stride(), t.storage_offset(), t.ndim, t.dim()
    return t.dtype, t.device, t.element_size(), whole, modes


@seeded
@given(views(), dtypes)
def test_the_const_address_is_the_data_pointer_and_nothing_is_copied(view, dtype):
    original = torch.arange(200).to(dtype)
    expected = view(original).data_ptr()
    shared = view(torch._lazy_clone(original))
    assert const_address(shared) == expected
    for kind in WRAPPERS:
        address, _, *described = everything_about(kind(shared))
        assert (address, *described) == (expected, *description(shared))
    assert any_cow(shared) and any_cow(original)


def test_any_cow_follows_the_sharing():
    plain, original = torch.zeros(3), torch.zeros(3)
    shared = torch._lazy_clone(original)
    assert not any_cow() and not any_cow(plain)
    assert any_cow(plain, shared) and any_cow(shared[1:], plain)
    shared += 1
    assert not any_cow(plain, shared)


def test_a_wrapper_follows_its_tensor_when_a_write_moves_it():
    original = torch.zeros(3)
    shared = torch._lazy_clone(original)
    wrapper = ConstTensorWrapper(shared)
    shared += 1
    assert wrapper.data_ptr() == shared.data_ptr() != const_address(original)


def test_a_wrapper_made_inside_an_override_does_not_enter_it_again():
    shared = torch._lazy_clone(torch.rand(4, 6))[1:, ::2]
    expected = [everything_about(kind(shared)) for kind in WRAPPERS]
    Spy.entries = []
    assert torch.sum(shared.as_subclass(Spy)) == (expected, True)
    assert Spy.entries == ["sum"]


@pytest.mark.parametrize("kind", WRAPPERS)
def test_what_is_not_a_strided_tensor_is_refused(kind):
    with pytest.raises(TypeError, match="not list"):
        kind([1.0])
    with pytest.raises(ValueError, match="sparse"):
        kind(torch.eye(2).to_sparse())


@seeded
@given(views(), dtypes)
def test_a_dlpack_export_has_the_values_and_is_read_only(view, dtype):
    shared = view(torch._lazy_clone(torch.arange(200).to(dtype)))
    lent = np.from_dlpack(ConstDLPackWrapper(shared))
    assert lent.tolist() == shared.clone().tolist()
    with pytest.raises(ValueError, match="read-only"):
        lent[...] = 0
    assert any_cow(shared)


def test_a_dlpack_export_takes_empty_tensors_and_parameters():
    assert np.from_dlpack(ConstDLPackWrapper(torch.empty(0, 3))).shape == (0, 3)
    assert np.from_dlpack(ConstDLPackWrapper(torch.nn.Parameter(torch.ones(2)))).tolist() == [1, 1]


def test_a_dlpack_export_keeps_the_memory_alive_for_as_long_as_it_lives():
    tensor = torch.arange(5.0)
    storage = weakref.ref(tensor.untyped_storage())
    lent = np.from_dlpack(ConstDLPackWrapper(tensor))
    del tensor
    gc.collect()
    assert storage() is not None and lent.tolist() == [0, 1, 2, 3, 4]
    del lent
    gc.collect()
    assert storage() is None


def test_a_lazily_conjugated_tensor_is_not_exported_with_wrong_values():
    with pytest.raises(BufferError, match="resolve_conj"):
        ConstDLPackWrapper(torch.tensor([1j]).conj()).__dlpack__()


@pytest.mark.parametrize("take", [const_address, ConstTensorWrapper, ConstDLPackWrapper])
def test_a_view_whose_memory_is_not_its_value_is_refused(take):
    conjugated = torch.ones(4, dtype=torch.complex64).conj()
    for view in (conjugated, conjugated.imag):
        with pytest.raises(ValueError, match="resolve_neg"):
            take(view)
        take(view.resolve_conj().resolve_neg())
