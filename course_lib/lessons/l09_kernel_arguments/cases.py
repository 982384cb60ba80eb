"""What the checks of lesson 09 try, and how they tell a right answer."""

import itertools
import random
from collections.abc import Iterator
from typing import Any

from course_lib.examples.kernel_arguments import descriptor_size
from course_lib.lessons.shared.tensor_cases import flat_layouts, or_refusal, scrambled
from course_lib.teaching.checking.runner import Failed
from course_lib.tensor.windows import fits_int32, last_offset


def field_lists() -> Any:
    from hypothesis import strategies as st

    field = st.tuples(st.sampled_from([1, 2, 4, 8]), st.integers(1, 5))
    return st.tuples(st.lists(field, min_size=1, max_size=5))


def descriptors() -> Any:
    from hypothesis import strategies as st

    return st.builds(
        lambda address, layout, index_bytes: (address, *layout, index_bytes),
        st.integers(0, 2**47),
        flat_layouts(range(1000), range(1, 5)),
        st.sampled_from([4, 8]),
    )


def packed(function: Any, address: int, sizes: Any, strides: Any, index_bytes: int) -> Any:
    result = function(address, sizes, strides, index_bytes)
    return result.hex(" ", -4) if isinstance(result, bytes | bytearray) else result


def index_paths() -> Any:
    from hypothesis import strategies as st

    def with_indices(layout: Any) -> Any:
        indices = st.tuples(*(st.integers(0, n - 1) | st.integers(-1, n) for n in layout[0]))
        return st.tuples(*map(st.just, layout), indices)

    return flat_layouts(range(9)).flatmap(with_indices)


def walk(kind: Any, sizes: Any, strides: Any, indices: Any) -> list[Any]:
    """What each subscript of `a[i][j]...` gives."""
    current = kind(scrambled(120) + 20, sizes, strides)
    seen: list[Any] = []
    for index in indices:
        current = or_refusal(current.__getitem__, index)
        if not isinstance(current, kind):
            return [*seen, current]
        seen.append(f"sizes {current.sizes}, strides {current.strides}")
    return seen


def neighbours() -> Any:
    """Two tensors that meet, miss or overlap by a byte or two, in either order."""
    from hypothesis import strategies as st

    def place(a: Any, b: Any, widths: Any, gap: int, swap: bool) -> Any:
        end = 1000 + (last_offset(*a) + 1) * widths[0]
        pair = (1000, widths[0], *a), (end + gap, widths[1], *b)
        return pair[::-1] if swap else pair

    layouts, width = flat_layouts(range(6), range(1, 3), smallest=0), st.sampled_from([1, 2, 4])
    return st.builds(
        place, layouts, layouts, st.tuples(width, width), st.integers(-5, 2), st.booleans()
    )


def batches() -> Iterator[tuple[list[Any], int]]:
    """Lists of one rank, in which some windows need 64 bits, and a limit on a launch's bytes."""
    rng = random.Random(0)
    for count, rank, limit in [*itertools.product(range(1, 9), (1, 2), (48, 100)), (300, 4, 4096)]:
        for share in (0, 0.15, 0.5):
            strides = [2**31 - 1 if rng.random() < share else 1 for _ in range(count)]
            yield [((rng.randint(3, 9),) * rank, (d,) * rank) for d in strides], limit
    # Wide and narrow only with the sizes and strides this way round; and ranks whose padding shows.
    for rank, limit in itertools.product((2, 3, 5), (100, 190, 250)):
        rest = (1,) * (rank - 2)
        wide, narrow = (
            ((2**16, 2**16, *rest), (0, 0, *rest)),
            ((1, 1, *rest), (2**16, 2**16, *rest)),
        )
        yield [narrow] * 7 + [wide] * 4, limit
        yield [narrow] * 9, limit


def is_a_valid_plan(plan: Any, windows: list[Any], limit: int) -> None:
    if sorted(i for _, positions in plan for i in positions) != list(range(len(windows))):
        raise Failed(
            f"Each window must be in exactly one launch, but you plan {plan}.", kind="cover"
        )
    for index_bytes, positions in plan:
        if index_bytes not in (4, 8):
            raise Failed(f"An index has 4 or 8 bytes, not {index_bytes}.", kind="width")
        if index_bytes == 4 and not all(fits_int32(*windows[i]) for i in positions):
            raise Failed(f"One of windows {positions} overflows a 32-bit index.", kind="overflow")
        needed = len(positions) * descriptor_size(len(windows[0][0]), index_bytes)
        if needed > limit:
            raise Failed(f"A launch takes {needed} bytes, over the limit of {limit}.", kind="limit")
