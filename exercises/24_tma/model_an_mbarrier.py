"""An mbarrier in Python (write it)

Write the four methods of `MBarrier`. The check plays a list of events, and shows
which parities `try_wait` lets through at the start and after each.

Save, then run check("model_an_mbarrier") in the lesson.
Stuck? Run hint("model_an_mbarrier").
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
        raise NotImplementedError

    def complete_tx(self, nbytes: int) -> None:
        """A copy reports that some bytes have landed, perhaps before they were expected."""
        raise NotImplementedError

    def end_phase_if_complete(self) -> None:
        """If nothing is missing, begin the next phase."""
        raise NotImplementedError

    def try_wait(self, parity: int) -> bool:
        """Whether `mbarrier_wait(mbarrier, parity)` would let a thread through now."""
        raise NotImplementedError
