"""Pictures for lesson 20."""

from collections.abc import Callable, Mapping

from course_lib.examples.measuring.roofline import Card
from course_lib.lessons.shared.ladder_pictures import plot
from course_lib.teaching.drawing.style import BLUE, GREY, INK, ORANGE, SKY, VERMILION, Picture


def two_clocks() -> Picture:
    """A sketch of a launch: the CPU is done long before the GPU."""
    picture, axes = plot(7, 1.5, "the launch returns at once, and the kernel runs on")
    bars = [(1, 0, 1.2, "launch", SKY), (1, 1.3, 6.2, "waits in synchronize()", "#F0F0F0")]
    for y, start, length, label, colour in [*bars, (0, 1.0, 6.5, "the kernel", ORANGE)]:
        axes.barh(y, length, 0.6, start, color=colour)
        axes.text(start + length / 2, y, label, ha="center", va="center", size=9)
    for x, label in [(1.25, "stopped here, a clock is wrong"), (7.5, "stop it here")]:
        axes.axvline(x, color=VERMILION, ls=":")
        axes.text(x + 0.08, 1.4, label, size=9, color=VERMILION)
    axes.set(yticks=[0, 1], yticklabels=["GPU", "CPU"], xticks=[], xlabel="time", xlim=(0, 9))
    axes.set_ylim(-0.5, 1.85)
    return picture


def roofline(card: Card, times: Mapping[str, float], elements: int) -> Picture:
    """The card's two limits, and under them `busy` with each number of steps that was timed."""
    picture, axes = plot(6, 2.9, "measured kernels lie just under the sloping and the flat roof")
    ridge, peak = card.flops_per_second / card.bytes_per_second, card.flops_per_second / 1e12
    axes.loglog([0.15, ridge, 400], [0.15 * peak / ridge, peak, peak], color=INK)
    steps = [int(label.split()[0]) for label in times]
    rates = [2 * n * elements / us / 1e6 for n, us in zip(steps, times.values(), strict=True)]
    axes.plot([2 * n / 8 for n in steps], rates, "o", color=BLUE)
    axes.text(0.2, 6, f"memory:\n{card.bytes_per_second / 1e12:.2f} TB/s", size=9, color=GREY)
    axes.text(40, 1.25 * peak, f"compute: {peak:.0f} TFLOP/s", size=9, color=GREY)
    axes.axvline(ridge, color=GREY, ls=":")
    axes.set(xlabel="arithmetic intensity: flops for each byte", ylabel="TFLOP/s", ylim=(0.4, 150))
    return picture


def staircase(blocks: Callable[[int, int, int], int], threads: int) -> Picture:
    """Occupancy against a thread's registers, for blocks of this size with no shared memory."""
    picture, axes = plot(6, 2.2, "occupancy falls in steps as a thread takes more registers")
    registers = range(16, 256)
    shares = [100 * blocks(threads, r, 0) * threads / 2048 for r in registers]
    axes.step(registers, shares, where="mid", color=BLUE)
    axes.set(xlabel=f"registers a thread, in blocks of {threads}", ylabel="occupancy, %")
    axes.set(xticks=[32, 64, 96, 128, 168, 255], ylim=(0, 105))
    return picture


def starvation(times: Mapping[str, float], nbytes: int) -> Picture:
    """Bandwidth against occupancy, from times labelled "LOADS in flight, BLOCKS blocks"."""
    picture, axes = plot(6, 2.6, "more loads in flight make up for fewer warps")
    curves: dict[int, list[tuple[float, float]]] = {}
    for label, us in times.items():
        loads, blocks = (int(part.split()[0]) for part in label.split(", "))
        curves.setdefault(loads, []).append((100 * blocks / 16, nbytes / us / 1e6))
    for (loads, points), colour in zip(curves.items(), (VERMILION, ORANGE, BLUE), strict=False):
        label = f"{loads} load{'s' * (loads > 1)} a thread"
        axes.plot(*zip(*points, strict=True), "o-", color=colour, label=label)
    axes.legend(frameon=False, loc="lower right")
    axes.set(xlabel="occupancy, %", ylabel="TB/s", ylim=(0, 3.35))
    return picture
