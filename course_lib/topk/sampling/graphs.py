"""Letting a kernel in a CUDA graph start before the one ahead of it has ended.

PyTorch's kernels never signal that a dependent launch may begin, so it waits until they exit. But
an edge of a graph can also fire as soon as all the earlier kernel's blocks have *started*.
"""

from cuda.bindings import driver


def overlap_with_last_kernel(stream: int) -> None:
    """The stream is being captured, and its next kernel will itself wait for its last."""
    if driver.CUDA_VERSION < 13000:  # where these two functions know of no edges
        return
    *_, nodes, _, count = driver.cuStreamGetCaptureInfo(stream)
    edge = driver.CUgraphEdgeData()
    edge.type = driver.CUgraphDependencyType.CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC
    edge.from_port = driver.CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER
    replace = driver.CUstreamUpdateCaptureDependencies_flags.CU_STREAM_SET_CAPTURE_DEPENDENCIES
    driver.cuStreamUpdateCaptureDependencies(stream, nodes, [edge] * count, count, replace)
