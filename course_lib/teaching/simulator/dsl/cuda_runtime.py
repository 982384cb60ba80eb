"""What a compiled launcher calls in place of the CUDA runtime.

The DSL compiles a `@cute.jit` function to machine code for the CPU, which works out the grid and
calls CUDA. Here those calls come back to Python. As on a stream, a launch is only queued: it runs
once the launcher has returned, since an exception could not pass through machine code.

The structures and numbers are those of CUDA's driver_types.h.
"""

from __future__ import annotations

import ctypes
import re
import struct
import sys
from collections.abc import Callable
from ctypes import c_int, c_uint32, c_uint64, c_void_p
from typing import Any

from .. import ptx, values
from ..binary import SM_SHARED_BYTES
from ..faults import NotModelled
from .cache import Program

# An H100's SMs, compute capability, and shared memory for an SM and for a block.
SMS = 132
DEVICE_ATTRIBUTES = {16: SMS, 75: 9, 76: 0, 81: SM_SHARED_BYTES, 97: SM_SHARED_BYTES - 1024}
LAUNCH_CONFIG = struct.Struct("<3I3I3QI")  # grid, block, shared bytes, stream, attributes, how many
ATTRIBUTE = struct.Struct("<I4x3I52x")  # which, and its value
CLUSTER_DIMENSION, PROGRAMMATIC_SERIALIZATION = 4, 6
# By their numbers in CUtensorMapDataType.
MAP_ELEMENTS = ("u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", *["f32"] * 3)
FIRST_TF32 = 11

# C's own would write to the terminal that started Jupyter, or to a buffer.
PRINTF = """llvm.func internal @printf(%format: !llvm.ptr, ...) -> i32
        attributes {{passthrough = ["nobuiltin"]}} {{
    %words = llvm.mlir.constant(8 : i32) : i32
    %list = llvm.alloca %words x i64 : (i32) -> !llvm.ptr
    llvm.intr.vastart %list : !llvm.ptr
    %address = llvm.mlir.constant({address} : i64) : i64
    %f = llvm.inttoptr %address : i64 to !llvm.ptr
    %r = llvm.call %f(%format, %list) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> i32
    llvm.intr.vaend %list : !llvm.ptr
    llvm.return %r : i32
}}"""

WITHOUT_EFFECT = {
    "_cudaDeviceSynchronize",
    "_cudaFuncSetAttribute",
    "_cudaKernelSetAttributeForDevice",
    "_cudaLibraryUnload",
    "_cudaSetDevice",
    "_cudaStreamSynchronize",
    "cuda_dialect_unload_library_once",
}


class Runtime:
    """CUDA, for one program. A method has the name and parameters of the call that it replaces."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.entries: list[str] = []  # A kernel's handle is its place here, counted from 1.
        self.queue: list[ptx.Launch] = []
        self.errors: list[BaseException] = []
        self.callbacks: list[object] = []  # The machine code holds only their addresses.

    def definition(self, name: str, signature: str) -> str:
        """The function `name` in MLIR's LLVM dialect. `signature` is like !llvm.func<i32 (ptr)>."""
        if name == "printf":
            return PRINTF.format(address=self._callback("vprintf", [c_uint64, c_uint64]))
        result, listed = re.findall(r"<(\w+) \((.*)\)>", signature)[0]
        types = [kind.replace("ptr", "!llvm.ptr") for kind in listed.split(", ") if kind]
        names = [f"%a{i}" for i in range(len(types))]
        head = f"llvm.func internal @{name}({', '.join(map('{}: {}'.format, names, types))})"
        if result == "void":
            return f"{head} {{ llvm.return }}"
        if name in WITHOUT_EFFECT:
            return f"{head} -> i32 {{ %r = llvm.mlir.zero : i32  llvm.return %r : i32 }}"
        address = self._callback(name, [c_int if kind == "i32" else c_uint64 for kind in types])
        return f"""{head} -> i32 {{
            %address = llvm.mlir.constant({address} : i64) : i64
            %f = llvm.inttoptr %address : i64 to !llvm.ptr
            %r = llvm.call %f({", ".join(names)}) : !llvm.ptr, ({", ".join(types)}) -> i32
            llvm.return %r : i32
        }}"""

    def _callback(self, name: str, parameters: list[type]) -> int:
        """An address at which machine code can call a method. It always returns cudaSuccess."""

        def unknown(*_: int) -> None:
            raise NotModelled(f"a launcher's call of `{name.lstrip('_')}`")

        function: Callable[..., None] = getattr(self, name.lstrip("_"), unknown)

        def callback(*arguments: int) -> int:
            try:
                function(*arguments)
            except BaseException as error:
                self.errors.append(error)
            return 0

        self.callbacks.append(pointer := ctypes.CFUNCTYPE(c_int, *parameters)(callback))
        return ctypes.cast(pointer, c_void_p).value or 0

    def take_launches(self) -> list[ptx.Launch]:
        """Empty the queue. What went wrong in filling it is raised now."""
        queue, errors, self.queue, self.errors = self.queue, self.errors, [], []
        if errors:
            raise errors[0]
        return queue

    def vprintf(self, format: int, arguments: int) -> None:
        libc, text = ctypes.CDLL(None), ctypes.c_char_p()
        libc.vasprintf(ctypes.byref(text), c_void_p(format), c_void_p(arguments))
        sys.stdout.write((text.value or b"").decode(errors="replace"))
        libc.free(text)

    def cudaGetDevice(self, out: int) -> None:
        c_int.from_address(out).value = 0

    def cudaGetDeviceCount(self, out: int) -> None:
        c_int.from_address(out).value = 1

    def cudaDeviceGetAttribute(self, out: int, attribute: int, *_: int) -> None:
        if attribute not in DEVICE_ATTRIBUTES:
            raise NotModelled(f"the device's attribute number {attribute}")
        c_int.from_address(out).value = DEVICE_ATTRIBUTES[attribute]

    def cuKernelGetAttribute(self, out: int, *_: int) -> None:
        """Asked only for static shared memory, to set a limit that the machine checks itself."""
        c_int.from_address(out).value = 0

    def cudaLibraryLoadData(self, out: int, *_: int) -> None:
        c_void_p.from_address(out).value = 1

    def cuda_dialect_init_library_once(self, library: int, create: int, load: int, *_: int) -> None:
        """How a launcher that was compiled for TVM-FFI finds its kernels, on its first call."""
        if not c_void_p.from_address(library).value:
            ctypes.CFUNCTYPE(c_int, c_void_p)(create)(library)
            ctypes.CFUNCTYPE(c_int, c_void_p, c_int)(load)(library, 0)

    def cudaLibraryGetKernel(self, out: int, _library: int, name: int) -> None:
        self.entries.append(ctypes.string_at(name).decode())
        c_void_p.from_address(out).value = len(self.entries)

    def cudaLaunchKernelEx(self, config: int, handle: int, arguments: int) -> None:
        *extents, shared_bytes, stream, first, count = LAUNCH_CONFIG.unpack(
            ctypes.string_at(config, LAUNCH_CONFIG.size)
        )
        listed = ATTRIBUTE.iter_unpack(ctypes.string_at(first, count * ATTRIBUTE.size))
        attributes = {which: (x, y, z) for which, x, y, z in listed}
        entry = self.entries[handle - 1]
        kernel, sizes = self.program.kernels[entry], ptx.parameter_sizes(self.program.ptx, entry)
        places = (c_uint64 * len(sizes)).from_address(arguments) if sizes else ()
        # If the sizes disagree, the launcher chose its own or the arrays are not where we think.
        arrays_fit = kernel.shared_bytes <= shared_bytes
        launch = ptx.Launch(
            self.program.ptx,
            entry,
            grid=tuple(extents[:3]),
            block=tuple(extents[3:]),
            parameters=list(map(ctypes.string_at, places, sizes)),
            buffers=(),
            cluster=attributes.get(CLUSTER_DIMENSION, (1, 1, 1)),
            shared_bytes=shared_bytes,
            dependent=bool(attributes.get(PROGRAMMATIC_SERIALIZATION, (0,))[0]),
            stream=stream,
            shared_arrays=kernel.arrays if arrays_fit else (),
            shared_names=kernel.users if arrays_fit else {},
        )
        self.queue.append(launch)

    def cuTensorMapEncodeTiled(self, out: int, element_type: int, rank: int, *rest: int) -> None:
        address, shape, strides, box, steps, interleave, swizzle, _, nan_fill = rest

        def read(kind: Any, start: int, count: int) -> tuple[int, ...]:
            return tuple((kind * count).from_address(start))

        if interleave or set(read(c_uint32, steps, rank)) != {1}:
            raise NotModelled("a TMA descriptor that interleaves or skips elements")
        geometry = read(c_uint64, shape, rank), read(c_uint64, strides, rank - 1)
        made = values.TensorMap(
            address,
            MAP_ELEMENTS[element_type],
            *geometry,
            read(c_uint32, box, rank),
            swizzle,
            bool(nan_fill),
            round_to_tf32=element_type >= FIRST_TF32,
        ).encode()
        ctypes.memmove(out, made, len(made))
