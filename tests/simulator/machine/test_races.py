"""Each way of ordering two accesses is honoured, and a kernel that leaves it out is accused."""

import numpy as np
import pytest

from course_lib.teaching.simulator.faults import Fault

from .harness import SEEDS, aligned, assert_found, assert_gives, fault_of, run, without


def exchange(between, flip):
    return f"""
    st.shared.u32 [%st], %t;  // !
    {between}
    xor.b32 %i, %t, {flip}; mad.lo.u32 %a, %i, 4, %s;
    ld.shared.u32 %v, [%a];  // !
    st.global.u32 [%yt], %v;
    """


HALF_WARPS = "and.b32 %c, %t, 16; shl.b32 %c, 0xFFFF, %c; bar.warp.sync %c;"
PAIRS_OF_WARPS = "shr.u32 %c, %t, 6; add.u32 %c, %c, 1; bar.sync %c, 64;"


@pytest.mark.parametrize(
    ("between", "covers", "misses"),
    [
        ("", 0, 1),
        ("shfl.sync.bfly.b32 %c, %t, 1, 31, -1;", 0, 1),
        ("fence.acq_rel.cta;", 0, 1),
        (HALF_WARPS, 15, 16),
        ("bar.warp.sync -1;", 31, 32),
        (PAIRS_OF_WARPS, 63, 64),
        ("bar.sync 0;", 127, None),
        ("bar.red.popc.u32 %c, 0, %p;", 127, None),
        ("@%p bra A; barrier.sync 0; bra B; A: barrier.sync 0; B:", 127, None),
        ("barrier.cluster.arrive; barrier.cluster.wait;", 127, None),
        ("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", 0, 1),
        ("fence.acq_rel.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;", 127, None),
    ],
)
def test_a_barrier_orders_its_own_threads_and_no_others(between, covers, misses):
    assert_gives(np.arange(128) ^ covers, exchange(between, covers), threads=128)
    if misses:
        assert_found(Fault.RACE, exchange(between, misses), threads=128)


def test_arriving_publishes_without_waiting():
    body = """
    setp.lt.u32 %q, %t, 32;
    @%q st.shared.u32 [%st], %t;  // !
    @%q bar.arrive 1, 64;  // barrier
    @!%q bar.sync 1, 64;  // barrier
    @!%q ld.shared.u32 %v, [%st+-128];  // !
    @!%q st.global.u32 [%yt+-128], %v;
    """
    assert_gives(range(32), body)
    assert_found((Fault.RACE, Fault.UNINITIALISED), without(body, "barrier"))


RACES = {
    "write after read": """
        st.shared.u32 [%st], %t; bar.sync 0;
        xor.b32 %i, %t, 32; mad.lo.u32 %a, %i, 4, %s;
        ld.shared.u32 %v, [%a];  // !
        st.shared.u32 [%st], 0;  // !
        st.global.u32 [%yt], %v;""",
    "the last reader writes": """
        ld.global.u32 %v, [%x]; st.global.u32 [%yt], %v;  // !
        bar.warp.sync -1; setp.eq.u32 %q, %t, 63;
        @%q st.global.u32 [%x], 1;  // !""",
    "one store, two values": "st.shared.u32 [%s], %t;  // !",
    "two warps store one value": "st.shared.u32 [%s], 1;  // !",
    "a wide store over a neighbour": """
        @%p st.shared.v2.u32 [%s], {0, 0};  // !
        setp.eq.u32 %q, %t, 40;
        @%q st.shared.u32 [%s+4], 1;  // !""",
    "an atomic beside a read": """
        red.global.add.u32 [%x], 1;  // !
        ld.global.u32 %v, [%x];  // !
        st.global.u32 [%yt], %v;""",
    "a counter cleared too late": """
        @%p st.global.u32 [%x], 0;  // !
        red.global.add.u32 [%x], 1;  // !""",
}


@pytest.mark.parametrize("name", RACES)
def test_a_race_is_found(name):
    assert_found(Fault.RACE, RACES[name])


def test_what_only_looks_like_a_race_is_not_one():
    halves = "mad.wide.u32 %far, %t, 2, %y; st.global.u16 [%far], 1;"
    assert_gives([0x10001] * 32, halves)
    assert_gives([7], "st.global.u32 [%y], 7;", threads=32)
    loaded_before_a_shuffle = """
    ld.global.u32 %v, [%yt]; redux.sync.add.u32 %v, %v, -1; @%p st.global.u32 [%y+4], %t;
    """
    assert_gives([0, 0], loaded_before_a_shuffle, threads=32)
    no_shuffle = loaded_before_a_shuffle.replace("redux.sync.add.u32 %v, %v, -1;", "")
    assert fault_of(no_shuffle, threads=32).kind is Fault.RACE


def test_a_report_names_the_threads_and_the_element():
    fault = fault_of(exchange("", 1))
    writer, reader = fault.parties
    assert (fault.buffer, fault.element, writer.threads, reader.threads) == (
        "shared",
        1,
        (1,),
        (0,),
    )
    assert "shared[1] (shared memory, byte 4)" in str(fault)
    assert "thread 1 of block 0 wrote it" in str(fault)


def test_keep_going_collects_each_race_once_and_a_seed_makes_it_show():
    runs = [run(exchange("", 32), keep_going=True, threads=256, seed=seed) for seed in SEEDS]
    assert [fault.kind for fault in runs[0].record.faults] == [Fault.RACE]
    right = [each.y.tolist() == (np.arange(256) ^ 32).tolist() for each in runs]
    assert right == [True, False, False]


@pytest.mark.parametrize("resident", [None, 1])
def test_blocks_race_whether_or_not_they_run_together(resident):
    fault = fault_of("st.global.u32 [%yt], %b;", blocks=2, resident_blocks=resident)
    assert fault.kind is Fault.RACE and [party.block for party in fault.parties] == [0, 1]


def test_two_names_for_one_memory_race():
    both = aligned(np.zeros(65, np.int32))
    body = "ld.global.u32 %v, [%xt]; st.global.u32 [%yt], %v;"
    assert fault_of(body, x=both[1:], y=both[:-1], marks={"read_only": True}).kind is Fault.RACE
    run(body, x=both, y=both, marks={"read_only": True})


def hand_over(publish, poll, after=""):
    """The last block fills x, and raises the flag x[0]. Block 0 copies x to y."""
    return f"""
    mov.u32 %c, %nctaid.x; sub.u32 %c, %c, 1;
    setp.eq.u32 %q, %b, 0; @%q bra READ;
    setp.ne.u32 %q, %b, %c; @%q ret;
    st.global.u32 [%xt+4], 9;  // !
    bar.sync 0;  // gather
    @!%p ret;
    {publish}
    ret;
    READ: @!%p bra SEEN;
    AGAIN: {poll}
    setp.eq.u32 %q, %v, 0; @%q bra AGAIN;
    {after}
    SEEN:
    bar.sync 0;  // spread
    ld.global.u32 %v, [%xt+4];  // !
    st.global.u32 [%yt], %v;
    """


RELEASE, ACQUIRE = "st.release.gpu.global.u32 [%x], 1;", "ld.acquire.gpu.global.u32 %v, [%x];"
RAISE, POLL = "red.global.add.u32 [%x], 1;", "ld.volatile.global.u32 %v, [%x];"


@pytest.mark.parametrize("blocks", [2, 300])
def test_a_flag_hands_data_to_another_block(blocks):
    assert_gives([9] * 64, hand_over(RELEASE, ACQUIRE), blocks=blocks)
    assert_gives([9] * 64, hand_over(f"membar.gl; {RAISE}", POLL, "membar.gl;"), blocks=blocks)


@pytest.mark.parametrize(
    "body",
    [
        hand_over(RELEASE.replace("gpu", "cta"), ACQUIRE),
        hand_over(f"fence.acq_rel.cta; {RAISE}", ACQUIRE),
        hand_over(RAISE, ACQUIRE),
        hand_over(RELEASE, POLL),
        hand_over(f"{RAISE} membar.gl;", ACQUIRE),
        without(hand_over(RELEASE, ACQUIRE), "gather"),
        without(hand_over(RELEASE, ACQUIRE), "spread"),
    ],
    ids=["scope", "fence's scope", "release", "acquire", "late fence", "gather", "spread"],
)
def test_a_flag_needs_every_link(body):
    assert_found(Fault.RACE, body, blocks=2)


def test_the_last_block_to_finish_may_read_what_all_wrote():
    body = """
    mad.wide.u32 %far, %b, 4, %x;
    @%p st.global.u32 [%far+4], %b;  // !
    @%p atom.acq_rel.gpu.global.add.u32 %c, [%x], 1;
    @%p st.shared.u32 [%s], %c; bar.sync 0; ld.shared.u32 %c, [%s];
    setp.ne.u32 %q, %c, {}; @%q ret;
    ld.global.u32 %v, [%xt+4];  // !
    st.global.u32 [%yt], %v;
    """
    assert_gives(range(200), body.format(199), threads=200, blocks=200)
    assert_found(Fault.RACE, body.format(0), threads=8, blocks=8)


def test_a_lock_orders_those_who_hold_it():
    body = """
    AGAIN: atom.acquire.gpu.global.cas.b32 %c, [%x], 0, 1; setp.ne.u32 %q, %c, 0; @%q bra AGAIN;
    ld.global.u32 %v, [%y]; add.u32 %v, %v, 1; st.global.u32 [%y], %v;  // !
    atom.release.gpu.global.exch.b32 %c, [%x], 0;
    """
    assert_gives([12], body, threads=4, blocks=3)
    narrow = body.replace("gpu", "cta")
    assert_gives([4], narrow, threads=4)
    assert_found(Fault.RACE, narrow, threads=4, blocks=3)
    assert_found(Fault.RACE, body.replace("release", "relaxed"), threads=4, blocks=3)


def test_what_triton_replicates_is_no_race():
    in_place = """
    and.b32 %i, %t, 15; mad.wide.u32 %far, %i, 4, %y; setp.lt.u32 %q, %t, 16;
    ld.global.u32 %v, [%far]; add.u32 %v, %v, 1;  // !
    @%q st.global.u32 [%far], %v;  // !
    """
    for body, blocks in (in_place, 1), ("st.global.u32 [%y], 1;  // !", 3):
        assert_gives([1], body, blocks=blocks, replicated=True)
        assert_found(Fault.RACE, body, blocks=blocks)
    assert_found(Fault.RACE, in_place, blocks=2, replicated=True)
    assert_found(Fault.RACE, "st.global.u32 [%y], %b;  // !", blocks=2, replicated=True)


def test_a_dependent_launch_must_wait():
    body = "griddepcontrol.wait;\nst.global.u32 [%yt], %t;  // !"
    assert_gives(range(64), body, dependent=True)
    assert_found(Fault.RACE, without(body, "griddep"), dependent=True)


SWAP = """
    st.shared.u32 [%st], %b;
    barrier.cluster.arrive; barrier.cluster.wait;  // middle
    xor.b32 %c, %b, 1; mapa.shared::cluster.u32 %a, %st, %c;
    ld.shared::cluster.u32 %v, [%a];  // !
    mad.wide.u32 %far, %b, 4, %y; @%p st.global.u32 [%far], %v;
    barrier.cluster.arrive.relaxed; barrier.cluster.wait;  // end
"""


def test_a_cluster_shares_memory_between_two_barriers():
    assert_gives([1, 0], SWAP, blocks=2, cluster=2)
    assert run(SWAP, blocks=2, cluster=2).record.barriers == 2
    for mark in "middle", "end":
        assert_found(Fault.RACE, without(SWAP, mark), blocks=2, cluster=2)
    assert_found(Fault.OUT_OF_BOUNDS, SWAP.replace("%b, 1;", "%b, 2;"), blocks=2, cluster=2)
