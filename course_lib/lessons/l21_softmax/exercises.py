"""The exercises of lesson 21."""

from course_lib.lessons.l21_softmax import cases
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.cute_checks import CuteRunner
from course_lib.teaching.triton_checks import TritonRunner, describe_case, passes

HOME = "course_lib.examples.softmax"
TRITON_IMPORTS = ["import triton", "import triton.language as tl"]
CUTE_IMPORTS = [
    "import operator",
    "import cutlass",
    "import cutlass.cute as cute",
    "from cuda.bindings.driver import CUstream",
    "from cutlass import Constexpr, Float32, Int32",
]
LAUNCHER_IMPORTS = [*CUTE_IMPORTS, "from cutlass.cute.runtime import from_dlpack"]
NAN = "Minus infinity less minus infinity is NaN, and a run of masked logits gets there."
STALE = "When the maximum rises, the total so far must be scaled down to match."

MERGE_SUMMARIES = Exercise(
    "merge_summaries",
    title="Merge two summaries",
    statement="""
        Return the (maximum, total) of two pieces of a row together. Either may have the higher
        maximum, and either or both may be wholly masked.
    """,
    answer=f"{HOME}.summaries:merge_summaries",
    cases=cases.pairs_of_summaries,
    same=cases.same_summary,
    hints=(
        "The two totals are in different units. Which unit must the result be in?",
        "A total that was shifted by `old` is brought to `new` by the factor `exp(old - new)`.",
        "Add `total * math.exp(its_maximum - maximum)` for both. If `maximum` is minus infinity, "
        "both totals are 0, and any finite shift will do.",
    ),
    why="""
        `exp(x - old) * exp(old - new)` is `exp(x - new)`, for every term of the total at once.
        The factor is never above 1, so nothing overflows. Choosing a harmless shift, and not
        returning early, is a form that carries over to tiles, where there is no `if`.
    """,
    mistakes=[
        Mistake(NAN, ("0.0 if maximum == -math.inf else maximum", "maximum")),
        Mistake(STALE, ("total_a * math.exp(max_a - shift)", "total_a")),
        Mistake("The second total may need scaling too.", (" * math.exp(max_b - shift)", "")),
    ],
)

SOFTMAX_IN_ONE_TILE = Exercise(
    "softmax_in_one_tile",
    title="Softmax in one pass, from a blank file",
    statement="""
        Write the launcher and its Triton kernel. `x` is a float32 or bfloat16 matrix with any
        strides, and up to 32,768 columns. Logits may be huge or masked, but in this lesson every
        row has at least one that is finite.

        Budget: one pass over `x`.
    """,
    answer=f"{HOME}.in_triton:softmax_in_one_tile",
    imports=TRITON_IMPORTS,
    forbids=[".softmax"],
    runner=TritonRunner(),
    cases=cases.short_rows,
    reference=cases.by_torch,
    same=cases.same_probabilities,
    describe=describe_case,
    budget=passes(1),
    hints=(
        "The kernel needs both pointers, the length, both strides of `x`, and `BLOCK`. No loop.",
        "Pad with minus infinity: it loses the maximum, and its weight adds 0 to the total.",
        "`weights = tl.exp(logits - tl.max(logits, axis=0))`, and store "
        "`weights / tl.sum(weights, axis=0)` at `y + row * n + j`, under the load's mask.",
    ),
    why="""
        The row stays in registers from the load to the store, so the kernel moves exactly what a
        copy does. Padding is just more masked logits, and needs no code of its own.
    """,
    mistakes=[
        Mistake(
            "Padding with 0 adds logits to the row. Which value has a weight of 0?",
            ('other=-float("inf")', "other=0.0"),
        ),
        Mistake("Shift by the maximum, or `exp` overflows.", (" - tl.max(logits, axis=0)", "")),
        Mistake("Rows of `x` are `row_stride` apart.", ("row * row_stride", "row * n")),
        Mistake("The columns of `x` have a stride too.", ("j * column_stride", "j")),
    ],
)

ONLINE_SOFTMAX = Exercise(
    "online_softmax",
    title="Online softmax in Triton",
    statement="""
        Write the kernel, for rows of any length. A row may begin with whole tiles of masked
        logits.

        Budget: two passes over `x`.
    """,
    answer=f"{HOME}.in_triton:online_softmax",
    writes=["online_kernel"],
    runner=TritonRunner(),
    cases=cases.long_rows,
    reference=cases.by_torch,
    same=cases.same_probabilities,
    describe=describe_case,
    budget=passes(2),
    hints=(
        "Two loops. The first is `merge_summaries` with a tile, and the second only writes.",
        "In each turn, find the new maximum first. Then scale the old total, and add the tile's "
        "weights, both by that new maximum.",
        '`shift = tl.where(higher == -float("inf"), 0.0, higher)`, then `total = total * '
        "tl.exp(maximum - shift) + tl.sum(tl.exp(logits - shift), axis=0)`.",
    ),
    why="""
        After every turn, (maximum, total) is the summary of all the tiles so far. The price of
        the saved pass is one more `exp` for each tile, and arithmetic is what we have to spare.
    """,
    mistakes=[
        Mistake(NAN, ('tl.where(higher == -float("inf"), 0.0, higher)', "higher")),
        Mistake(STALE, ("total * tl.exp(maximum - shift)", "total")),
        Mistake(
            "The maximum starts at minus infinity: every logit of a row may be far below 0.",
            ('total = -float("inf"), 0.0', "total = 0.0, 0.0"),
        ),
    ],
)

SOFTMAX_IN_REGISTERS = Exercise(
    "softmax_in_registers",
    title="Softmax in the CuTe DSL, from a blank file",
    statement="""
        Write the function, its launcher and its kernel. `x` is a float32 or bfloat16 matrix with
        up to 8,192 columns. A row's elements lie side by side, but it may start anywhere.
        Launch on PyTorch's current stream.

        Budget: one coalesced pass over `x`, and no local memory. A new number of rows must not
        compile anything.
    """,
    answer=f"{HOME}.in_cute:softmax_in_registers",
    shows=["THREADS"],
    imports=LAUNCHER_IMPORTS,
    forbids=[".softmax"],
    runner=CuteRunner(cute_checks.compilations(0), cute_checks.spills()),
    cases=cases.rows_for_registers,
    observe=cases.after_other_calls,
    reference=cases.by_torch,
    same=cases.same_probabilities,
    describe=describe_case,
    budget=cute_checks.sectors(cases.one_pass, "x"),
    hints=(
        "It has the bones of the lesson's `centre`. With 256 threads, `values` is at most 32.",
        "Load with `-Float32.inf` as `other`. Each reduction is first over the thread's own "
        "values and then over the block, and has a shared buffer of its own.",
        "`logits.reduce(cute.ReductionOp.MAX, -Float32.inf, 0)` goes to `block_reduce` with "
        "`cute.arch.fmax`. Then `weights = cute.math.exp(logits - maximum, fastmath=True)`.",
    ),
    why="""
        Every thread learns the row's maximum before it takes any `exp`, so a thread with only
        padding gets weights of 0 and no NaN. With two buffers, a fast warp that is writing its
        total cannot disturb a slow one that is still reading the maxima.
    """,
    mistakes=[
        Mistake(
            "One warp may write its total while another still reads the maxima. Use two buffers.",
            ("operator.add, sTotals", "operator.add, sMaxima"),
        ),
        Mistake(
            "`values` is compiled into the kernel, so it belongs in the key.",
            ("(kernel, values, *", "(kernel, *"),
        ),
        Mistake(
            "Padding with 0 adds logits to the row. Which value has a weight of 0?",
            ("values, -Float32.inf)", "values, 0.0)"),
        ),
    ],
)

ONLINE_IN_CUTE = Exercise(
    "online_in_cute",
    title="Online softmax in the CuTe DSL",
    statement="""
        Write the kernel, for rows of any length and any alignment.

        Budget: two coalesced passes over `mX`, at most 64 registers, no local memory, and at
        most 4 barriers however long the row is.
    """,
    answer=f"{HOME}.in_cute:online_in_cute",
    writes=["online_cute_kernel"],
    shows=["THREADS"],
    imports=CUTE_IMPORTS,
    runner=CuteRunner(cute_checks.registers(64), cute_checks.spills(), cute_checks.barriers(4)),
    cases=cases.rows_too_long_to_hold,
    reference=cases.by_torch,
    same=cases.same_probabilities,
    describe=describe_case,
    budget=cute_checks.sectors(lambda x, _: 2 * cases.one_pass(x), "mX"),
    hints=(
        "Bring your helpers from the last exercise. Or begin with no fragment at all: "
        "`for column in range(thread, mX.shape[1], THREADS)` passes, with fewer loads in flight.",
        "Before the loop, make the maximum and the total `Float32`s. If the maximum starts at "
        "-3.4e38, the lowest finite float, no shift is ever infinite.",
        "After the loop: `row_maximum = block_reduce(maximum, ...)`, then "
        "`total *= cute.math.exp(maximum - row_maximum)`, then `block_reduce(total, ...)`.",
    ),
    why="""
        The merge is used at two levels: between a thread's tiles, and then between all the
        threads. Only the second needs barriers, so there are two for a row of any length, and
        until then no warp waits for another's loads.
    """,
    mistakes=[
        Mistake(NAN, ("torch.finfo(torch.float32).min", "-Float32.inf")),
        Mistake(
            "Each thread's total is shifted by its own maximum. Bring it to the row's, then add.",
            ("    total *= cute.math.exp(maximum - row_maximum, fastmath=True)\n", ""),
        ),
        Mistake(STALE, ("        total *= cute.math.exp(maximum - higher, fastmath=True)\n", "")),
    ],
)

SOFTMAX_WITH_A_GRADIENT = Exercise(
    "softmax_with_a_gradient",
    title="Forward and backward",
    statement="""
        Write both methods, and a Triton kernel for the backward. The forward may call
        `softmax_in_one_tile`. `x` and `dy` are float32, with any strides and up to 32,768 columns.

        Budget: one pass over `x` and one over `dy`.
    """,
    answer=f"{HOME}.in_triton:Softmax",
    imports=TRITON_IMPORTS,
    forbids=[".softmax"],
    runner=TritonRunner(),
    cases=cases.gradients,
    observe=cases.there_and_back,
    reference=cases.there_and_back_by_torch,
    same=cases.same_gradients,
    describe=describe_case,
    budget=passes(1),
    hints=(
        "The class is the lesson's `Exp`, with a launch in each method. Save the output.",
        "The backward is launched like the forward, but loads two rows. Pass `*dy.stride()`. "
        "This time the padding goes straight into a sum.",
        "With `p` and `g` loaded from `y` and `dy`, both with `other=0.0`, store "
        "`p * (g - tl.sum(p * g, axis=0))`.",
    ),
    why="""
        `sum(y * dy)` is the average of `dy`, weighted by the probabilities. A logit's gradient
        says how far its own `dy` is from that average, so a row's gradients add up to 0: moving
        all the logits together changes nothing. A masked logit has `y = 0`, and gets exactly 0.
    """,
    mistakes=[
        Mistake(
            "`dy` need not be contiguous. Use its strides.",
            ("dy + row * row_stride + j * column_stride", "dy + row * n + j"),
        ),
        Mistake(
            "That is only the table's diagonal. Raising a logit lowers the other probabilities.",
            ("p * (g - tl.sum(p * g, axis=0))", "p * (g - p * g)"),
        ),
        Mistake(
            "The formula needs the output.", ("save_for_backward(y)", "save_for_backward(x + 0)")
        ),
    ],
)

LAYER_NORM = Exercise(
    "layer_norm",
    title="Layer norm, from a blank file",
    statement="""
        Write the function, its launcher and its kernel in the CuTe DSL. `x` is as it was for
        `softmax_in_registers`, but finite. `weight` and `bias` are contiguous, with an element
        for each column. All four tensors have the same dtype.

        Budget: one coalesced pass over `x`, and no local memory. A new number of rows must not
        compile anything.
    """,
    answer=f"{HOME}.in_cute:layer_norm",
    shows=["THREADS"],
    imports=LAUNCHER_IMPORTS,
    forbids=["torch:layer_norm"],
    runner=CuteRunner(cute_checks.compilations(0), cute_checks.spills()),
    cases=cases.norm_rows,
    observe=cases.after_other_calls,
    reference=cases.normed,
    same=cases.same_norms,
    describe=describe_case,
    budget=cute_checks.sectors(cases.one_pass, "x"),
    hints=(
        "The lesson's `centre` is the first half. The second reduces the squares of its result.",
        "After the mean is subtracted, the padding holds `-mean`. Leave it out of the squares, "
        "with the same predicate as the load's.",
        "`(x - mean) * cute.math.rsqrt(variance + 1e-5) * load_row(mWeight, values, 0.0) + "
        "load_row(mBias, values, 0.0)`. One layout deals out all three, so their columns match.",
    ),
    why="""
        Softmax's padding stayed harmless by luck: minus infinity became 0 just when a sum needed
        it. Here no one value suits both reductions, so the predicate is used again. Every block
        reads the same weights and biases, so those come from the cache and cost little.
    """,
    mistakes=[
        Mistake(
            "The padding is not part of the row, but it adds `mean * mean` to the squares.",
            ("if cute.elem_less(tXcX[v], mWeight.shape):", "if True:"),
        ),
        Mistake(
            "The mean of the squares, less the square of the mean, loses its digits.",
            ("distance = x[v] - mean", "distance = x[v]"),
            ("sSquares) / n", "sSquares) / n - mean * mean"),
        ),
        Mistake(
            "A row may have no variance. Add 1e-5 under the root.",
            ("rsqrt(variance + 1e-5)", "rsqrt(variance)"),
        ),
    ],
)

LESSON = Lesson(
    "21_softmax",
    "Softmax from a blank file",
    [
        SOFTMAX_IN_ONE_TILE,
        MERGE_SUMMARIES,
        ONLINE_SOFTMAX,
        SOFTMAX_IN_REGISTERS,
        ONLINE_IN_CUTE,
        SOFTMAX_WITH_A_GRADIENT,
        LAYER_NORM,
    ],
)
