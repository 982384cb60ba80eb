"""What a process and its descendants use. Waiting for a busy processor counts as nothing."""

import contextlib
import time

import psutil

_WAITING_ITS_TURN = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_INTERVAL = 0.1
"""Seconds between readings, at least. Each one goes through all of the machine's processes."""


def family(pid: int) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    return []


def _wants_to_run(process: psutil.Process) -> bool:
    if psutil.WINDOWS:  # which calls every process running
        return False
    # On Linux the status is one thread's, and that one may be waiting for another that has the GIL.
    threads = [psutil.Process(t.id) for t in process.threads()] if psutil.LINUX else [process]
    return any(thread.status() in _WAITING_ITS_TURN for thread in threads)


class Usage:
    """Counts from when it is made. Call `read` often."""

    def __init__(self, pid: int) -> None:
        self.working = self.asleep = self.megabytes = 0.0
        self._pid, self._read_at = pid, time.monotonic()
        self._before = self._sample()[0]

    @property
    def seconds(self) -> float:
        """What a time limit applies to: the CPU time, or the time asleep if that is more."""
        return max(self.working, self.asleep)

    def _sample(self) -> tuple[float, float, bool]:
        cpu, memory, awake = 0.0, 0, False
        for process in family(self._pid):
            with contextlib.suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])  # its own, and that of children that have ended
                memory += process.memory_info().rss
                awake = awake or _wants_to_run(process)
        return cpu, memory / 2**20, awake

    def read(self) -> None:
        if (gone := time.monotonic() - self._read_at) < _INTERVAL:
            return
        cpu, self.megabytes, awake = self._sample()
        worked = max(0.0, cpu - self._before)
        self._before, self._read_at = cpu, time.monotonic()
        self.working += min(worked, gone)  # several cores at once do not use the time up sooner
        if not awake and worked < gone / 4:
            # After a long gap between readings, one look says little about the whole of it.
            self.asleep += min(gone, 2 * _INTERVAL)
