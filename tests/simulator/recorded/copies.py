"""Probes of the asynchronous copies: `cp.async`, bulk copies, and TMA."""

import math

import numpy as np

from course_lib.teaching.simulator.values import TensorMap
from course_lib.teaching.simulator.values.forms import Form, expand

from .memory import POLICY
from .operands import edges, scattered
from .probe import Probe, braces

SIGNALLED = "mbarrier::complete_tx::bytes"
TILE = 4096  # bytes of shared memory that a copy may land in. The mbarrier comes after them.
FINISH_STORE = "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\nbar.sync 0;"


def with_mbarrier(name, arrivals=1, type_="b8", **shape):
    probe = Probe(name, threads=64, shared_bytes=TILE + 16, **shape)
    probe.do(f"""
        {POLICY}
        add.u32 %r20, %smem, {TILE};
        @%first mbarrier.init.shared::cta.b64 [%r20], {arrivals};
        fence.mbarrier_init.release.cluster;
    """)
    probe.fill_shared(scattered(probe.random, type_, TILE).view(np.uint8)[:TILE])
    return probe


def receive(probe, text, size, phase, senders="%first"):
    probe.do(f"@%first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%r20], {size};")
    if probe.cluster > 1:
        probe.sync_cluster()
    probe.do(f"@{senders} {text};")
    probe.wait("%r20", phase % 2)


def small_copies():
    probe = with_mbarrier("cp.async", arrivals=64)
    probe.load("%r0", probe.noise("b32") % 17)
    probe.load("%p0", probe.noise("b8") > 127)
    probe.do("mad.lo.u32 %r21, %t, 16, %smem;\nand.b32 %r1, %r0, 3;")
    waits = (
        "cp.async.wait_all;",
        "cp.async.commit_group;\ncp.async.commit_group;\ncp.async.wait_group 1;",
    )
    for number, (spelling, sizes) in enumerate(
        (
            *(
                ("ca.shared.global", sizes)
                for sizes in ("4", "8", "16", "4, %r1", "8, 0", "8, %p0")
            ),
            *(("cg.shared::cta.global", sizes) for sizes in ("16", "16, %r0", "16, %p0")),
            *((each, "16") for each in expand("cg.shared.global(.L2::64B|.L2::128B|.L2::256B)")),
            ("cg.shared.global.L2::cache_hint", "16, %d20"),
            ("cg.shared.global.L2::cache_hint", "16, %r0, %d20"),
        )
    ):
        source = probe.give(probe.noise("b8", 1024))
        probe.do(f"cp.async.{spelling} [%r21], [%data16+{source}], {sizes};\n{waits[number % 2]}")
        probe.keep_shared(f"cp.async.{spelling} {sizes}", 1024)
    for phase, spelling in enumerate(
        expand("cp.async.mbarrier.arrive(.shared|.noinc.shared::cta).b64")
    ):
        source = probe.give(probe.noise("b8", 1024))
        probe.do(f"cp.async.cg.shared.global [%r21], [%data16+{source}], 16;\n{spelling} [%r20];")
        if "noinc" not in spelling:
            probe.do("mbarrier.arrive.shared.b64 _, [%r20];")
        probe.wait("%r20", phase)
        probe.keep_shared(spelling, 1024)
    return probe


def bulk_loads():
    probe = with_mbarrier("bulk loads", blocks=4, cluster=2)
    probe.do("""
        mov.u32 %r0, %cluster_ctarank;
        setp.eq.and.u32 %p0, %r0, 1, %first;
        xor.b32 %r1, %r0, 1;
        mapa.shared::cluster.u32 %r21, %smem, %r1;
        mapa.shared::cluster.u32 %r22, %r20, %r1;
        mad.lo.u32 %r23, %r0, 32, %smem;
        mov.b16 %h0, 3;
    """)
    source = f"[%data+{probe.give(probe.noise('b8', 1024))}], 208, [%r20]"
    probe.maps.append(tensor(probe, "u16", (40, 9), (32, 4), swizzle=2))
    use_map(probe, 0)
    load = f"cp.async.bulk.shared::cluster.global.{SIGNALLED}"
    to_peer = f"async.bulk.shared::cluster.shared::cta.{SIGNALLED}"
    box = load.replace("bulk", "bulk.tensor.2d") + ".multicast::cluster.L2::cache_hint"
    copies = (
        (f"{load} [%smem+16], {source}", 208),
        (f"{load.replace('cluster', 'cta')}.L2::cache_hint [%smem+64], {source}, %d20", 208),
        (f"{load}.multicast::cluster [%smem+512], {source}, %h0", 208),
        (f"cp.{to_peer} [%r21+1024], [%r23], 96, [%r22]", 96),
        (f"cp.reduce.{to_peer}.add.u32 [%r21+1024], [%r23], 96, [%r22]", 96),
        (f"{box} [%smem], [%d0, {{16, 6}}], [%r20], %h0, %d20", 256),
    )
    for phase, (text, size) in enumerate(copies):
        senders = "%p0" if "multicast" in text else "%first"
        receive(probe, text, size, phase, senders)
        probe.sync_cluster()
        probe.keep_shared(text.split()[0], 2048)
    return probe


def bulk_stores(type_, operations):
    probe = with_mbarrier(f"bulk stores {type_}", type_=type_)
    for spelling in (
        *expand("cp.async.bulk.global.shared::cta.bulk_group{.L2::cache_hint}"),
        *expand(f"cp.reduce.async.bulk.global.shared::cta.bulk_group({operations}).{type_}"),
    ):
        old = scattered(probe.random, type_, 512)
        offset, hint = probe.give(old), ", %d20" * Form.of(spelling).has("L2::cache_hint")
        probe.do(f"@%first {spelling} [%data+{offset}], [%smem], {old.nbytes - 16}{hint};")
        probe.do("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;\n" + FINISH_STORE)
        probe.keep_data(f"{spelling} of {type_}", offset, type_, 512)
    return probe


def tensor(probe, type_, shape, box_shape, **options):
    """A random tensor whose rows are padded. Its map's address is its offset in `data`."""
    map_ = TensorMap(0, type_, shape, (), box_shape, **options)
    size, strides = shape[0] * map_.itemsize // 16 * 16 + 32, []
    for n in shape[1:]:
        strides.append(size)
        size *= n
    bits = scattered(probe.random, type_, size // map_.itemsize).copy()
    if map_.round_to_tf32:
        bits[:32] = edges("f32")[4:]
    return map_._replace(address=probe.give(bits), strides=tuple(strides))


def use_map(probe, number):
    probe.do(f"""
        prefetch.param.tensormap [map{number}];
        mov.u64 %d0, map{number};
        cvta.param.u64 %d0, %d0;
        prefetch.tensormap [%d0];
    """)


def load_box(probe, label, map_, corner, phase, at=0, tile=""):
    spelling = f"cp.async.bulk.tensor.{len(corner)}d.shared::cluster.global{tile}.{SIGNALLED}"
    text = f"{spelling} [%smem+{at}], [%d0, {braces(map(str, corner))}], [%r20]"
    receive(probe, text, math.prod(map_.box_shape) * map_.itemsize, phase)
    probe.keep_shared(f"{label}: load {corner} to {at}", TILE)


def tma(type_, shape, box_shape, **options):
    """Boxes that stick out at either end are loaded, and one is stored, or else added."""
    name = f"TMA {type_} {shape} {box_shape} {options or ''}".strip()
    probe = with_mbarrier(name, type_=type_)
    operations = {"u32": "add|min|max|inc|dec|and|or|xor", "f16": "add|min|max", "f32": "add"}
    reductions = expand(f"({operations[type_]})") if type_ in operations and not options else ()
    stores = [("cp", ".tile"), *(("cp.reduce", f".{each}") for each in reductions)]
    probe.maps = [tensor(probe, type_, shape, box_shape, **options) for _ in range(1 + len(stores))]
    step, rank = 16 // probe.maps[0].itemsize, len(shape)
    late = (shape[0] // step * step - step, *(n - 2 for n in shape[1:]))
    for number, (opcode, modifier) in enumerate(stores, 1):
        use_map(probe, number)
        spelling = f"{opcode}.async.bulk.tensor.{rank}d.global.shared::cta{modifier}.bulk_group"
        probe.do(f"@%first {spelling} [%d0, {braces(map(str, late))}], [%smem];\n{FINISH_STORE}")
        map_ = probe.maps[number]
        size = map_.strides[-1] * shape[-1] // map_.itemsize if rank > 1 else shape[0] + step
        probe.keep_data(f"{name}: store{modifier}", map_.address, type_, size)
    use_map(probe, 0)
    probe.do(f"cp.async.bulk.prefetch.tensor.{rank}d.L2.global.tile [%d0, {braces('0' * rank)}];")
    load_box(probe, name, probe.maps[0], (0,) * rank, 0, tile=".tile")
    load_box(probe, name, probe.maps[0], late, 1, at=1024)
    load_box(probe, name, probe.maps[0], (-step, *(-1,) * (rank - 1)), 2, at=384)
    return probe


def made_on_the_device():
    """As Triton makes a tensor map: from zeros, field by field, in shared memory."""
    probe = with_mbarrier("tensormap.replace")
    map_, home = tensor(probe, "bf16", (70, 9, 3), (32, 4, 2), swizzle=2), probe.give(np.zeros(16))
    probe.fill_shared(np.zeros(128, np.uint8))
    probe.do(f"add.s64 %d0, %data, {home};\nadd.s64 %d1, %data, {map_.address};")
    for field, operands in (
        ("global_address", "%d1"),
        ("rank", 2),
        *(("box_dim", f"{i}, {n}") for i, n in enumerate(map_.box_shape)),
        *(("global_dim", f"{i}, {n}") for i, n in enumerate(map_.shape)),
        *(("global_stride", f"{i}, {n}") for i, n in enumerate(map_.strides)),
        *(("element_stride", f"{i}, 1") for i in range(3)),
        ("elemtype", 10),
        ("interleave_layout", 0),
        ("swizzle_mode", 2),
        ("fill_mode", 1),
    ):
        type_ = "b64" if field in ("global_address", "global_stride") else "b32"
        probe.do(
            f"@%first tensormap.replace.tile.{field}.shared::cta.b1024.{type_} [%smem], {operands};"
        )
    publish = "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release"
    probe.do(f"""
        bar.sync 0;
        setp.ge.u32 %p0, %t, 32;
        @%p0 bra @@;
        {publish}.cta.sync.aligned [%d0], [%smem], 128;
        {publish}.cluster.sync.aligned [%d0], [%smem], 128;
        {publish}.sys.sync.aligned [%d0], [%smem], 128;
        {publish}.gpu.sync.aligned [%d0], [%smem], 128;
        bar.warp.sync -1;
        @%first tensormap.replace.tile.global_dim.global.b1024.b32 [%d0], 0, 60;
        @@:
        bar.sync 0;
        fence.proxy.tensormap::generic.release.gpu;
        fence.proxy.tensormap::generic.acquire.gpu [%d0], 128;
        fence.proxy.async;
    """)
    load_box(probe, probe.name, map_, (48, 7, 1), 0)
    return probe


def map_in_constant_memory():
    probe = Probe("prefetch.const.tensormap")
    raw = TensorMap(0, "f32", (8, 8), (32,), (8, 8)).encode()
    probe.declarations = f".const .align 64 .b8 map[128] = {braces(map(str, raw))};"
    probe.do("prefetch.const.tensormap [map];")
    probe.keep(probe.name, "b32", "%t")
    return probe


def probes():
    return [
        map_in_constant_memory(),
        small_copies(),
        bulk_loads(),
        bulk_stores("u32", ".add|.min|.max|.inc|.dec"),
        *(bulk_stores(type_, ".and|.or|.xor") for type_ in ("b32", "b64")),
        bulk_stores("s64", ".min|.max"),
        *(bulk_stores(type_, ".add|.min|.max") for type_ in ("s32", "u64")),
        *(bulk_stores(type_, ".add") for type_ in ("f32", "f64")),
        *(bulk_stores(type_, ".add.noftz|.min|.max") for type_ in ("f16", "bf16")),
        tma("u8", (100,), (48,)),
        tma("u32", (22, 7), (12, 5)),
        tma("f16", (50, 5, 4), (16, 3, 2)),
        tma("f32", (10, 3, 4, 3), (8, 2, 3, 2)),
        tma("u64", (5, 3, 2, 3, 4), (4, 2, 2, 3, 2)),
        *(tma("bf16", (100, 20), (8 << mode, 16), swizzle=mode) for mode in (1, 2, 3)),
        tma("s32", (30, 20), (16, 8), swizzle=3),
        *(tma(type_, (20, 6), (8, 4), nan_fill=True) for type_ in ("f16", "bf16", "f32", "f64")),
        tma("f32", (40, 20), (32, 16), round_to_tf32=True),
        tma("s64", (6, 5), (4, 3)),
        made_on_the_device(),
    ]
