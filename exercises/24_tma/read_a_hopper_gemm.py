"""Work out the example's numbers (predict it)

NVIDIA's example is run on float16, with tiles of 128 x 256 x 64, two warpgroups
and a cluster of 2 x 2 CTAs. A CTA may have 227 KiB of shared memory, of which it
sets 1 KiB aside, and C reuses A's. The CTA at (m, n) in its cluster has rank m +
2 n. Work out what the kernel does. Bit r of a mask stands for rank r.

Save, then run check("read_a_hopper_gemm") in the lesson.
Stuck? Run hint("read_a_hopper_gemm").
"""

prediction = {
    "tx_count": ...,
    "stages": ...,
    "bytes of a stage that one CTA fetches itself": ...,
    "arrivals at each empty mbarrier": ...,
    "rank 1's mask for A": ...,
    "accumulators a thread": ...,
}
