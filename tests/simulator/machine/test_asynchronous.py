"""Copies and products that end later: each is right when waited for, and a fault when not."""

import numpy as np
import pytest

from course_lib.teaching.simulator.faults import Fault
from course_lib.teaching.simulator.values import TensorMap

from .harness import SEEDS, aligned, assert_found, assert_gives, fault_of, run, without

READ_BACK = """
    ld.shared.u32 %v, [%st];  // !
    st.global.u32 [%yt], %v;
"""
COUNTED = "mbarrier::complete_tx::bytes"
OPEN = """
    add.u32 %c, %s, 4088;
    @%p mbarrier.init.shared.b64 [%c], {};  // !
    barrier.cluster.arrive.relaxed; barrier.cluster.wait;  // announce
"""
WAIT = "{ AGAIN: mbarrier.try_wait.parity.shared.b64 %q, [%c], 0; @!%q bra AGAIN; }  // wait // !"


def two_copies(wait):
    return f"""
    cp.async.ca.shared.global [%st+256], [%xt+256], 4; cp.async.commit_group;  // !
    cp.async.ca.shared.global [%st], [%xt], 4;  // !
    {wait}
    {READ_BACK}"""


def test_a_copy_is_there_once_its_group_is_waited_for():
    for wait in "cp.async.wait_all;", "cp.async.commit_group; cp.async.wait_group 0;":
        assert_gives(range(64), two_copies(wait))
    first_only = two_copies("cp.async.commit_group; cp.async.wait_group 1;")
    assert_gives(range(64, 128), first_only.replace("%v, [%st]", "%v, [%st+256]"))
    for body in first_only, two_copies("bar.sync 0;"), two_copies("cp.async.wait_group 0;"):
        assert_found(Fault.NOT_WAITED_FOR, body)


def test_another_threads_copy_needs_a_barrier_after_the_wait():
    other = "xor.b32 %st, %st, 4;"
    assert_gives(np.arange(64) ^ 1, two_copies(f"cp.async.wait_all; bar.sync 0; {other}"))
    assert_found(Fault.RACE, two_copies(f"bar.sync 0; cp.async.wait_all; {other}"))


def test_a_short_copy_reads_no_further_and_fills_with_zeros():
    body = "@%p cp.async.cg.shared.global [%s], [%x], 16, 8; cp.async.wait_all; bar.sync 0;"
    assert_gives([5, 6, 0, 0], body + READ_BACK, threads=4, x=aligned(np.int32([5, 6])))


def test_an_mbarrier_may_count_copies():
    body = f"""{OPEN.format(64)}
    cp.async.ca.shared.global [%st], [%xt], 4;  // !
    cp.async.mbarrier.arrive.noinc.shared.b64 [%c]; xor.b32 %st, %st, 128;
    {WAIT} {READ_BACK}"""
    assert_gives(np.arange(64) ^ 32, body)
    assert_found((Fault.RACE, Fault.UNINITIALISED), without(body, "// wait"))


def send(size):
    return f"""{OPEN.format(1)}
    xor.b32 %i, %b, 1; mapa.shared::cluster.u32 %a, %st, %i; mapa.shared::cluster.u32 %w, %c, %i;
    st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%a], %b, [%w];  // !
    @%p mbarrier.arrive.expect_tx.shared.b64 _, [%c], {size};  // !
    {WAIT}
    ld.shared.u32 %v, [%st];  // !
    mad.wide.u32 %far, %b, 4, %y; @%p st.global.u32 [%far], %v;
    """


def test_a_block_sends_to_another():
    assert_gives([1, 0], send(128), threads=32, blocks=2, cluster=2)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Fault.RACE, without(send(128), "announce")),
        ((Fault.NOT_WAITED_FOR, Fault.UNINITIALISED), without(send(128), "// wait")),
        (Fault.DEADLOCK, send(136)),
        (Fault.UNDEFINED, send(120)),
    ],
    ids=["sends early", "does not wait", "expects more", "expects less"],
)
def test_sent_bytes_must_be_counted_and_waited_for(kind, body):
    assert_found(kind, body, threads=32, blocks=2, cluster=2)


def test_a_stalled_mbarrier_says_what_it_lacks():
    assert "lacks 8 bytes" in str(fault_of(send(136), threads=32, blocks=2, cluster=2))


PIPELINE = """
    add.u32 %c, %s, 4080; mov.u32 %i, 0; mov.u32 %w, 0; mov.u64 %far, %x;
    @%p mbarrier.init.shared.b64 [%c], 1; @%p mbarrier.init.shared.b64 [%c+8], 32; bar.sync 0;
    setp.ge.u32 %q, %t, 32; @%q bra CONSUME; @!%p ret;
    PRODUCE: not.b32 %j, %i; and.b32 %j, %j, 1;
    { AGAIN: mbarrier.try_wait.parity.shared.b64 %q, [%c+8], %j; @!%q bra AGAIN; }
    mbarrier.arrive.expect_tx.shared.b64 _, [%c], 128;
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%s], [%far], 128, [%c]; // !
    add.u64 %far, %far, 128; add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 8; @%q bra PRODUCE; ret;
    CONSUME: and.b32 %j, %i, 1;
    { AGAIN: mbarrier.try_wait.parity.shared.b64 %q, [%c], %j; @!%q bra AGAIN; }
    mbarrier.arrive.shared.b64 _, [%c+8];  // early
    ld.shared.u32 %v, [%st+-128]; add.u32 %w, %w, %v;  // !
    mbarrier.arrive.shared.b64 _, [%c+8];  // in time
    add.u32 %i, %i, 1; setp.lt.u32 %q, %i, 8; @%q bra CONSUME;
    st.global.u32 [%yt+-128], %w;
"""


def test_a_producer_may_refill_a_stage_only_once_it_has_been_read():
    assert_gives(np.arange(256).reshape(8, 32).sum(0), without(PIPELINE, "early"))
    assert_found(Fault.RACE, without(PIPELINE, "in time"))


def test_tma_loads_a_box_and_stores_it():
    x, y = aligned(np.arange(256, dtype=np.int32)), aligned(np.zeros(256, np.int32))
    maps = [TensorMap(a.ctypes.data, "s32", (16, 16), (64,), (8, 8), 1).encode() for a in (x, y)]
    body = f"""{OPEN.format(1)}
    mov.u64 %d0, map0; cvta.param.u64 %d0, %d0; mov.u64 %d1, map1; cvta.param.u64 %d1, %d1;
    @!%p ret; mbarrier.arrive.expect_tx.shared.b64 _, [%c], 256;
    cp.async.bulk.tensor.2d.shared::cluster.global.{COUNTED} [%s], [%d0, {{12, 1}}], [%c];  // !
    {WAIT}
    cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%d1, {{0, 0}}], [%s];  // !
    cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;  // drain
    st.shared.u32 [%s], 0;  // !
    """
    run(body, x=x, y=y, maps=maps)
    expected = np.zeros((16, 16), int)
    expected[:8, :4] = x.reshape(16, 16)[1:9, 12:]
    assert y.tolist() == expected.ravel().tolist()
    for mark in "// wait", "drain":
        assert_found(Fault.NOT_WAITED_FOR, without(body, mark), x=x, y=y, maps=maps)


def test_every_thread_may_ask_for_the_same_bulk_store():
    body = """
    st.shared.u32 [%st], %t; fence.proxy.async; bar.sync 0; and.b32 %i, %t, {}; add.u32 %a, %s, %i;
    cp.async.bulk.global.shared::cta.bulk_group [%y], [%a], 128;  // !
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
    """
    assert_gives(range(32), body.format(0))
    assert_found(Fault.NOT_WAITED_FOR, body.format(16))


PRODUCT = """
    mad.lo.u32 %a, %t, 16, %s; mov.b32 %v, 0x3C003C00;
    st.shared.v4.b32 [%a], {%v, %v, %v, %v};  // !
    fence.proxy.async.shared::cta;  // proxy
    bar.sync 0;  // filled
    shr.u32 %i, %s, 4; cvt.u64.u32 %d0, %i; or.b64 %d0, %d0, 0x1000080000; wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0,%f1,%f2,%f3}, %d0,%d0, 0, 1,1, 0,0; // !
    wgmma.commit_group.sync.aligned; mov.b32 %w, %f3;
"""
DONE, USE = "wgmma.wait_group.sync.aligned 0;\n", "cvt.rni.s32.f32 %v, %w;  // !\n"
REUSE = "bar.sync 0; st.shared.u32 [%st], 0;  // !\n"


def test_a_product_holds_its_registers_and_operands_until_it_is_waited_for():
    store = "st.global.u32 [%yt], %v;"
    assert_gives([16] * 128, PRODUCT + DONE + USE + REUSE + store, threads=128)
    for rest in USE + DONE, REUSE + DONE, DONE.replace("0", "1") + USE:
        assert_found(Fault.NOT_WAITED_FOR, PRODUCT + rest + store, threads=128)
    assert_found(Fault.RACE, without(PRODUCT, "filled") + DONE, threads=128)
    assert fault_of(PRODUCT, threads=96).kind in (Fault.DEADLOCK, Fault.DIVERGENT)


def test_tma_and_wgmma_see_a_threads_store_only_after_a_proxy_fence():
    fence, store = "fence.proxy.async;\n", "st.shared.u32 [%st], %t;  // !\n"
    copy = """bar.sync 0; @%p cp.async.bulk.global.shared::cta.bulk_group [%y], [%s], 128;  // !
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
    """
    assert_gives(range(32), store + fence + copy)
    for before in store, fence + store, store + "fence.proxy.async.global;\n":
        assert_found(Fault.RACE, before + copy)
    assert_found(Fault.RACE, without(PRODUCT, "proxy") + DONE, threads=128)


def test_fragments_loaded_ahead_of_a_copy_are_a_fault_only_if_multiplied():
    body = """
    mad.lo.u32 %a, %t, 16, %s; mad.wide.u32 %far, %t, 16, %x;
    cp.async.cg.shared.global [%a], [%far], 16;  // !
    ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, [%a];  // !
    """
    multiply = """mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32
        {%f0, %f1, %f2, %f3}, {%r0, %r1}, {%r0}, {%f0, %f1, %f2, %f3};"""
    for seed in SEEDS:
        assert not run(body, threads=32, seed=seed).record.faults
    assert_found(Fault.NOT_WAITED_FOR, body + multiply.replace("\n", ""), threads=32)
