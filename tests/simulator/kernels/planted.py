"""Kernels with one planted fault each, on the line marked `# !`, and some that only look faulty.

Run as a script, this launches one of them on the GPU, for compute-sanitizer to watch.
"""

import sys

import cutlass
import cutlass.cute as cute
from cutlass import Int32
from cutlass._mlir.dialects import llvm

THREADS = 64


def thread():
    return cute.arch.thread_idx()[0]


def shared(length=THREADS, dtype=Int32):
    return cutlass.memory.SmemAllocator().allocate_tensor(dtype, length, 16)


@cute.jit
def launch(x: cute.Tensor, kernel: cutlass.Constexpr, blocks: cutlass.Constexpr = 1):
    kernel(x).launch(grid=(blocks, 1, 1), block=(THREADS, 1, 1))


@cute.jit
def launch_cluster(x: cute.Tensor, kernel: cutlass.Constexpr):
    kernel(x).launch(grid=(2, 1, 1), block=(THREADS, 1, 1), cluster=(2, 1, 1))


@cute.jit
def launch_dependent(x: cute.Tensor, kernel: cutlass.Constexpr):
    kernel(x).launch(grid=(1, 1, 1), block=(THREADS, 1, 1), use_pdl=True)


@cute.kernel
def read_after_write(x):
    board = shared()
    board[thread()] = x[thread()]  # !
    x[thread()] = board[(thread() + 32) % THREADS]  # !


@cute.kernel
def write_after_read(x):
    board = shared()
    board[thread()] = x[thread()]
    cute.arch.sync_threads()
    x[thread()] = board[THREADS - 1 - thread()]  # !
    board[thread()] = 0  # !
    cute.arch.sync_threads()
    x[thread()] += board[THREADS - 1 - thread()]


@cute.kernel
def write_after_write(x):
    board = shared()
    board[thread() % 32] = x[thread()] + thread()  # !
    cute.arch.sync_threads()
    x[thread()] = board[thread() % 32]


@cute.kernel
def race_inside_a_warp(x):
    board = shared()
    board[thread()] = x[thread()]  # !
    x[thread()] = board[thread() ^ 1]  # !


@cute.kernel
def warp_barrier_between_warps(x):
    board = shared()
    board[thread()] = x[thread()]  # !
    cute.arch.sync_warp()
    x[thread()] = board[thread() ^ 32]  # !


@cute.kernel
def half_warp_barrier(x):
    board = shared()
    board[thread()] = x[thread()]  # !
    cute.arch.sync_warp(Int32(0xFFFF) << (thread() & 16))
    x[thread()] = board[thread() ^ 16]  # !


@cute.kernel
def shuffle_is_no_barrier(x):
    board = shared()
    board[thread()] = x[thread()]  # !
    other = cute.arch.shuffle_sync_bfly(thread(), 1)
    x[thread()] = board[other]  # !


@cute.kernel
def atomic_beside_a_read(x):
    cute.arch.atomic_add(x.iterator, Int32(1))  # !
    x[thread() + 1] = x[0]  # !


@cute.kernel
def wide_store_over_a_neighbour(x):
    board = shared()
    pairs = cute.recast_tensor(board, cutlass.Int64)
    if thread() == 0:
        pairs[0] = cutlass.Int64(0)  # !
    if thread() == 40:
        board[1] = 1  # !


@cute.kernel
def blocks_share_an_element(x):
    x[thread()] = cute.arch.block_idx()[0]  # !


@cute.kernel
def one_past_the_end(x):
    x[cute.size(x) - THREADS + 1 + thread()] = 1  # !


@cute.kernel
def before_the_start(x):
    x[thread() + THREADS] = x[thread() - 1]  # !


@cute.kernel
def past_shared_memory(x):
    board = shared()
    board[thread() * 1024] = x[thread()]  # !
    cute.arch.sync_threads()
    x[thread()] = board[0]


@cute.kernel
def into_the_next_array(x):
    first, second = shared(), shared()
    first[thread()], second[thread()] = 1, 2
    cute.arch.sync_threads()
    if thread() == 0:
        x[0] = first[x[0] + THREADS]  # !


@cute.kernel
def past_the_registers(x):
    mine = cute.make_rmem_tensor(4, Int32)
    mine.fill(0)
    mine[thread()] = 1  # !
    x[thread()] = mine[x[thread()]]


@cute.kernel
def misaligned_vector(x):
    address = x.iterator.toint() + 4
    promised = cute.make_ptr(Int32, address, cutlass.AddressSpace.gmem, assumed_align=16)
    values = cute.make_tensor(promised, cute.make_layout(4)).load()  # !
    x[THREADS + thread()] = values[0] + values[1] + values[2] + values[3]


@cute.kernel
def unwritten_shared(x):
    board = shared()
    if thread() < 63:
        board[thread()] = 1
    cute.arch.sync_threads()
    x[thread()] = board[thread()]  # !


@cute.kernel
def counter_never_cleared(x):
    counter = shared(1)
    x[cute.arch.atomic_add(counter.iterator, Int32(1)) - 1] = 1  # !


@cute.kernel
def unwritten_register(x):
    mine = cute.make_rmem_tensor(4, Int32)
    mine[x[thread()]] = 1
    x[thread()] = mine[thread() % 4]  # !


@cute.kernel
def barrier_in_a_branch(x):
    if thread() < 16:
        cute.arch.sync_threads()  # !
    x[thread()] = 1


def wait():
    cute.arch.sync_threads()  # !


@cute.kernel
def one_barrier_by_two_paths(x):
    if thread() < 16:
        wait()
    else:
        wait()


@cute.kernel
def shuffle_in_a_branch(x):
    if thread() % 32 < 16:
        x[thread()] = cute.arch.shuffle_sync_bfly(thread(), 1)  # !


@cute.kernel
def barrier_against_a_vote(x):
    if thread() == 0:
        x[0] = cute.arch.vote_ballot_sync(thread() == 0)  # !
    cute.arch.sync_threads()  # !


@cute.kernel
def waits_for_the_last_block(x):
    if thread() == 0:
        if cute.arch.block_idx()[0] == cute.arch.grid_dim()[0] - 1:
            cute.arch.atomic_add(x.iterator, Int32(1))
        while cute.arch.atomic_add(x.iterator, Int32(0)) == 0:  # !
            pass


@cute.kernel
def loop_that_forgets_to_step(x):
    i = thread()
    while i < THREADS:  # !
        x[i] = 1


@cute.kernel
def and_does_not_guard(x):
    i = cute.size(x) - 1 + thread()
    if i < cute.size(x) and x[i] > 0:  # !
        x[0] = 1


@cute.kernel
def divides_by_zero(x):
    x[thread()] = 100 // thread()  # !


@cute.kernel
def does_not_wait_for_the_last_kernel(x):
    value = x[thread()]  # !
    cute.arch.griddepcontrol_wait()
    x[thread()] = value


@cute.kernel
def counts_an_event(x):
    llvm.inline_asm(None, [], "pmevent 1;", "", has_side_effects=True)


# These are right.


@cute.kernel
def with_a_barrier(x):
    board = shared()
    board[thread()] = x[thread()]
    cute.arch.sync_threads()
    x[thread()] = board[(thread() + 32) % THREADS]


@cute.kernel
def with_a_warp_barrier(x):
    board = shared()
    board[thread()] = x[thread()]
    cute.arch.sync_warp()
    x[thread()] = board[thread() ^ 1]


@cute.kernel
def two_halves_of_a_word(x):
    halves = shared(dtype=cutlass.Int16)
    halves[thread()] = cutlass.Int16(thread())
    cute.arch.sync_threads()
    x[thread()] = cute.recast_tensor(halves, Int32)[thread() // 2]


@cute.kernel
def waits_for_a_later_warp(x):
    if thread() == 63:
        cute.arch.atomic_add(x.iterator, Int32(1))
    if thread() == 0:
        while cute.arch.atomic_add(x.iterator, Int32(0)) == 0:
            pass


@cute.kernel
def long_loop_in_registers(x):
    mine = cute.make_rmem_tensor(1, Int32)
    mine[0] = 0
    while mine[0] < 200:
        mine[0] += 1
    x[thread()] = mine[0]


@cute.struct
class Pair:
    low: cute.struct.Align[Int32, 8]
    high: Int32


@cute.kernel
def neighbours_stored_together(x):
    pair = cutlass.memory.SmemAllocator().allocate(Pair)
    if thread() == 0:
        pair.low = x[0]
        pair.high = 2
    cute.arch.sync_threads()
    low = pair.low.ptr.load()
    x[thread() + 1] = low + pair.high.ptr.load()


@cute.kernel
def load_moved_out_of_a_loop(x):
    first, second = shared(), shared()
    first[thread()], second[thread()] = 1, 2
    cute.arch.sync_threads()
    total = first[thread() ^ 1]
    for _ in range(3):
        for i in range(x[thread()] + 5):
            total = total * i + second[thread() ^ 1]
    x[thread()] = total


if __name__ == "__main__":
    import torch

    from course_lib.teaching.cute_checks import on_gpu

    for name in sys.argv[1:]:
        on_gpu(launch, torch.zeros(128, dtype=torch.int32, device="cuda"), globals()[name])()
        torch.cuda.synchronize()
    print("finished")
