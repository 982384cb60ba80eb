"""The numbers that a Hopper GEMM works out before it starts."""


def cluster_sums() -> dict[str, int]:
    """For 128 x 256 x 64 tiles of float16, two warpgroups, and a cluster of 2 x 2."""
    stage = (128 + 256) * 64 * 2
    return {
        "tx_count": stage,
        "stages": (227 * 1024 - 1024) // stage,
        "bytes of a stage that one CTA fetches itself": stage // 2,
        "arrivals at each empty mbarrier": 8 * (2 + 2 - 1),
        "rank 1's mask for A": 0b1010,
        "accumulators a thread": 128 * 256 // 256,
    }
