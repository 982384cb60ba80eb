"""Bounds, alignment, unwritten and read-only memory, atomics, and the counts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.layout import Request
from course_lib.teaching.simulator.faults import Fault, Line
from course_lib.teaching.simulator.ptx import SharedArray

from .harness import aligned, assert_found, assert_gives, fault_of, run

LOCAL = ".local .align 16 .b8 mine[16]; mov.u64 %far, mine;"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Fault.OUT_OF_BOUNDS, "st.global.u32 [%xt+772], 1;  // !"),
        (Fault.OUT_OF_BOUNDS, "ld.global.u32 %v, [%xt+-4];  // !"),
        (Fault.OUT_OF_BOUNDS, "mov.u64 %far, 0; ld.u32 %v, [%far];  // !"),
        (Fault.OUT_OF_BOUNDS, "st.shared.u32 [%st+3844], 1;  // !"),
        (Fault.OUT_OF_BOUNDS, "st.shared.u32 [%st+-4], 1;  // !"),
        (
            Fault.OUT_OF_BOUNDS,
            f"{LOCAL} mad.wide.u32 %far, %t, 4, %far; st.local.u32 [%far], 1; // !",
        ),
        (Fault.MISALIGNED, "ld.global.v2.u32 {%v, %w}, [%xt];  // !"),
        (Fault.UNINITIALISED, "ld.shared.u32 %v, [%st];  // !\nst.global.u32 [%yt], %v;"),
        (Fault.UNINITIALISED, "red.shared.add.u32 [%s], 1;  // !"),
        (Fault.UNINITIALISED, f"{LOCAL} ld.local.u32 %v, [%far];  // !\nst.global.u32 [%yt], %v;"),
        (Fault.UNDEFINED, "div.u32 %v, 100, %t;  // !\nst.global.u32 [%yt], %v;"),
    ],
)
def test_a_bad_access_is_found(kind, body):
    assert_found(kind, body)


def test_a_pointer_may_not_stray_into_the_next_tensor():
    both = aligned(np.zeros(128, np.int32))
    fault = fault_of("st.global.u32 [%xt+4], 1;", x=both[:64], y=both[64:])
    assert (fault.kind, fault.buffer, fault.element) == (Fault.OUT_OF_BOUNDS, "x", 64)
    assert fault.parties[0].threads == (63,) and not both.any()


def test_a_pointer_may_be_chosen_or_come_from_memory():
    assert_gives([5, 0], "selp.b64 %far, %yt, %xt, %p; st.global.u32 [%far], 5;")
    table = "@%p st.global.u64 [%x], %y; bar.sync 0; ld.global.u64 %far, [%x];"
    assert_gives(range(64), table + "mad.wide.u32 %far, %t, 4, %far; st.u32 [%far], %t;")


def test_the_gap_between_two_rows_is_out_of_bounds():
    rows = aligned(np.zeros((2, 40), np.int32))[:, :32]
    fault = fault_of("st.global.u32 [%xt], 1;", x=rows)
    assert (fault.kind, fault.element) == (Fault.OUT_OF_BOUNDS, 32) and "gap" in str(fault)
    done = run("st.global.u32 [%xt], 1;", x=rows, threads=32, marks={"unwritten": True})
    assert done.buffers[0].never_written() == list(range(40, 72))


def test_a_shared_array_has_a_name_and_bounds():
    arrays = [SharedArray("first", 0, 128, 4), SharedArray("second", 128, 128, 4)]
    body = "st.shared.u32 [%st], 1;"
    traffic = run(body, shared_arrays=arrays).record.traffic
    assert [(each.buffer, each.element.max()) for each in traffic] == [
        ("first", 31),
        ("second", 31),
    ]
    place, line = (traffic[0].line.file, 1, 0), Line("elsewhere.py", 3)
    known = {"shared_names": {place: ["first"]}, "lines": {place: line}}
    fault = fault_of(body, shared_arrays=arrays, **known)
    assert (fault.buffer, fault.element, fault.parties[0].line) == ("first", 32, line)


def test_marked_tensors_are_guarded():
    x = aligned(np.zeros(64, np.int32))
    for body in "st.global.u32 [%xt], 1;  // !", "red.global.add.u32 [%xt], 1;  // !":
        assert_found(Fault.READ_ONLY, body, x=x, marks={"read_only": True})
    assert not x.any()
    copy = "ld.global.u32 %v, [%xt];  // !\nst.global.u32 [%yt], %v;"
    assert_found(Fault.UNINITIALISED, copy, marks={"unwritten": True})
    assert_gives([3] * 64, "st.global.u32 [%xt], 3;" + copy, marks={"unwritten": True})


@pytest.mark.parametrize(("bits", "a", "b"), [(32, "%i", "%j"), (64, "%d0", "%d1")])
def test_a_parameter_may_be_picked_by_its_address(bits, a, b):
    body = f"""
    mov.b{bits} {a}, x; mov.b{bits} {b}, y; selp.b{bits} {a}, {b}, {a}, %p;
    ld.param.u64 %far, [{a}]; ld.global.u32 %v, [%far+800]; st.global.u32 [%yt], %v;
    """
    assert_gives([0, 200, 200], body)


HALF_WRITTEN = """
    setp.lt.u32 %q, %t, 16; @%q st.shared.u32 [%st], %t;
    ld.shared.u32 %v, [%st];  // !
    add.u32 %v, %v, 1;
"""


@pytest.mark.parametrize(
    ("harmless", "harmful"),
    [
        ("selp.b32 %v, %v, 0, %q;", "selp.b32 %v, 0, %v, %q;"),
        ("@!%q mov.b32 %v, 0;", "@%q mov.b32 %v, 0;"),
        ("shfl.sync.idx.b32 %v, %v, 0, 31, -1;", "shfl.sync.idx.b32 %v, %v, 16, 31, -1;"),
        (
            "setp.eq.u32 %p, %v, 1; and.pred %p, %p, %q; @!%p ret;",
            "setp.eq.u32 %p, %v, 1; or.pred %p, %p, %q; @!%p ret;",
        ),
    ],
)
def test_an_unwritten_value_is_a_fault_only_if_it_is_used(harmless, harmful):
    assert_gives([1], HALF_WRITTEN + harmless + "st.global.u32 [%yt], %v;", threads=32)
    assert_found(
        Fault.UNINITIALISED, HALF_WRITTEN + harmful + "st.global.u32 [%yt], %v;", threads=32
    )


def test_triton_may_move_a_doubtful_value_to_a_thread_that_masks_it():
    body = """
    div.u32 %v, 64, %t;  // !
    st.shared.u32 [%st], %v; bar.sync 0; xor.b32 %a, %st, 4; ld.shared.u32 %v, [%a];
    setp.ne.u32 %q, %t, {}; @%q st.global.u32 [%yt], %v;
    """
    assert_gives([64, 0, 21, 32], body.format(1), replicated=True)
    assert_found(Fault.UNDEFINED, body.format(0), replicated=True)


@pytest.mark.parametrize("operation", ["add.u32", "inc.u32"])
def test_atomics_take_turns_in_an_order_that_the_seed_shuffles(operation):
    amount = 1 if operation == "add.u32" else 1000
    body = f"atom.global.{operation} %v, [%x], {amount}; st.global.u32 [%yt], %v;"
    plain, shuffled = (run(body, threads=100, seed=seed) for seed in (None, 1))
    assert plain.y[:100].tolist() == sorted(shuffled.y[:100]) == list(range(100))
    assert plain.x[0] == shuffled.x[0] == 100 and (plain.y != shuffled.y).any()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 63), min_size=1, max_size=64), st.sampled_from([1, 2, 4]))
def test_the_counts_are_those_of_the_layout_lessons(indices, words):
    size, threads = 4 * words, len(indices)
    load = f".v{words}.u32 {{{', '.join(f'%r{i}' for i in range(words))}}}".replace(".v1", "")
    body = f"""
    ld.global.u32 %i, [%xt]; mad.wide.u32 %far, %i, {size}, %y; mad.lo.u32 %a, %i, {size}, %s;
    ld.global{load}, [%far]; ld.shared{load}, [%a];
    """
    _, far, near = run(body, threads=threads, x=aligned(np.int32(indices))).record.traffic
    addresses = [size * index for index in indices]
    warps = [Request(tuple(addresses[i : i + 32]), size) for i in range(0, threads, 32)]
    assert (far.requests, far.sectors) == (len(warps), sum(len(warp.sectors()) for warp in warps))
    assert near.bank_conflicts == sum(turns - 1 for warp in warps for turns in warp.turns())
    assert far.element.tolist() == [words * index for index in indices]
