"""Where Triton runs its kernels in this process."""

import triton


def takes_cpu_tensors() -> bool:
    """Whether kernels run on the CPU: in the course's simulator, or in Triton's interpreter."""
    if triton.knobs.runtime.interpret:
        return True
    try:
        driver = triton.runtime.driver.active
    except RuntimeError:  # Triton found no GPU, and was given no other driver.
        return False
    return bool(driver.get_active_torch_device().type == "cpu")
