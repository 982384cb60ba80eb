"""The device code of `knn`, in the order in which to read it.

    matrices.py   the inputs as tensors, and as TMA sees them
    rings.py      the mbarriers of a pipeline
    pipeline.py   its shared memory, and the warps that it joins
    metrics.py    from a dot product and two norms to a score
    product.py    the GEMM: a warp for TMA, warps for the norms, and warpgroups for `wgmma`
    sample.py     bound: the GEMM on a sample, with group maxima as its epilogue
    lists.py      each query's list of survivors
    queue.py      the epilogue that fills those lists
    filter.py     filter: the GEMM with that epilogue, and what happens when a list overflows
    finish.py     finish: the best k of each list, by the select kernel's sort, and the next bound
    scores.py     the GEMM that keeps everything, for a call too small to need a bound

Names follow CuTe: mX is a whole matrix, gX its tiles, sX is in shared memory and cX holds
coordinates. tCrX is one thread's part of X, in registers, as the MMA divides its result C.
"""
