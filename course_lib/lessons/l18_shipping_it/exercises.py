"""The exercises of lesson 18."""

from course_lib.lessons.l18_shipping_it.cases import (
    CHANGES,
    answer_and_copies,
    bytes_allowed,
    calls_on_views,
    descriptions,
    fake_cases,
    gradient,
    guard_cases,
    guard_says,
    layouts,
    shapes_k_and_dim,
    shares_a_launcher,
)
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake
from course_lib.teaching.checking.runner import TorchRunner

ELIGIBILITY = "course_lib.examples.eligibility"
SHIPPING = "course_lib.examples.shipping"


MINUS_ONE = Mistake(
    "A 0-d tensor has no last axis, yet passes: its `ndim - 1` is -1, which is also the value "
    "that stands for 'no such dim'.",
    ("return None", "return -1"),
    ("-> int | None", "-> int"),
    ("or None if", "or -1 if"),
    ("[None, 0, 1, 0, 1, None]", "[-1, 0, 1, 0, 1, -1]"),
)
ALWAYS_COPY = Mistake(
    "`contiguous` copies every view with gaps between its rows, which the kernel could have read.",
    (
        "row_stride(moved.shape, moved.stride()) is None",
        "True",
    ),
)
SHAPE_ONLY = Mistake(
    "The shape does not say where the elements are, how wide they are, or on which device.",
    ("input.stride(), input.dtype, input.device, ", ""),
)

LESSON = Lesson(
    "18_shipping_it",
    "Shipping it",
    [
        Exercise(
            "no_such_dim",
            kind="bug",
            title="Mend a guard that lets one tensor through",
            statement="""
                `last_dim_row_major_ok(input, dim)` must be true only if `dim` names the last axis
                of `input`, and `input` is contiguous. There is one kind of tensor for which this
                code says yes, whatever `dim` is. Find it, and mend the cause.
            """,
            answer="course_lib.topk.rows:last_dim_row_major_ok",
            writes=["normalise_dim", "last_dim_row_major_ok"],
            runner=TorchRunner(),
            cases=guard_cases,
            observe=guard_says,
            hints=(
                "What does `normalise_dim` return when there is no such axis?",
                "Can `input.ndim - 1` ever equal that value? Think of `torch.tensor(3.0)`.",
                "Return something that no axis number can equal: `None`.",
            ),
            why="""
                A value that stands for "none" must lie outside the values that can really occur.
                -1 looks safe, as no normalised dim is negative, but the guard compares it with
                `ndim - 1`, and that is -1 for a 0-d tensor. `None` equals no number, and
                arithmetic on it fails at once instead of picking the last axis.
            """,
            mistakes=[
                MINUS_ONE,
                Mistake(
                    "A dim that is out of range must not wrap around to a real axis.",
                    ("not -input.ndim <= dim < input.ndim", "input.ndim == 0"),
                ),
                Mistake(
                    "A tensor of shape (1,) has one element too, but it does have a last axis.",
                    ("input.is_contiguous()", "input.is_contiguous() and input.numel() > 1"),
                ),
                Mistake(
                    "The last axis alone is not enough: the tensor must be contiguous too.",
                    (" and input.is_contiguous()", ""),
                ),
            ],
        ),
        Exercise(
            "row_strides_by_hand",
            kind="predict",
            title="Say which views a kernel can read in place",
            statement="""
                `x = torch.empty(4, 3, 8)` has the strides (24, 8, 1). For each view, give the row
                stride r that puts element j of row m at offset m * r + j, or `None` if no r does.
                Rows run along the last axis.
            """,
            answer=f"{ELIGIBILITY}:row_strides_by_hand",
            hints=(
                "Write down each view's shape and strides. Slicing changes sizes; only a step or "
                "an `expand` changes strides.",
                "List the offsets at which the first few rows start. Are they evenly spaced? And "
                "are the elements of a row side by side?",
                "The rows of `x[:, :2]` start at 0, 8, 24, 32, ... Those of the expanded view all "
                "start at 0.",
            ),
            why="""
                Shortening the rows leaves their starts 8 apart. Taking the last row of each batch
                leaves starts 24 apart, which is the usual way to get a model's newest logits.
                Taking two rows of three gives uneven gaps. A step of 2 separates the elements
                within a row. An expanded view repeats one row, so r is 0.
            """,
            mistakes=[
                Mistake("Shorter rows still start where they did.", value={"x[:, :, :5]": 5}),
                Mistake("The view skips two rows of `x` each time.", value={"x[:, -1]": 8}),
                Mistake("After two rows comes a jump of 16, not 8.", value={"x[:, :2]": 8}),
                Mistake("Element j is at 2 * j in its row, not at j.", value={"x[:, :, ::2]": 8}),
                Mistake("Zero is a perfectly good stride.", value={"x[0, 0].expand(5, 8)": None}),
            ],
        ),
        Exercise(
            "row_stride",
            title="Decide whether a tensor is rows",
            statement="""
                Given a tensor's shape and strides, return the one row stride that describes it, or
                `None`. The stride of an axis of size 1 is never used, so it may be anything.
                Look only at the axes: a real tensor has too many elements to list.
            """,
            answer=f"{ELIGIBILITY}:row_stride",
            cases=layouts,
            extra_cases=[((10**6, 10**6, 7), (9 * 10**6, 9, 1)), ((10**6, 10**6, 7), (9, 9, 1))],
            hints=(
                "There are two conditions: one on the last axis, one on all the axes before it.",
                "Drop the leading axes of size 1. The innermost one that is left gives r, and each "
                "one further out must step over all the rows inside it.",
                "Walk the leading axes from the inside out with `rows = 1`: require "
                "`stride == r * rows`, then `rows *= size`.",
            ),
            why="""
                This is `coalesce` on the leading modes, in row-major order. Two axes merge when the
                outer stride is the inner stride times the inner size, and an axis of size 1 merges
                with anything. If one mode is left, its stride is r.
            """,
            mistakes=[
                Mistake(
                    "An axis of size 1 before the last has no say, whatever its stride.",
                    (" if n > 1]", "]"),
                ),
                Mistake(
                    "The elements of a row must be side by side: check the last stride.",
                    ("shape[-1] > 1 and strides[-1] != 1", "False"),
                ),
                Mistake(
                    "Rows of one element are side by side, whatever the last stride is.",
                    ("shape[-1] > 1 and ", ""),
                ),
                Mistake(
                    "Each outer axis must step over exactly the rows inside it.",
                    ("step != found * rows", "False"),
                ),
            ],
        ),
        Exercise(
            "through_rows",
            kind="budget",
            title="Serve any tensor, and copy only when you must",
            statement="""
                `kernel(rows, k)` takes a 2-D tensor and reads element j of row m at
                m * rows.stride(0) + j. Use it, once, to give the top k along any `dim` of any
                tensor. The results have the input's shape, with k along `dim`.

                Budget: no bytes copied if the kernel can read the rows where they lie, and
                otherwise one copy of the input.
            """,
            answer=f"{SHIPPING}:through_rows",
            runner=TorchRunner(),
            cases=calls_on_views,
            observe=answer_and_copies,
            same=lambda expected, actual: all(
                actual[part] == expected[part] for part in ("values", "indices")
            ),
            budget=Budget("bytes copied", bytes_allowed, lambda run, *_: run["bytes copied"]),
            hints=(
                "Move `dim` to the end, flatten, call the kernel, unflatten, and move it back.",
                "All of those make views. Call `contiguous()` only if `row_stride` says that the "
                "moved tensor needs it. `unflatten_last_dim` wants the moved tensor too.",
                "`moved = input.movedim(dim, -1)`; copy it if `row_stride(moved.shape, "
                "moved.stride()) is None`; at the end, `.movedim(-1, dim)` both results.",
            ),
            why="""
                Moving `dim` to the end only reorders the strides. If the result has a row stride,
                flattening it is a view and the kernel reads the user's own memory. The test must
                be `is None`, because 0 is a row stride too.
            """,
            mistakes=[
                ALWAYS_COPY,
                Mistake(
                    "A row stride of 0 is false in an `if`, but the kernel can read it.",
                    (
                        "if row_stride(moved.shape, moved.stride()) is None",
                        "if not row_stride(moved.shape, moved.stride())",
                    ),
                ),
                Mistake(
                    "The results have k on the last axis: move it back to `dim`.",
                    ("values.movedim(-1, dim), indices.movedim(-1, dim)", "values, indices"),
                ),
            ],
        ),
        Exercise(
            "call_signature",
            kind="bug",
            title="Mend a cache that hands out the wrong launcher",
            statement="""
                A launcher has built into it the addressing, the element type and the device of the
                tensor that it was prepared for, and k and `largest`. It takes the tensor's address
                afresh on each call. Launchers are kept in a dict under this function's result.
                Mend it, so that two calls get equal keys exactly when they can share a launcher.
            """,
            answer=f"{SHIPPING}:call_signature",
            runner=TorchRunner(),
            cases=lambda: [(change,) for change in CHANGES],
            observe=shares_a_launcher,
            hints=(
                "Think of two tensors of one shape that need different launchers.",
                "A tensor is an address, a shape, strides, a dtype and a device. All but one of "
                "those are built into the launcher.",
                "Add `input.stride()`, `input.dtype` and `input.device` to the tuple.",
            ),
            why="""
                A cache key must hold everything that the cached thing depends on, or a hit returns
                a wrong answer; and nothing more, or there are no hits. The address stays out, so
                a launcher may not assume anything about it, not even its alignment.
            """,
            mistakes=[
                SHAPE_ONLY,
                Mistake(
                    "With the address in the key, each new tensor prepares a launcher of its own.",
                    ("input.device, ", "input.device, input.data_ptr(), "),
                ),
                Mistake(
                    "Two views can both have gaps, and different ones. Use the strides themselves.",
                    ("input.stride()", "input.is_contiguous()"),
                ),
                Mistake("A launcher belongs to one device.", ("input.device, ", "")),
            ],
        ),
        Exercise(
            "topk_backward",
            title="Send the gradient back",
            statement="""
                `grad` is the gradient of top-k's values, and `indices`, of the same shape, says
                where along `dim` each value came from. Return the gradient of the input, which has
                the given `shape`, and `grad`'s dtype and device.
            """,
            answer="course_lib.topk.torch_op:topk_backward",
            runner=TorchRunner(),
            cases=shapes_k_and_dim,
            observe=gradient,
            hints=(
                "Nudging a loser changes no value. Nudging a winner changes one, by as much.",
                "Start from zeros, and put each gradient where its value was taken from.",
                "`grad.new_zeros(shape)` makes the zeros, and `.scatter(dim, indices, grad)` is "
                "the opposite of `gather`.",
            ),
            why="""
                The values are `input.gather(dim, indices)`, and the derivative of a gather is a
                scatter to the same places. No index repeats within a row, so nothing has to be
                added up. Only the indices and the shape are needed: the input itself can be freed.
            """,
            mistakes=[
                Mistake("The indices count along `dim`.", (".scatter(dim,", ".scatter(-1,")),
                Mistake(
                    "A winner gets its value's gradient, not 1.",
                    ("indices, grad)", "indices, 1.0)"),
                ),
                Mistake(
                    "`torch.zeros` makes float32, and `grad` may have another dtype. Use "
                    "`grad.new_zeros`.",
                    ("grad.new_zeros(shape)", "torch.zeros(shape)"),
                ),
                Mistake(
                    "`torch.zeros` makes float32 on the CPU. Use `grad.new_zeros`.",
                    (
                        "grad.new_zeros(shape).scatter(dim, indices, grad)",
                        "torch.zeros(shape).scatter(dim, indices, grad.float())",
                    ),
                ),
            ],
        ),
        Exercise(
            "empty_results",
            title="Describe the results without computing them",
            statement="""
                Write top-k's fake: return empty values and indices with the shape, dtype and device
                of the real ones, and contiguous as those are. `input` has no data to read.

                First call `check_values(input, k, dim)`. It raises on a bad k or dim, and returns
                the non-negative form of `dim`. `result_shape` takes that form. Ignore `options`.
            """,
            answer="course_lib.topk.torch_op:empty_results",
            writes=["course_lib.topk.arguments:result_shape", "empty_results"],
            runner=TorchRunner(),
            cases=fake_cases,
            observe=descriptions,
            raises=(RuntimeError, IndexError),
            hints=(
                "Both results have the input's shape, except along one axis.",
                "`input.new_empty(shape)` keeps the input's dtype and device, and is contiguous. "
                "The indices need another dtype.",
                "`shape = result_shape(input, k, check_values(input, k, dim))`; then "
                "`input.new_empty(shape)` and `input.new_empty(shape, dtype=torch.int64)`.",
            ),
            why="""
                The compiler plans the code after the call from this description alone, so it must
                match the kernel in every detail, strides included. It only copies sizes and never
                branches on them, which lets one graph serve every N and k.
            """,
            mistakes=[
                Mistake("The indices are int64.", (", dtype=torch.int64)\n", ")\n")),
                Mistake(
                    "k replaces the size along `dim`, which need not be the last.",
                    ("axis == dim", "axis == input.ndim - 1"),
                ),
                Mistake(
                    "`dim` may be negative: use the form that `check_values` returns.",
                    ("check_values(input, k, dim))", "dim)"),
                ),
                Mistake(
                    "`torch.empty` makes CPU tensors. The results live on the input's device.",
                    ("input.new_empty(shape),", "torch.empty(shape, dtype=input.dtype),"),
                    ("input.new_empty(shape, dtype", "torch.empty(shape, dtype"),
                ),
                Mistake(
                    "The results live on the input's device.",
                    (
                        "return input.new_empty(shape),",
                        "return torch.empty(shape, dtype=input.dtype),",
                    ),
                ),
            ],
        ),
    ],
)
