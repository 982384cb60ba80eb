"""Runs a few lines of PTX, which need no compiler.

They find the int32 tensors `x` and `y`, 4 KB of shared memory, and these registers:

    %t, %b      the thread's and the block's numbers      %p      whether this is thread 0
    %x, %y, %s  where x, y and shared memory start        %xt, %yt, %st   their element `%t`
    %a, %c, %i, %j, %v, %w, %r0..%r7, %q, %far, %f0..%f3   to work with

A line that a fault should name ends in `// !`.
"""

import linecache
from types import SimpleNamespace

import numpy as np
import pytest

from course_lib.teaching.simulator.faults import KernelFault
from course_lib.teaching.simulator.ptx import Buffer, Launch, Options, execute

HEAD = """
.version 8.8
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 dynamic[];
{module}
.visible .entry test(.param .u64 x, .param .u64 y{parameters})
{{
.reg .b32 %t, %b, %s, %st, %a, %c, %i, %j, %v, %w, %r<8>, %f<4>;
.reg .b64 %x, %y, %xt, %yt, %far, %d<4>;
.reg .pred %p, %q;
ld.param.u64 %x, [x]; ld.param.u64 %y, [y];
mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %s, dynamic; setp.eq.u32 %p, %t, 0;
mad.wide.u32 %xt, %t, 4, %x; mad.wide.u32 %yt, %t, 4, %y; mad.lo.u32 %st, %t, 4, %s;
"""
SEEDS = (None, 1, 2)


def aligned(values):
    values = np.asarray(values)
    store = np.zeros(values.nbytes + 128, np.uint8)
    array = store[-store.ctypes.data % 128 :][: values.nbytes].view(values.dtype)
    array[:] = values.ravel()
    return array.reshape(values.shape)


def buffer(name, array, **marks):
    strides = tuple(step // array.itemsize for step in array.strides)
    return Buffer(name, array.ctypes.data, array.itemsize, array.shape, strides, **marks)


def run(body, threads=64, blocks=1, cluster=1, x=None, y=None, marks=None, maps=(), **settings):
    """`marks` are for the buffer x. The settings are those of `Launch` and of `Options`."""
    x = aligned(np.arange(256, dtype=np.int32)) if x is None else x
    y = aligned(np.zeros(256, np.int32)) if y is None else y
    lines, file = body.strip().splitlines(True), f"kernel{hash(body)}.ptx"
    linecache.cache[file] = (len(body), None, lines, file)
    extra = "".join(f", .param .align 64 .b8 map{i}[128]" for i in range(len(maps)))
    ptx = HEAD.format(module=settings.pop("module", ""), parameters=extra)
    ptx += "".join(f"\n.loc 1 {number} 0\n{line}" for number, line in enumerate(lines, 1))
    ptx += f'\nret;\n}}\n.file 1 "{file}"\n'
    options = {name: settings.pop(name) for name in vars(Options()) if name in settings}
    buffers = [buffer("x", x, **(marks or {})), buffer("y", y)]
    parameters = [each.address.to_bytes(8, "little") for each in buffers] + list(maps)
    shapes = {"cluster": (cluster, 1, 1), "shared_bytes": 4096} | settings
    launch = Launch(ptx, "test", (blocks, 1, 1), (threads, 1, 1), parameters, buffers, **shapes)
    return SimpleNamespace(record=execute(launch, Options(**options)), x=x, y=y, buffers=buffers)


def fault_of(body, **settings):
    with pytest.raises(KernelFault) as caught:
        run(body, **settings)
    return caught.value


def assert_found(kind, body, **settings):
    """In any order of threads, the fault is of this kind, and names only marked lines."""
    for seed in SEEDS:
        fault = fault_of(body, seed=seed, **settings)
        assert fault.kind in (kind if isinstance(kind, tuple) else [kind]), str(fault)
        lines = [party.line for party in fault.parties if party.line]
        assert lines and all(line.text.endswith("// !") for line in lines), str(fault)


def assert_gives(expected, body, **settings):
    """In any order of threads, no fault is found, and `y` starts with the expected values."""
    for seed in SEEDS:
        assert run(body, seed=seed, **settings).y[: len(expected)].tolist() == list(expected)


def without(body, mark):
    """The kernel with the lines that carry a mark left out."""
    assert mark in body
    return "\n".join(line for line in body.splitlines() if mark not in line)
