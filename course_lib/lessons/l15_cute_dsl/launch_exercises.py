"""Exercises on a first kernel, and on launching one from PyTorch."""

from course_lib.lessons.l15_cute_dsl.cases import (
    after_a_warm_up_in_float32,
    bias_cases,
    masking_cases,
)
from course_lib.lessons.shared.ladder_cases import step_exercise
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Mistake

FIRST = "course_lib.examples.cute_first"
LAUNCHING = "course_lib.examples.cute_launching"

EXERCISES = [
    step_exercise(
        "mask_low_scores",
        title="A first CuTe kernel",
        statement="""
            Write `mask_kernel`. It copies every score that is at least `bound`, and writes
            minus infinity in place of the others. Each thread handles one score, and the last
            block may have more threads than there are scores left.
        """,
        answer=f"{FIRST}:mask_scores",
        writes=["mask_kernel"],
        shows=["THREADS"],
        cases=masking_cases,
        reference=lambda x, _, bound: x.masked_fill(x < bound, -float("inf")),
        hints=(
            "Start from `double_kernel` in the lesson. Which threads have no score?",
            "Put the load and the store under `if i < cute.size(scores):`. An early `return` "
            "does not compile.",
            "Under the `if`: `score = scores[i]`, and then "
            "`masked[i] = score if score >= bound else Float32(-Float32.inf)`.",
        ),
        why="""
            Block b's threads take scores 128 b to 128 b + 127, so each score has exactly one
            thread. The `if` does for one thread what a mask does for a Triton block: the
            spare threads of the last block neither load nor store.
        """,
        mistakes=[
            Mistake(
                "The spare threads of the last block run past the end. Guard the load as well "
                "as the store, with `i < size`.",
                ("i < cute.size(scores)", "i <= cute.size(scores)"),
            ),
            Mistake(
                "Every block works on the first 128 scores: the index must include the block.",
                ("block * THREADS + thread", "thread"),
            ),
            Mistake("A score equal to the bound is kept.", ("score >= bound", "score > bound")),
        ],
    ),
    step_exercise(
        "launch_it_yourself",
        title="From PyTorch to a launch",
        statement="""
            The kernel is finished. Write the two functions that lead to it: `launch_add_bias`,
            which chooses the grid, and `add_bias`, which takes torch tensors. All three
            tensors have one dtype, float32 or float16, and `x` may be a slice of a wider
            matrix.

            Budget: once `add_bias` has seen a dtype, no shape makes it compile again.
        """,
        answer=f"{LAUNCHING}:add_bias",
        writes=["launch_add_bias", "add_bias"],
        shows=["THREADS", "compiled", "add_bias_kernel"],
        cases=bias_cases,
        observe=after_a_warm_up_in_float32,
        reference=lambda x, bias, _: x + bias,
        budget=cute_checks.compilations(0),
        hints=(
            "The kernel's docstring says what each block does. How many does a matrix need?",
            "`mark_layout_dynamic()` makes shapes and strides run-time values. The dtype stays "
            "fixed, so it is the key under which to keep what `cute.compile` returns.",
            "Wrap each tensor with `from_dlpack(t).mark_layout_dynamic(leading_dim=t.ndim - 1)`. "
            "If `x.dtype` is not in `compiled`, store `cute.compile(launch_add_bias, *tensors, "
            "stream)` there. Then call it with `*tensors, stream`.",
        ),
        why="""
            A compiled launcher serves every call that agrees with its examples on all that was
            static. With dynamic layouts that leaves the dtype, the number of modes, and which
            of them has stride 1. The grid is worked out afresh at each call, by the compiled
            launcher.
        """,
        mistakes=[
            Mistake(
                "The layouts are static, so the kernel keeps the shapes of its first call.",
                (".mark_layout_dynamic(leading_dim=t.ndim - 1)", ""),
            ),
            Mistake(
                "Say which mode has stride 1, with `leading_dim`: in a 1 x 1 matrix both have.",
                ("leading_dim=t.ndim - 1", ""),
            ),
            Mistake(
                "A direct call traces the launcher every time. Keep what `cute.compile` gives.",
                ("    compiled[x.dtype](*tensors", "    launch_add_bias(*tensors"),
            ),
            Mistake(
                "The launcher is given a stream, and must pass it on to `launch`.",
                (", stream=stream", ""),
            ),
            Mistake(
                "The last, partly filled run of columns needs a block too: round up.",
                ("cute.ceil_div(columns, THREADS)", "max(columns // THREADS, 1)"),
            ),
            Mistake(
                "The dtype is compiled into the kernel, so each needs a kernel of its own.",
                ("x.dtype not in compiled", "not compiled"),
                ("compiled[x.dtype] =", "compiled[0] ="),
                ("compiled[x.dtype](", "compiled[0]("),
            ),
        ],
    ),
]
