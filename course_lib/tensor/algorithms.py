"""Two algorithms that work on any layouts, because they speak only of coordinates."""

from operator import mul

from course_lib.layout import size
from course_lib.tensor.tensor import (
    Tensor,
    listed_offsets,
    mode_sizes,
    require_tensors,
    writable_accessor,
)
from course_lib.tensor.transfer import (
    gather,
    in_plain_memory,
    read_values,
    scatter,
    words,
    write_values,
)

MOST_PRODUCTS = 2**30  # a minute or so of plain Python


def copy(src: Tensor, dst: Tensor) -> None:
    """`dst[i] = src[i]` for every 1-D index `i`. The shapes may differ, but not the sizes.

    The layouts decide whether that is a transpose, a gather, a scatter or a broadcast. All of
    `src` is read before `dst` is written, so the two may overlap.

    >>> from course_lib.tensor import Layout, Ptr
    >>> letters, result = bytearray(b"abcdef"), bytearray(6)
    >>> copy(Tensor(Ptr(letters), Layout((2, 3), (3, 1))), Tensor(Ptr(result), Layout(6)))
    >>> result
    bytearray(b'adbecf')
    """
    require_tensors("copy", src=src, dst=dst)
    if size(src) != size(dst):
        raise ValueError(
            f"copy: src of shape {src.shape} has {size(src)} elements, "
            f"but dst of shape {dst.shape} has {size(dst)}"
        )
    if in_plain_memory(src) and in_plain_memory(dst) and src.accessor.dtype is dst.accessor.dtype:
        scatter(gather(src), dst)
    else:
        write_values(read_values(src), dst)


def gemm(A: Tensor, B: Tensor, C: Tensor) -> None:
    """The matrix product `C[m, n] += A[m, k] * B[n, k]`, summed over `k`.

    As in CuTe, `k` is mode 1 of both inputs, and a mode may be nested. If all three have a third
    mode, it is a batch: `C[m, n, b] += A[m, k, b] * B[n, k, b]`.

    >>> from course_lib.tensor import ImplicitAccessor, Layout, make_tensor
    >>> A, C = Tensor(ImplicitAccessor(1), Layout((2, 2), (2, 1))), make_tensor((2, 2))
    >>> gemm(A, A, C)
    >>> A.tolist(), C.tolist()
    ([[1, 2], [3, 4]], [[5.0, 11.0], [11.0, 25.0]])
    """
    require_tensors("gemm", A=A, B=B, C=C)
    M, N, K, batches = _problem_size(mode_sizes(A), mode_sizes(B), mode_sizes(C))
    if M * N * K * batches > MOST_PRODUCTS:
        raise ValueError(
            f"gemm: that is {M * N * K * batches:,} products, and plain Python is given at most "
            f"{MOST_PRODUCTS:,}: work on a tile, or use torch.matmul"
        )
    a, b = read_values(A), read_values(B)
    out, places = writable_accessor(C), iter(listed_offsets(C))
    if in_plain_memory(C):
        words(C, write=True)  # fail now, not with half of C updated
    for batch in range(batches):
        a_rows = [a[batch * M * K + m : (batch + 1) * M * K : M] for m in range(M)]
        for n in range(N):
            b_row = b[batch * N * K + n : (batch + 1) * N * K : N]
            for a_row in a_rows:
                out[next(places)] += sum(map(mul, a_row, b_row))


def _problem_size(
    a: tuple[int, ...], b: tuple[int, ...], c: tuple[int, ...]
) -> tuple[int, int, int, int]:
    """M, N, K and the number of batches."""
    if len(a) == len(b) == len(c) and len(c) in (2, 3):
        (M, N, *batch), K = c, a[1]
        if a == (M, K, *batch) and b == (N, K, *batch):
            return M, N, K, batch[0] if batch else 1
    raise ValueError(
        "gemm: the modes of A, B and C must have sizes (M, K), (N, K) and (M, N), or all end in "
        f"the same batch mode, but they have {a}, {b} and {c}"
    )
