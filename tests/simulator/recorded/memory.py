"""Probes of moves, loads, stores and atomics."""

import numpy as np

from course_lib.teaching.simulator.values import width
from course_lib.teaching.simulator.values.atomics import ATOMICS
from course_lib.teaching.simulator.values.forms import Form, expand

from .operands import operands
from .probe import Probe, braces, register

TYPES = "(.b8|.u8|.s8|.b16|.u16|.s16|.b32|.u32|.s32|.f32|.b64|.u64|.s64|.f64)"
SCOPES = "(.cta|.cluster|.gpu|.sys)"
VECTORS = "(.v2.b8|.v4.s8|.v2.b16|.v4.u16|.v2.b32|.v4.f32|.v2.b64)"
EVICTIONS = (
    ".L1::evict_normal|.L1::evict_unchanged|.L1::evict_first|.L1::evict_last|.L1::no_allocate"
)
LOADS = (
    f"ld{{.global|.shared|.local|.const}}{TYPES}",
    f"ld{{.global|.shared|.local|.global.nc}}{VECTORS}",
    "ld(.shared::cta|.shared::cluster|.weak.global|.volatile.global|.volatile.shared).b32",
    f"ld(.relaxed|.acquire){SCOPES}(.global|.shared).b32",
    f"ld.global(.ca|.cg|.cs|.lu|.cv|{EVICTIONS}|.L2::64B|.L2::128B|.L2::256B|.L2::cache_hint).b32",
    "ldu.global.b32",
)
STORES = (
    f"st{{.global|.shared|.local}}{TYPES}",
    f"st{{.global|.shared|.local}}{VECTORS}",
    "st(.shared::cta|.shared::cluster|.weak.global|.volatile.global|.volatile.shared).b32",
    f"st(.relaxed|.release){SCOPES}(.global|.shared).b32",
    f"st.global(.wb|.cg|.cs|.wt|{EVICTIONS}|.L2::cache_hint).b32",
)
POLICY = "createpolicy.fractional.L2::evict_last.b64 %d20, 1.0;"


def moves():
    probe = Probe("moves")
    for type_ in expand("(b|u|s)(16|32|64)"):
        probe.load(register(type_, 0), probe.noise(type_))
        probe.do(f"mov.{type_} {register(type_, 1)}, {register(type_, 0)};")
        probe.do(f"mov.{type_} {register(type_, 2)}, -3;")
        probe.keep(f"mov.{type_}", type_, register(type_, 1), register(type_, 2))
    for type_, constant in (("f32", "0fBF800001"), ("f32", "0.1"), ("f64", "0d400921FB54442D18")):
        probe.do(f"mov.{type_} {register(type_, 1)}, {constant};")
        probe.keep(f"mov.{type_} {constant}", type_, register(type_, 1))
    probe.do("""
        setp.lt.u32 %p0, %t, 7;
        mov.pred %p1, %p0;
        mov.pred %p2, -1;
        and.pred %p3, !%p0, %p2;
        mov.b32 {%h1, %h2}, %r0;
        mov.b32 %r1, {%h2, %h1};
        mov.b64 {%r2, %r3}, %d0;
        mov.b64 %d1, {%r3, %r2};
        mov.b64 {%h3, %h4, _, %h6}, %d0;
        mov.b64 %d2, {%h6, %h3, %h4, %h3};
        { .reg .b8 byte<4>;
        mov.b32 {byte0, byte1, byte2, byte3}, %r0;
        mov.b32 %r4, {byte3, byte0, byte2, byte1}; }
        cvt.s8.s32 %r5, %r0;
        cvt.u16.u32 %r6, %r0;
        cvt.s32.s8 %r7, %r0;
        cvt.s16.s64 %d3, %d0;
    """)
    probe.keep("mov.pred", "pred", "%p1", "%p2", "%p3")
    probe.keep("mov packs", "b32", "%r1", "%r4")
    probe.keep("mov packs 64 bits", "b64", "%d1", "%d2")
    probe.keep("cvt in wider registers", "b32", "%r5", "%r6", "%r7")
    probe.keep("cvt in a register of 64 bits", "b64", "%d3")
    return probe


def address(spelling, offset):
    """Each thread has 16 bytes in every space. With no space, the address is a generic one."""
    spaces = {"shared": "%r20", "local": "own", "const": "%d21", "ldu": f"%data+{offset}"}
    found = next((at for space, at in spaces.items() if space in spelling), f"%data16+{offset}")
    return f"[{found}]"


def loads_and_stores():
    probe = Probe("loads and stores", shared_bytes=512)
    table = ", ".join(map(str, probe.noise("b8", 512)))
    probe.declarations = f".const .align 16 .b8 table[512] = {{{table}}};\n"
    probe.declarations += ".global .align 4 .u32 variable[2] = {7, 0x12345678};"
    noise, four = probe.noise("b8", 512), ["%r0", "%r1", "%r2", "%r3"]
    offset = probe.give(noise)
    probe.fill_shared(noise)
    probe.do(f"""
        .local .align 16 .b8 own[16];
        {POLICY}
        mad.lo.u32 %r20, %t, 16, %smem;
        mov.u64 %d21, table;
        mad.wide.u32 %d21, %t, 16, %d21;
        ld.global.v4.b32 {braces(four)}, [%data16+{offset}];
        st.local.v4.b32 [own], {braces(four)};
    """)
    for spelling in (each for pattern in LOADS + STORES for each in expand(pattern)):
        form, at = Form.of(spelling), address(spelling, offset)
        # Registers of 32 bits, so that a narrower load has to extend its value.
        holder = "b64" if width(form.type) == 64 else "b32"
        names = [register(holder, i) for i in range(int(form.which(("v2", "v4"), "v1")[1]))]
        operand = braces(names) if names[1:] else names[0]
        hint = ", %d20" * form.has("L2::cache_hint")
        if form.opcode != "st":
            probe.do(f"{spelling} {operand}, {at}{hint};")
            probe.keep(spelling, holder, *names)
            continue
        for name in names:
            probe.load(name, probe.noise(holder))
        space = next((f".{s}" for s in ("shared", "local") if s in spelling), ".global")
        probe.do(f"bar.sync 0;\n{spelling} {at}, {operand}{hint};")
        probe.do(f"ld{space}.v4.b32 {braces(four)}, {at};")
        probe.keep(spelling, "b32", *four)

    probe.do("cvt.u64.u32 %d0, %r20;\nmov.u64 %d1, own;\nadd.s64 %d2, %data16, 0;")
    for space, name in (
        ("shared", "%d0"),
        ("shared::cta", "%d0"),
        ("shared::cluster", "%d0"),
        ("local", "%d1"),
        ("global", "%d2"),
        ("const", "%d21"),
    ):
        probe.do(f"""
            cvta.{space}.u64 %d3, {name};
            ld.b32 %r0, [%d3+4];
            cvta.to.{space}.u64 %d4, %d3;
            ld.{space}.b32 %r1, [%d4+8];
            isspacep.global %p0, %d3;
            isspacep.shared %p1, %d3;
            isspacep.local %p2, %d3;
            isspacep.shared::cta %p3, %d3;
            isspacep.shared::cluster %p4, %d3;
        """)
        probe.keep(f"cvta.{space}", "b32", "%r0", "%r1")
        if space != "const":
            probe.keep(f"isspacep of {space}", "pred", "%p0", "%p1", "%p2", "%p3", "%p4")
    probe.do("""
        ld.param::entry.u64 %d0, [data];
        mov.u64 %d1, data;
        cvta.param::entry.u64 %d1, %d1;
        ld.u64 %d1, [%d1];
        setp.eq.u64 %p0, %d0, %d1;
        ld.global.b32 %r0, [variable+4];
        prefetch.local.L1 [own];
    """)
    probe.keep("cvta.param", "pred", "%p0")
    probe.keep("a global variable", "b32", "%r0")
    return probe


def atomic_spelling(opcode, space, name):
    operation, type_ = name.split(".")
    return f"{opcode}{space}.{operation}{'.noftz' * ('f16' in type_)}.{type_}"


def atomics(name):
    """Each thread has a cell of its own, so that every pair of edges meets."""
    (operation, type_), probe = name.split("."), Probe(f"atomic {name}", 256, 6, shared_bytes=2048)
    size = width(type_) // 8
    old, operand = operands(probe.random, (type_, type_), probe.threads)
    a, b, c, before, after = (register(type_, i) for i in range(5))
    probe.load(a, old)
    probe.load(b, operand)
    probe.load(c, probe.noise(type_))
    probe.do(f"mad.lo.u32 %r20, %t, {size}, %smem;")
    for opcode in ("atom",) if operation in ("exch", "cas") else ("atom", "red"):
        for space in (".global", ".shared", ".shared::cta")[: 3 if name == "add.f32" else 2]:
            spelling = atomic_spelling(opcode, space, name)
            at = "[%r20]" if "shared" in space else f"[%data{size}+{probe.give(old)}]"
            result, sources = (
                f"{before}, " * (opcode == "atom"),
                b + f", {c}" * (operation == "cas"),
            )
            probe.do(f"""
                st{space}.b{8 * size} {at}, {a};
                {spelling} {result}{at}, {sources};
                ld{space}.b{8 * size} {after}, {at};
            """)
            probe.keep(spelling, type_, after, before)
    return probe


def vector_atomics():
    probe = Probe("vector atomics", threads=128)
    for spelling in (
        *expand("(atom|red).global.add(.v2|.v4).f32"),
        *expand("(atom|red).global(.add|.min|.max).noftz(.v2|.v4|.v8)(.f16|.bf16)"),
        *expand("(atom|red).global(.add|.min|.max).noftz(.v2|.v4)(.f16x2|.bf16x2)"),
    ):
        form = Form.of(spelling)
        count = int(form.which(("v2", "v4", "v8"))[1])
        picks = probe.random.permutation(1536)[: count * probe.threads]
        old, operand = (a[picks] for a in operands(probe.random, (form.type,) * 2, 1536))
        names = [register(form.type, i) for i in range(count)]
        for name, row in zip(names, operand.reshape(-1, count).T, strict=True):
            probe.load(name, row)
        offset, result = probe.give(old), f"{braces(names)}, " * (form.opcode == "atom")
        probe.do(f"{spelling} {result}[%data{count * old.itemsize}+{offset}], {braces(names)};")
        probe.keep_data(spelling, offset, form.type, len(old))
        if result:
            probe.keep(f"{spelling} returns", form.type, *names)
    return probe


def contended_atomics():
    """Many threads on a few cells, with operations whose total does not depend on their order."""
    probe = Probe("contended atomics", threads=96, blocks=3)
    probe.load("%r0", probe.noise("b32"))
    probe.load("%d0", probe.noise("b64") % 5 * 4)
    probe.do(f"{POLICY}\nadd.s64 %d0, %data, %d0;")
    for spelling in (
        *expand("(atom|red){.global}(.add.u32|.min.s32|.max.u32|.and.b32|.or.b32|.xor.b32)"),
        *expand(f"atom(.relaxed|.acquire|.release|.acq_rel){SCOPES}.global.add.u32"),
        *expand(f"red(.relaxed|.release){SCOPES}.global.add.u32"),
        *expand("(atom|red).global.add.L2::cache_hint.u32"),
        *expand("(atom|red).global(.inc|.dec).u32"),
    ):
        form, offset = Form.of(spelling), probe.give(probe.noise("b32", 5))
        operand = "11" if form.which(("inc", "dec")) else "%r0" + ", %d20" * ("L2" in spelling)
        probe.do(f"{spelling} {'%r1, ' * (form.opcode == 'atom')}[%d0+{offset}], {operand};")
        probe.keep_data(f"contended {spelling}", offset, "b32", 5)
    # Whichever number a thread draws, each is drawn once.
    counter, marks = probe.give(np.zeros(1, np.uint32)), probe.give(np.zeros(300, np.uint32))
    probe.do(f"""
        atom.global.add.u32 %r1, [%data+{counter}], 1;
        mad.wide.u32 %d1, %r1, 4, %data;
        st.global.u32 [%d1+{marks}], %r1;
    """)
    probe.keep_data("atom.add hands out each number once", marks, "b32", 300)
    return probe


def probes():
    # Only vectors of 16-bit floats have an atomic min and max.
    scalar = [name for name in ATOMICS if "f16" not in name or name.startswith("add")]
    return [
        moves(),
        loads_and_stores(),
        vector_atomics(),
        contended_atomics(),
        *map(atomics, scalar),
    ]
