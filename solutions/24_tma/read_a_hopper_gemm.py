"""Work out the example's numbers (solution)

A stage is (128 + 256) x 64 x 2 bytes, which fits four times. Rank 1 is at (1, 0),
and shares A with rank 3, at (1, 1). Multicast halves what is fetched, but not
what lands. 256 threads share 128 x 256 sums: with one warpgroup they would not
fit in registers.
"""

prediction = {
    "tx_count": 49152,
    "stages": 4,
    "bytes of a stage that one CTA fetches itself": 24576,
    "arrivals at each empty mbarrier": 24,
    "rank 1's mask for A": 10,
    "accumulators a thread": 128,
}
