"""Kernels in the DSL's everyday idioms, launched in each of its everyday ways."""

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32
from cutlass._mlir.dialects import llvm

from course_lib.examples.cute_scans import warp_scan

STEP = 1.0


@cute.kernel
def add_kernel(x, y):
    i = cute.arch.thread_idx()[0]
    if i < cute.size(x):
        y[i] = x[i] + STEP  # !


@cute.jit
def add(x, y, stream: cuda.CUstream):
    add_kernel(x, y).launch(grid=(1, 1, 1), block=(64, 1, 1), stream=stream)


@cute.jit
def add_pointers(x: cute.Pointer, y: cute.Pointer, n: Int32):
    tensors = cute.make_tensor(x, cute.make_layout(n)), cute.make_tensor(y, cute.make_layout(n))
    add_kernel(*tensors).launch(grid=(1, 1, 1), block=(64, 1, 1))


class Totals:
    def __init__(self, factor):
        self.factor = factor

    @cute.kernel
    def kernel(self, x):
        lane = cute.arch.lane_idx()
        x[lane] = self.factor * warp_scan(x[lane])

    @cute.jit
    def __call__(self, x):
        self.kernel(x).launch(grid=(1, 1, 1), block=(32, 1, 1))


@cute.kernel
def speak_kernel(x):
    if cute.arch.thread_idx()[0] == 1:
        cute.printf("kernel: {} {}", (cute.arch.thread_idx()[0] - 8) % 4, x[1])


@cute.jit
def speak(x: cute.Tensor):
    cute.printf("launcher: {}", x[0])
    cute.print_tensor(x)
    speak_kernel(x).launch(grid=(1, 1, 1), block=(32, 1, 1))


@cute.struct
class Inner:
    flag: cutlass.Int8
    counts: cute.struct.MemRange[cutlass.Int16, 32]


@cute.struct
class Storage:
    sX: cute.struct.MemRange[Float32, 32]
    inner: Inner
    sY: cute.struct.Align[cute.struct.MemRange[Float32, 32], 128]


@cute.kernel
def staged_kernel(x, shift: Int32):
    lane, allocator = cute.arch.lane_idx(), cutlass.memory.SmemAllocator()
    odd, even = allocator.allocate_array(cutlass.Int8, 3), allocator.allocate_tensor(Int32, 32)
    storage = allocator.allocate(Storage)
    sX, sY = storage.sX.get_tensor(32), storage.sY.get_tensor(32)
    counts = storage.inner.counts.get_tensor(32)
    if lane < 3:
        cute.make_tensor(odd, 3)[lane] = cutlass.Int8(1)
    even[lane], counts[lane] = lane, cutlass.Int16(lane)
    sX[lane], sY[lane] = x[lane], x[lane]
    cute.arch.sync_threads()
    x[lane] = sX[lane + shift] + sY[31 - lane] + even[31 - lane] + counts[31 - lane]  # !


@cute.jit
def staged(x: cute.Tensor, shift: Int32):
    staged_kernel(x, shift).launch(grid=(1, 1, 1), block=(32, 1, 1))


@cute.kernel
def async_kernel(mX, mY, tiled_copy, wait: cutlass.Constexpr):
    thread = cute.arch.thread_idx()[0]
    sX = cutlass.memory.SmemAllocator().allocate_tensor(Float32, cute.make_layout(128), 16)
    mine = tiled_copy.get_slice(thread)
    cute.copy(tiled_copy, mine.partition_S(mX), mine.partition_D(sX))
    cute.arch.cp_async_commit_group()
    if cutlass.const_expr(wait):
        cute.arch.cp_async_wait_group(0)
    cute.arch.sync_threads()
    for i in range(thread, 128, 32):
        mY[i] = sX[127 - i]  # !


@cute.jit
def reverse(mX: cute.Tensor, mY: cute.Tensor, wait: cutlass.Constexpr = True):
    atom = cute.make_copy_atom(cute.nvgpu.cpasync.CopyG2SOp(), Float32, num_bits_per_copy=128)
    tiled_copy = cute.make_tiled_copy_tv(atom, cute.make_layout(32), cute.make_layout(4))
    async_kernel(mX, mY, tiled_copy, wait).launch(grid=(1, 1, 1), block=(32, 1, 1))


@cute.kernel
def cast_kernel(x):
    lane, allocator = cute.arch.lane_idx(), cutlass.memory.SmemAllocator()
    sA, sB = allocator.allocate_tensor(Int32, 32), allocator.allocate_tensor(Int32, 32)
    sA[lane], sB[lane] = lane, 100 * lane
    cute.arch.sync_threads()
    a, b = (sA.iterator + (31 - lane)).llvm_ptr, (sB.iterator + (31 - lane)).llvm_ptr
    generic = llvm.addrspacecast(llvm.PointerType.get(), b)
    x[lane] = Int32(llvm.load(Int32.mlir_type, generic)) + Int32(llvm.load(Int32.mlir_type, a))


@cute.jit
def cast(x: cute.Tensor):
    cast_kernel(x).launch(grid=(1, 1, 1), block=(32, 1, 1))
