"""The device code of `knn`, in the order in which to read it.

    metrics.py    from a dot product and two norms to a score
    product.py    the GEMM: a TMA warp, a warpgroup for norms, and `wgmma` warpgroups
    sample.py     its first epilogue: group maxima of a sample, which give a bound
    filter.py     its second epilogue: whatever reaches the bound joins the query's list
    lists.py      those lists, and what happens when one overflows
    finish.py     from `topk`'s places in a list to rows of the corpus, with ties put in order

Names follow CuTe: mX is a whole matrix, gX its tiles, sX is in shared memory and cX holds
coordinates. tCrX is one thread's part of X, in registers, as the MMA divides its result C.
"""
