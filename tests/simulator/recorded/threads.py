"""Probes of control flow, of what a warp does together, and of barriers and clusters."""

import numpy as np

from course_lib.teaching.simulator.values.forms import expand

from .memory import SCOPES
from .operands import scattered
from .probe import Probe


def special_registers():
    probe = Probe("special registers", threads=48, blocks=8, cluster=2)
    probe.block, probe.grid = (4, 6, 2), (4, 1, 2)
    probe.do("""
        mov.u32 %r0, %ctaid.z;
        mov.u32 %r1, %ctaid.x;
        mad.lo.u32 %r0, %r0, 4, %r1;
        mov.u32 %r1, %tid.z;
        mad.lo.u32 %r0, %r0, 2, %r1;
        mov.u32 %r1, %tid.y;
        mad.lo.u32 %r0, %r0, 6, %r1;
        mad.lo.u32 %r0, %r0, 4, %t;
        mad.wide.u32 %out4, %r0, 4, %out;
    """)
    probe.shared_bytes = 208
    for name in (
        *expand("%(tid|ntid|ctaid|nctaid|clusterid|nclusterid)(.x|.y|.z)"),
        *expand("%(cluster_ctaid|cluster_nctaid)(.x|.y|.z)"),
        *expand("%(laneid|cluster_ctarank|cluster_nctarank|dynamic_smem_size)"),
        *expand("%lanemask_(eq|lt|le|gt|ge)"),
        "WARP_SZ",
    ):
        probe.do(f"mov.u32 %r0, {name};")
        probe.keep(name, "b32", "%r0")
    return probe


def control_flow():
    probe = Probe("control flow", threads=80, blocks=2)
    probe.declarations = """
        .func (.param .b32 result) odd_part(.param .b32 number)
        {
        .reg .b32 %n, %low;
        .reg .pred %odd;
        ld.param::func.b32 %n, [number];
        again:
        and.b32 %low, %n, 1;
        setp.ne.u32 %odd, %low, 0;
        st.param::func.b32 [result], %n;
        @%odd ret;
        shr.u32 %n, %n, 1;
        bra again;
        }
    """
    probe.load("%r0", probe.noise("b32") % 200 + 1)
    probe.do("""
        { .param .b32 argument;
        .param .b32 returned;
        st.param.b32 [argument], %r0;
        call.uni (returned), odd_part, (argument);
        ld.param.b32 %r1, [returned]; }
        and.b32 %r2, %r0, 3;
        cases: .branchtargets zero, one, zero, three;
        brx.idx %r2, cases;
        zero: add.u32 %r2, %r2, 100;
        one: add.u32 %r2, %r2, 20;
        three: bra.uni joined;
        trap;
        joined:
    """)
    probe.keep("call, ret, bra and brx.idx", "b32", "%r1", "%r2")
    for spelling in (
        *expand(f"fence{{.sc|.acq_rel}}{SCOPES}"),
        *expand("membar(.cta|.gl|.sys)"),
        *expand(
            "fence.proxy(.alias|.async|.async.global|.async.shared::cta|.async.shared::cluster)"
        ),
        *expand("fence(.acquire|.release).gpu"),
        *expand("griddepcontrol(.launch_dependents|.wait)"),
        *expand("prefetch.global(.L1|.L2|.L2::evict_last|.L2::evict_normal) [%data]"),
        *expand("createpolicy.fractional.L2::evict(_first|_normal|_unchanged).b64 %d0, 1.0"),
        *expand("fence{.proxy.async::generic}.acquire.sync_restrict::shared::cluster.cluster"),
        *expand("fence{.proxy.async::generic}.release.sync_restrict::shared::cta.cluster"),
        *expand(f"fence.proxy.tensormap::generic.release{SCOPES}"),
        "prefetchu.L1 [%data]",
        "cp.async.bulk.prefetch.L2.global [%data], 16",
        "cp.async.bulk.prefetch.L2.global.L2::cache_hint [%data], 16, %d0",
        "nanosleep.u32 20",
    ):
        probe.do(f"{spelling};")
    probe.do("setp.gt.u32 %p0, %r0, 100;\n@%p0 exit;")
    probe.keep("exit, after hints and fences", "b32", "%r0")
    return probe


def warps():
    """Once with whole warps, and once with each warp in two teams that take different branches."""
    probe = Probe("warps", threads=128)
    probe.load("%r0", probe.noise("b32"))
    probe.load("%r1", probe.noise("b32") % 70)
    probe.load("%r2", probe.noise("b32") % 3)
    probe.load("%d2", probe.noise("b64") % 2 << 40)
    probe.load("%r3", scattered(probe.random, "s32", probe.threads))
    lanes = np.arange(128)
    probe.load("%p0", (lanes // 32 == 1) | (lanes >= 64) & (probe.noise("b8") > 100))
    probe.load("%r4", np.repeat(np.uint32([5, 5, 6, 7]), 32) + (lanes == 70))
    for mode in ("up", "down", "bfly", "idx"):
        for segment in (32, 8, 2):
            clamp = 32 - segment << 8 | (0 if mode == "up" else 31)
            for i, lane in enumerate(("%r1", 1, 5, 16)):
                probe.do(f"shfl.sync.{mode}.b32 %r{8 + i}|%p{8 + i}, %r0, {lane}, {clamp}, -1;")
            probe.do(f"shfl.sync.{mode}.b32 %r12|%p12, %r0, %r1, {clamp & ~31 | 13}, -1;")
            probe.keep(f"shfl.{mode} in {segment}", "b32", *(f"%r{i}" for i in range(8, 13)))
            probe.keep(f"shfl.{mode} in {segment}: p", "pred", *(f"%p{i}" for i in range(8, 13)))
    together = [
        *((f"vote.sync.{mode}.pred %p8, %p0", "pred") for mode in ("all", "any", "uni")),
        ("vote.sync.ballot.b32 %r8, !%p0", "b32"),
        *((f"redux.sync{each} %r8, %r3", "b32") for each in expand("(.add|.min|.max)(.u32|.s32)")),
        *((f"redux.sync{each} %r8, %r3", "b32") for each in expand("(.and|.or|.xor).b32")),
        ("match.any.sync.b32 %r8, %r2", "b32"),
        ("match.any.sync.b64 %r8, %d2", "b32"),
        ("match.all.sync.b32 %r8, %r4", "b32"),
        ("match.all.sync.b64 %r8|%p8, %d2", "pred"),
        ("match.all.sync.b32 %r8|%p8, %r4", "pred"),
        ("elect.sync %r8|%p8", "b32"),
        ("elect.sync _|%p8", "pred"),
        ("shfl.sync.bfly.b32 %r8, %r0, 1, 31", "b32"),
    ]
    probe.do("mov.u32 %r5, %lanemask_eq;\nand.b32 %r5, %r5, 0x0FF0C03C;\nsetp.ne.u32 %p1, %r5, 0;")
    for text, type_ in together:
        result = "%p8" if type_ == "pred" else "%r8"
        probe.do(f"{text}, -1;")
        probe.keep(text, type_, result)
        probe.do(f"""
            @%p1 bra @@_few;
            {text}, 0xF00F3FC3;
            bra @@_joined;
            @@_few:
            {text}, 0x0FF0C03C;
            @@_joined:
            bar.warp.sync -1;
        """)
        probe.keep(f"{text} in teams", type_, result)
    return probe


def barriers():
    probe = Probe("barriers", threads=128, blocks=2, shared_bytes=512)
    probe.do("""
        activemask.b32 %r8;
        mad.lo.u32 %r20, %t, 4, %smem;
        xor.b32 %r21, %t, 127;
        mad.lo.u32 %r21, %r21, 4, %smem;
        setp.lt.u32 %p1, %t, 64;
    """)
    probe.keep("activemask", "b32", "%r8")
    probe.load("%p0", (probe.noise("b8") > 99) | (np.arange(256) < 128))
    for spelling in (*expand("bar{.cta}.sync"), *expand("barrier{.cta}.sync{.aligned}")):
        probe.load("%r0", probe.noise("b32"))
        probe.do(f"st.shared.b32 [%r20], %r0;\n{spelling} 1;")
        probe.do(f"ld.shared.b32 %r8, [%r21];\n{spelling} 2, 128;")
        probe.keep(spelling, "b32", "%r8")
    for spelling in (*expand("bar{.cta}.arrive"), *expand("barrier{.cta}.arrive{.aligned}")):
        probe.load("%r0", probe.noise("b32"))
        probe.do(f"""
            @%p1 bra @@_consume;
            st.shared.b32 [%r20], %r0;
            {spelling} 3, 128;
            bra @@_joined;
            @@_consume:
            bar.sync 3, 128;
            ld.shared.b32 %r0, [%r21];
            @@_joined:
            bar.sync 0;
        """)
        probe.keep(spelling, "b32", "%r0")
    for opcode, aligned in (("bar", ""), ("bar.cta", ""), ("barrier", ".aligned")):
        probe.do(f"""
            {opcode}.red.popc{aligned}.u32 %r8, 0, %p0;
            {opcode}.red.and{aligned}.pred %p8, 0, %p0;
            {opcode}.red.or{aligned}.pred %p9, 1, 128, !%p0;
        """)
        probe.keep(f"{opcode}.red.popc", "b32", "%r8")
        probe.keep(f"{opcode}.red.and and .or", "pred", "%p8", "%p9")
    return probe


def register_budgets():
    probe = Probe("setmaxnreg", threads=128)
    probe.directives = ".maxnreg 64"
    probe.do(
        "setmaxnreg.dec.sync.aligned.u32 40;\nbar.sync 0;\nsetmaxnreg.inc.sync.aligned.u32 64;"
    )
    probe.keep("setmaxnreg", "b32", "%t")
    return probe


def mbarriers():
    """One thread takes an mbarrier through its phases, and looks at its parity after each step."""
    probe = Probe("mbarriers", threads=1, blocks=16, shared_bytes=16)
    probe.do("cvt.u64.u32 %d1, %smem;\ncvta.shared.u64 %d1, %d1;")
    steps = (
        "init.shared::cta.b64 [%smem], 3",
        "arrive.shared.b64 %d0, [%smem]",
        "arrive.release.cta.shared::cta.b64 _, [%smem], 2",
        "arrive.expect_tx.shared::cta.b64 %d0, [%smem], 48",
        "arrive.noComplete.shared::cta.b64 %d0, [%smem], 1",
        "expect_tx.relaxed.cta.shared::cta.b64 [%smem], 16",
        "arrive.relaxed.cluster.shared::cluster.b64 _, [%smem]",
        "complete_tx.relaxed.cluster.shared::cta.b64 [%smem], 60",
        "complete_tx.shared.b64 [%smem], 4",
        "arrive_drop.shared::cta.b64 %d0, [%smem]",
        "arrive.b64 %d0, [%d1], 2",
        "arrive.shared.b64 %d0, [%smem], 2",
        "inval.shared::cta.b64 [%smem]",
        "init.shared.b64 [%smem], 1",
        "arrive.shared.b64 %d0, [%smem]",
        "inval.shared.b64 [%smem]",
        "init.b64 [%d1], 2",
        "arrive_drop.expect_tx.shared.b64 %d0, [%smem], 8",
        "complete_tx.shared.b64 [%smem], 8",
        "arrive.shared.b64 %d0, [%smem]",
        "arrive.shared.b64 %d0, [%smem]",
    )
    for number, step in enumerate(steps):
        probe.do(f"mbarrier.{step};")
        if not step.startswith("inval"):
            probe.do("""
                mbarrier.test_wait.parity.shared::cta.b64 %p0, [%smem], 0;
                mbarrier.test_wait.parity.acquire.cta.shared.b64 %p1, [%smem], 1;
                mbarrier.try_wait.parity.relaxed.cluster.shared.b64 %p2, [%smem], 0, 100;
            """)
            probe.keep(f"mbarrier {number}: {step}", "pred", "%p0", "%p1", "%p2")
        if "%d0" in step:
            probe.do("""
                mbarrier.test_wait.shared.b64 %p0, [%smem], %d0;
                mbarrier.try_wait.shared.b64 %p1, [%smem], %d0, 100;
            """)
            probe.keep(f"mbarrier {number}: by state", "pred", "%p0", "%p1")
    return probe


def clusters():
    """Each block reads from, and sends to, the next block of its cluster."""
    probe = Probe("clusters", threads=64, blocks=8, cluster=4, shared_bytes=2048)
    probe.fill_shared(probe.noise("b8", 2048))
    for i in range(4):
        probe.load(f"%r{i}", probe.noise("b32"))
    probe.load("%d0", probe.noise("b64"))
    probe.do("""
        mad.lo.u32 %r20, %t, 16, %smem;
        add.u32 %r23, %smem, 1024;
        mov.u32 %r19, %cluster_ctarank;
        add.u32 %r19, %r19, 1;
        and.b32 %r19, %r19, 3;
        mapa.shared::cluster.u32 %r21, %r20, %r19;
        mapa.shared::cluster.u32 %r22, %r23, %r19;
        getctarank.shared::cluster.u32 %r8, %r21;
        cvt.u64.u32 %d1, %r20;
        cvta.shared.u64 %d1, %d1;
        mapa.u64 %d2, %d1, %r19;
        getctarank.u64 %r9, %d2;
        st.shared.b32 [%r20], %r0;
        @%first mbarrier.init.shared::cta.b64 [%r23], 1;
        fence.mbarrier_init.release.cluster;
        barrier.cluster.arrive.release.aligned;
        barrier.cluster.wait.acquire.aligned;
        ld.shared::cluster.b32 %r10, [%r21];
        ld.b32 %r11, [%d2];
        st.shared::cluster.b32 [%r21+4], %r1;
        atom.shared::cluster.add.u32 %r12, [%r21+8], %r2;
        red.shared::cluster.max.s32 [%r21+12], %r3;
    """)
    probe.keep("getctarank, mapa and remote reads", "b32", *(f"%r{i}" for i in range(8, 13)))
    probe.sync_cluster()
    probe.keep_shared("remote writes", 1024)
    signalled = "shared::cluster.mbarrier::complete_tx::bytes"
    sends = (
        (f"st.async.{signalled}.b32 [%r21], %r1", 4),
        (f"st.async.weak.{signalled}.b64 [%r21], %d0", 8),
        *((f"st.async.{signalled}{each} [%r21], %d0", 8) for each in (".u64", ".s64", ".f64")),
        (f"red.async.relaxed.cluster.{signalled}.add.u64 [%r21], %d0", 8),
        (f"st.async.{signalled}.v2.f32 [%r21], {{%r3, %r2}}", 8),
        (f"st.async.{signalled}.v4.b32 [%r21], {{%r0, %r1, %r2, %r3}}", 16),
        *(
            (f"red.async.relaxed.cluster.{signalled}{each} [%r21], %r{i % 4}", 4)
            for i, each in enumerate(
                expand("(.inc.u32|.dec.u32|.min.s32|.max.u32|.add.u32|.and.b32|.or.b32|.xor.b32)")
            )
        ),
    )
    for phase, (text, size) in enumerate(sends):
        probe.sync_cluster()
        probe.do(f"@%first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%r23], {64 * size};")
        probe.do(f"{text}, [%r22];")
        probe.wait("%r23", phase % 2)
        probe.keep_shared(text.split()[0], 1024)
    probe.sync_cluster()
    probe.do("@%first mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r22];")
    probe.wait("%r23", len(sends) % 2)
    probe.do("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;")
    return probe


def probes():
    builders = (
        special_registers,
        control_flow,
        warps,
        barriers,
        register_budgets,
        mbarriers,
        clusters,
    )
    return [build() for build in builders]
