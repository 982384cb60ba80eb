"""An mbarrier in Python (solution)

The bytes are announced by an arrival, so the phase cannot end before they are
known, even if they land first. A new mbarrier lets parity 1 through, as if a
phase -1 had just ended. The producer's first lap will rely on that.
"""


class MBarrier:
    """Counts arrivals and bytes. A phase ends when none of either is missing."""

    def __init__(self, arrivals: int) -> None:
        self.arrivals = arrivals  # what every phase needs
        self.missing_arrivals = arrivals
        self.missing_bytes = 0
        self.phase = 0  # how many have ended. The hardware keeps only the lowest bit

    def arrive(self, expect_tx: int = 0) -> None:
        """Add `expect_tx` to the bytes that this phase waits for, and count one arrival."""
        self.missing_bytes += expect_tx
        self.missing_arrivals -= 1
        self.end_phase_if_complete()

    def complete_tx(self, nbytes: int) -> None:
        """A copy reports that some bytes have landed, perhaps before they were expected."""
        self.missing_bytes -= nbytes
        self.end_phase_if_complete()

    def end_phase_if_complete(self) -> None:
        """If nothing is missing, begin the next phase."""
        if self.missing_arrivals == 0 and self.missing_bytes == 0:
            self.phase += 1
            self.missing_arrivals = self.arrivals

    def try_wait(self, parity: int) -> bool:
        """Whether `mbarrier_wait(mbarrier, parity)` would let a thread through now."""
        return self.phase % 2 != parity
