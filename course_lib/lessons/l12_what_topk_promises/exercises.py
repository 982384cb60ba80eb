"""The exercises of lesson 12."""

from course_lib.lessons.l12_what_topk_promises.cases import (
    INF,
    describe_call,
    first_of_a_stable_sort,
    floats_to_key,
    in_contract_order,
    in_order_and_reversible,
    keeps_the_contract,
    pairs_to_pack,
    rows_to_rank,
    rows_with_a_winner,
    sorting_with,
    values_to_key,
)
from course_lib.lessons.shared.score_cases import scores_and_k, with_block
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.checking.runner import TorchRunner
from course_lib.teaching.triton_checks import TritonRunner, describe_case, passes, same_tensors

KEYS = "course_lib.topk.triton_helpers"
KERNELS = "course_lib.examples.key_kernels"


LOOKS_TWICE = Mistake(
    "The row is read once for the best key, and again for where it is. Pack the two together.",
    code='''
        @triton.jit
        def row_argmax_kernel(x: tl.const, out: tl.tensor, n: int, BLOCK: tl.constexpr) -> None:
            """Store the index of the best element of this program's row in `out[row]`."""
            row = tl.program_id(0)
            best = tl.full((BLOCK,), lowest(tl.int32), tl.int32)
            for start in range(0, n, BLOCK):
                j = start + tl.arange(0, BLOCK)
                keys = float_key(tl.load(x + row * n + j, mask=j < n))
                best = tl.where(j < n, tl.maximum(best, keys), best)
            best_key = tl.max(best, axis=0)
            first = tl.full((BLOCK,), n, tl.int32)
            for start in range(0, n, BLOCK):
                j = start + tl.arange(0, BLOCK)
                keys = float_key(tl.load(x + row * n + j, mask=j < n))
                first = tl.where((j < n) & (keys == best_key), tl.minimum(first, j), first)
            tl.store(out + row, tl.min(first, axis=0))
    ''',
)


LESSON = Lesson(
    "12_what_topk_promises",
    "What top-k promises",
    [
        Exercise(
            "contract_by_hand",
            kind="predict",
            title="Apply the contract by hand",
            statement="""
                For each call, give the list of indices that the contract promises, best first.
            """,
            answer=f"{__package__}.cases:winners_by_contract",
            runner=TorchRunner(),
            hints=(
                "Sort each list with the best first, and keep equal scores in their order.",
                "NaN is above +inf, also when you want the smallest. The two zeros are equal.",
                "The first answer is `[1, 3, 0]`: both fives, then the first of the twos.",
            ),
            why="""
                One order serves both directions, with NaN at the top, so the smallest three leave
                the NaN out. -0.0 ties with 0.0, and wins by its index. Minus infinity is a score
                like any other: the lowest indices that hold it fill the last places.
            """,
            mistakes=[
                Mistake(
                    "NaN is greater than everything, +inf included.",
                    value={"[inf, 1.0, nan, 7.0], k=2, largest=True": [0, 3]},
                ),
                Mistake(
                    "NaN is the greatest, so it comes last among the smallest.",
                    value={"[nan, 3.0, -inf, 3.0], k=3, largest=False": [0, 2, 1]},
                ),
                Mistake(
                    "-0.0 and 0.0 tie, so the lower index wins.",
                    value={"[-0.0, -1.0, 0.0], k=2, largest=True": [2, 0]},
                ),
            ],
        ),
        Exercise(
            "reference_topk",
            title="Write the contract down as code",
            statement="""
                Return `(values, indices)`: the first k of a stable sort of `input` along `dim`,
                descending if `largest`. Inputs are CPU tensors of any dtype and shape. Use
                `torch.sort` or `argsort`, and `narrow(dim, start, length)`. The two helpers that
                are imported are not needed.
            """,
            answer="course_lib.topk.reference:by_sorting",
            runner=TorchRunner(),
            forbids=[".topk", "course_lib.topk:topk"],
            cases=rows_to_rank,
            same=same_tensors,
            law=keeps_the_contract,
            describe=describe_call,
            hints=(
                "`torch.sort` already puts NaN on top. What does it promise about ties?",
                "Pass `stable=True`, and let `descending` choose the direction.",
                "`values, order = input.sort(dim=dim, descending=largest, stable=True)`; return "
                "each after `.narrow(dim, 0, k)`.",
            ),
            why="""
                A stable sort keeps equal scores in index order in either direction. The library
                sorts integer keys in place of the floats, which gives the same order on every
                device, and the rest of the lesson builds those keys.
            """,
            mistakes=[
                Mistake(
                    "Without `stable=True`, a sort may leave ties in any order.",
                    code=sorting_with("order = input.argsort(dim=dim, descending=largest)"),
                ),
                Mistake(
                    "Reversing an ascending sort reverses the ties too.",
                    code=sorting_with(
                        "order = input.argsort(dim=dim, stable=True).flip([dim] * largest)"
                    ),
                ),
                Mistake(
                    "Negating does not reverse the order: a negated NaN is still the greatest.",
                    code=sorting_with(
                        "order = (input if largest else -input)"
                        ".argsort(dim=dim, descending=True, stable=True)"
                    ),
                ),
            ],
        ),
        Exercise(
            "by_threshold",
            kind="bug",
            title="Mend a top-k that drops a winner",
            statement="""
                Fast kernels find the k-th largest score, the threshold, and then collect the scores
                that reach it. This function does the same, and is right whenever all scores differ.
                Make it right for ties. It returns the winners' indices in index order.
            """,
            answer="course_lib.examples.promises:by_threshold",
            cases=scores_and_k,
            extra_cases=[([-INF, -INF, 4.0, -INF, 9.0], 3), ([0.0, -0.0, 0.0, 1.0], 2)],
            hints=(
                "Try `[5, 5, 9]` with k = 2. How many scores reach the threshold?",
                "Every score above the threshold wins. The ties share the places that are left.",
                "Make two lists, `above` and `tied`, and keep only `k - len(above)` of the ties.",
            ),
            why="""
                Fewer than k scores are above the k-th largest, and all of them win. Any number may
                equal it, so those get only the remaining places, lowest index first. Radix select,
                in lesson 14, ends with exactly this step.
            """,
            mistakes=[
                Mistake(
                    "Early ties use up the k places, and a better score further on is dropped.",
                    code='''
                        def by_threshold(scores: list[float], k: int) -> list[int]:
                            """The indices of the k largest scores, in index order."""
                            threshold = sorted(scores, reverse=True)[k - 1]
                            reached = [i for i, score in enumerate(scores) if score >= threshold]
                            return reached[:k]
                    ''',
                ),
                Mistake(
                    "All the ties are kept, which may be more than k.",
                    ("tied[: k - len(above)]", "tied"),
                ),
                Mistake(
                    "One tie is kept, but several places may be left.",
                    ("tied[: k - len(above)]", "tied[:1]"),
                ),
            ],
        ),
        Exercise(
            "bits_in_order",
            kind="predict",
            title="Say where the bits mislead",
            statement="""
                `bits(x)` is the 16 bits of the float16 x, read as a signed integer. Answer True or
                False for each comparison.
            """,
            answer=f"{__package__}.cases:comparisons_of_bits",
            hints=(
                "The first bit is the sign, for the float and for the integer.",
                "With the sign bit set, the integer is -32,768 plus the magnitude.",
                "-2.0 has the greater magnitude of the two, and -0.0 has the sign bit set.",
            ),
            why="""
                Positive floats, infinity among them, order as their bits do, and the sign bit puts
                all negative ones below them. But among negative floats a greater magnitude makes a
                greater integer, which is backwards; and -0.0 is the least integer of all.
            """,
            mistakes=[
                Mistake(
                    "That is how the floats compare. With the sign set, the bits run backwards.",
                    value={"bits(-1.0) > bits(-2.0)": True},
                ),
                Mistake(
                    "The zeros are equal as floats, but -0.0 has its sign bit set.",
                    value={"bits(0.0) > bits(-0.0)": False},
                ),
            ],
        ),
        Exercise(
            "float_key",
            title="Turn floats into integer keys",
            statement="""
                Fill in `float_key`. It returns a tile of signed integers as wide as the floats `x`,
                which compare as the contract compares `x`. Any keys with that order pass.

                For float16, bfloat16 and float32 alike, these are imported for you:

                    key_type(x.dtype)        the signed integer type of the same width
                    highest(x.dtype)         every bit set but the sign
                    infinity_bits(x.dtype)   the bits of +inf
            """,
            answer=f"{KERNELS}:float_keys",
            writes=[f"{KEYS}:float_key"],
            forbids=[f"{KEYS}:order_key"],
            runner=TritonRunner(),
            cases=floats_to_key,
            reference=lambda x: None,
            same=None,
            law=in_contract_order,
            describe=describe_case,
            hints=(
                "Get the bits, and split them into a sign and a magnitude.",
                "The key is the magnitude, negated where `bits < 0`. That settles the zeros too. "
                "Then give every magnitude above infinity's the same, highest key.",
                "`bits = x.to(key_type(x.dtype), bitcast=True)`; `magnitude = bits & "
                "highest(x.dtype)`; then one `tl.where` for the sign and one for NaN.",
            ),
            why="""
                Magnitudes already order as integers, and negating them turns the negative floats
                the right way round. Both zeros have magnitude 0, and -0 is 0. The test for NaN
                looks at the magnitude, so it ignores the sign, and one key for all NaNs makes
                them tie.
            """,
            mistakes=[
                Mistake(
                    "The raw bits of negative floats are in reverse order.",
                    ("tl.where(bits < 0, -magnitude, magnitude)", "bits"),
                ),
                Mistake(
                    "Flipping the bits of negative floats orders them, but puts -0.0 below 0.0.",
                    ("-magnitude", "magnitude ^ -1"),
                ),
                Mistake(
                    "NaNs are left as they are, so they do not tie, and a negative one is least.",
                    ("tl.where(magnitude > infinity_bits(x.dtype), highest(x.dtype), key)", "key"),
                ),
                Mistake(
                    "Infinity is not a NaN: only a magnitude above its bits is.",
                    ("magnitude > infinity_bits", "magnitude >= infinity_bits"),
                ),
            ],
        ),
        Exercise(
            "order_key",
            kind="bug",
            title="Mend the keys for the smallest",
            statement="""
                `order_key` extends your keys to integers, and to `largest=False`: the better
                element always gets the greater key. It is right for all floats, and for all but one
                value of each integer type. Find that value, and mend the function.
                `lowest(dtype)` is the least signed integer of that width: only its top bit is set.
            """,
            answer=f"{KERNELS}:order_keys",
            writes=[f"{KEYS}:order_key"],
            runner=TritonRunner(),
            cases=values_to_key,
            reference=lambda x, largest: None,
            same=None,
            law=in_contract_order,
            describe=lambda x, largest: f"{describe_case(x)}, largest={largest}",
            hints=(
                "An int8 runs from -128 to 127. What is the negative of each end?",
                "Find a way to reverse the order that maps -128 to 127, and 127 to -128.",
                "`-1 - key` does, and that is the same as flipping every bit: `key ^ -1`.",
            ),
            why="""
                There is one more negative integer than positive, so negating the least overflows
                and gives the least again: the best candidate for smallest would come last.
                Flipping every bit gives -1 - key, which reverses the whole range exactly.
            """,
            mistakes=[
                Mistake(
                    "Negating the least integer overflows, and leaves it the least.",
                    (
                        "key ^ -1  # reverses the order; negation would leave the least integer "
                        "where it is",
                        "-key  # reverses the order",
                    ),
                ),
                Mistake(
                    "An unsigned number with its top bit set has turned negative. Flip that bit.",
                    (" ^ lowest(x.dtype)", ""),
                ),
                Mistake(
                    "The last bit is not flipped, so neighbours stay in their old order.",
                    ("key ^ -1  #", "key ^ -2  #"),
                ),
                Mistake(
                    "The least integer now ties with its neighbour: both get the greatest key.",
                    ("key ^ -1  #", "tl.where(key == lowest(x.dtype), key ^ -1, -key)  #"),
                ),
            ],
        ),
        Exercise(
            "pack_key",
            title="Pack a key and its index",
            statement="""
                Fill in `pack` and `unpack_index`, for int32 keys and indices from 0 to 2^31 - 1.
                The packed int64 must be greater for a greater key and, among equal keys, for a
                lower index. Narrower keys are not checked.
            """,
            answer=f"{KERNELS}:pack_pairs",
            writes=[f"{KEYS}:pack", f"{KEYS}:unpack_index"],
            runner=TritonRunner(),
            cases=pairs_to_pack,
            reference=lambda pairs: None,
            same=None,
            law=in_order_and_reversible,
            describe=lambda pairs: f"(key, index) pairs {pairs.tolist()}",
            hints=(
                "The high half of an integer decides a comparison; the low half breaks its ties.",
                "Widen the key before you shift it. Count the index down from 0x7FFFFFFF, so that "
                "a lower index is a greater number and is never negative.",
                "`(key.to(tl.int64) << 32) | (0x7FFFFFFF - index)`, and back with "
                "`0x7FFFFFFF - (packed & 0x7FFFFFFF).to(tl.int32)`.",
            ),
            why="""
                The low half is between 0 and 2^31 - 1, so it can never outweigh a difference of one
                in the key, which is worth 2^32. No two elements of a row pack to the same integer:
                there are no ties left for an algorithm to get wrong.
            """,
            mistakes=[
                Mistake(
                    "With the index stored as it is, the highest index wins a tie.",
                    ("(0x7FFFFFFF - index)", "index"),
                    ("last - (packed & last)", "(packed & last)"),
                ),
                Mistake(
                    "An int32 shifted by 32 has nothing left. Widen the key to int64 first.",
                    ("(key.to(tl.int64) << 32)", "(key << 32)"),
                ),
                Mistake(
                    "A negative index is widened with ones, which wipe out the key.",
                    ("(0x7FFFFFFF - index)", "(-1 - index)"),
                ),
                Mistake(
                    "The index was counted down when packed, and must be counted back.",
                    ("last - (packed & last)", "(packed & last)"),
                ),
            ],
        ),
        Exercise(
            "row_argmax",
            kind="budget",
            title="An exact top-1 in one pass",
            statement="""
                This kernel keeps the contract for k = 1. It reads a row once to find the best key,
                and again to find the first index that has it. `pack` and `unpack_index` are
                imported for you, and `lowest(tl.int64)` is the least int64.

                Budget: one pass over `x`.
            """,
            answer=f"{KERNELS}:row_argmax",
            writes=["row_argmax_kernel"],
            start=LOOKS_TWICE,
            runner=TritonRunner(),
            budget=passes(1),
            cases=rows_with_a_winner,
            reference=first_of_a_stable_sort,
            same=same_tensors,
            describe=with_block,
            hints=(
                "What if the maximum carried its index along with it?",
                "Keep the first loop, with `best` an int64 tile of packed values. Drop the second.",
                "`best = tl.full((BLOCK,), lowest(tl.int64), tl.int64)`; take the maximum with "
                "`pack(keys, j)`; store `unpack_index(tl.max(best, axis=0))`.",
            ),
            why="""
                The greatest packed integer has the best key and, among those, the lowest index, so
                a plain maximum is the whole algorithm. Positions past the end never enter it, so no
                padding can win, even in a row of minus infinities.
            """,
            mistakes=[
                LOOKS_TWICE,
                Mistake(
                    "Positions past the end of the row take part, and one of them wins.",
                    (
                        "tl.where(j < n, tl.maximum(best, pack(keys, j)), best)",
                        "tl.maximum(best, pack(keys, j))",
                    ),
                ),
                Mistake(
                    "`best` starts at 0, which beats every negative key.",
                    ("lowest(tl.int64)", "0"),
                ),
            ],
        ),
    ],
    opens="Part 4: top-k",
)
