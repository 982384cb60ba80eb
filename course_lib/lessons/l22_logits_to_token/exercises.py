"""The exercises of lesson 22."""

from course_lib.lessons.l22_logits_to_token import cases
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake
from course_lib.teaching.checking.runner import TorchRunner
from course_lib.teaching.cute_checks import CuteRunner, describe_case, same_tensors

IN_TORCH = "course_lib.examples.sampling"
KERNELS = "course_lib.examples.sampling_kernels"
NUMBERS = "from cutlass import Float32, Int32, Int64"

LESSON = Lesson(
    "22_logits_to_token",
    "From logits to a token",
    [
        Exercise(
            "kept_by_hand",
            kind="predict",
            title="Say how many tokens the filters keep",
            statement="""
                At temperature 1, five tokens have the probabilities 0.4, 0.3, 0.15, 0.1 and 0.05.
                For each setting, say how many of them can be drawn.
            """,
            answer=f"{IN_TORCH}:kept_by_hand",
            hints=(
                "Apply the filters in the lesson's order, each to what the one before has left.",
                "Top-p keeps the token that crosses p. After top-k, p is a share of the k tokens' "
                "mass. Min-p compares each token with the best one.",
                "The three best hold 0.85, and 0.75 of that is 0.6375. At temperature 0.5 the "
                "weights are the squares: 0.16, 0.09, 0.0225, 0.01 and 0.0025.",
            ),
            why="""
                Two tokens hold only 0.7, so top-p needs a third. After top-k the same two hold
                0.7 of 0.85, which is enough. Min-p asks for 0.3 of 0.4, or 0.12. Halving the
                temperature squares every weight, and the best two then hold 0.88 of the mass.
            """,
            mistakes=[
                Mistake("The token that crosses p is kept too.", value={"top_p=0.75": 2}),
                Mistake(
                    "Top-p is measured on what top-k has left.", value={"top_k=3, top_p=0.75": 3}
                ),
                Mistake(
                    "Min-p is a share of the best token's probability, not of the whole.",
                    value={"top_k=4, min_p=0.3": 2},
                ),
                Mistake(
                    "The temperature comes first, and moves mass to the best tokens.",
                    value={"temperature=0.5, top_p=0.75": 3},
                ),
            ],
        ),
        Exercise(
            "token_at",
            kind="bug",
            title="Mend a draw that can pick a banned token",
            statement="""
                `token_at` draws by inverse CDF. It passes any test with random uniforms, but about
                once in 16 million draws it returns a token whose weight is 0. Find out when, and
                mend it.
            """,
            answer=f"{IN_TORCH}:token_at",
            runner=TorchRunner(),
            cases=cases.weighted_rows,
            hints=(
                "`torch.rand` gives one of 2^24 values, and one of them is exactly 0.",
                "Try the weights 0 and 1 with a uniform of 0. Which end of its stretch is a "
                "token's own?",
                "Count the running totals that are at most the target, not those below it.",
            ),
            why="""
                A token owns the start of its stretch and not the end, as a uniform may be 0 and
                never 1. A stretch of length 0 then holds nothing at all. At a server's thousands
                of tokens a second, once in 16 million is about every hour.
            """,
            mistakes=[
                Mistake(
                    "A target that is exactly on an edge belongs to the token after the edge.",
                    ("running <= target", "running < target"),
                ),
                Mistake(
                    "The weights need not add up to 1: scale the uniform by their total.",
                    (" * running[:, -1:]", ""),
                ),
            ],
        ),
        Exercise(
            "draw_in_a_warp",
            kind="budget",
            title="The rest of the sampler, in one warp",
            statement="""
                Write `draw_kernel`. Each block is one warp, and has a row of 32 logits, best
                first, with their tokens in `mIndices`. Apply the row's temperature, which is
                positive, and its top-p. Then draw with its uniform, and write the token.

                Logits may be near -100 or 100, and the last ones may be -inf.

                Budget: no barrier.
            """,
            answer=f"{KERNELS}:draw_tokens",
            writes=["draw_kernel"],
            shows=["WARP"],
            imports=[NUMBERS],
            runner=CuteRunner(),
            cases=cases.winners_and_options,
            reference=cases.drawn_tokens,
            same=same_tensors,
            describe=describe_case,
            budget=cute_checks.barriers(0),
            hints=(
                "Give each lane one logit. Lane 0 has the best, to subtract before the `exp`. A "
                "warp scan of the weights is the running total, and lane 31 has all of it.",
                "Counting the lanes whose running total is below `top_p * total` gives the number "
                "of the last lane that is kept. Its running total is the mass to draw from.",
                "Count with `cute.arch.popc(cute.arch.vote_ballot_sync(condition))`. The lane "
                "whose number is the count of `running <= uniform * kept` writes its token.",
            ),
            why="""
                The running totals rise, so the lanes that are below any target are the first few,
                and their count is the number of the lane that crosses it. One scan serves both
                top-p and the draw. Nothing is normalised: the targets are scaled instead.
            """,
            mistakes=[
                Mistake(
                    "`exp` of a logit near 100 overflows. Subtract the row's best logit first.",
                    ("(logit - best)", "logit"),
                ),
                Mistake(
                    "The uniform is a share of the mass that top-p keeps, not of all 32 tokens'.",
                    ("mUniforms[row] * kept", "mUniforms[row] * total"),
                ),
                Mistake(
                    "That is the winner's place among the 32. Its token is in `mIndices`.",
                    ("= mIndices[row, lane]", "= cutlass.Int64(lane)"),
                ),
            ],
        ),
        Exercise(
            "nucleus_bound",
            kind="budget",
            title="A bound for the nucleus",
            statement="""
                Return a logit such that the tokens that reach it hold at least `top_p` of the
                row's mass. Do not sort, and do not select: sums and maxima are all that a pass
                over a row can give. `top_p` is less than 1.

                Budget: about as few survivors as the lesson's argument leaves.
            """,
            answer=f"{IN_TORCH}:nucleus_bound",
            runner=TorchRunner(),
            forbids=[".sort", ".argsort", ".topk", ".kthvalue", ".quantile", "sorted"],
            cases=cases.rows_and_top_ps,
            same=None,
            law=cases.holds_the_nucleus,
            describe=describe_case,
            budget=Budget(
                "survivors",
                cases.survivors_allowed,
                lambda bound, logits, _: int((logits >= float(bound)).sum()),
            ),
            hints=(
                "If each of V tokens has less than a share s of the mass, how much can they have "
                "together? How much may be left out?",
                "Tokens with a probability below (1 - p) / V can go. A token's probability is "
                "`exp(logit - logits.logsumexp(0))`.",
                "Return `logits.logsumexp(0) + math.log((1 - top_p) / len(logits))`, as a float.",
            ),
            why="""
                Even if all V tokens were just under the bound, they would hold less than 1 - p,
                so those that reach it hold more than p. The nucleus is the best few of those. The
                argument needs only the row's total, so it never has to be tried again.
            """,
            mistakes=[
                Mistake(
                    "What may be left out is 1 - p of the mass, not p.",
                    ("(1 - top_p) / len", "top_p / len"),
                ),
                Mistake(
                    "That bound is safe, but low: use the whole row's mass, not the best token's.",
                    ("logits.double().logsumexp(0)", "logits.double().max()"),
                ),
            ],
        ),
        Exercise(
            "row_masses",
            kind="budget",
            title="A mass that no order can change",
            statement="""
                Write a kernel and its launcher, `row_masses`. A token's weight is
                `Int64(cute.math.exp2(logit - best, fastmath=True) * float(UNIT))`, where `mBest`
                has each row's best logit. Add up each row's weights in `mMass`, which is `Int64`
                and starts at 0. Rows have any length. Let several blocks share a long one.

                Budget: one request to `mMass` for each 256 logits of a row, or part of 256.
            """,
            answer=f"{KERNELS}:row_masses",
            shows=["WARP", "UNIT"],
            imports=[NUMBERS],
            runner=CuteRunner(),
            cases=cases.rows_to_weigh,
            reference=cases.masses,
            same=same_tensors,
            describe=describe_case,
            budget=cute_checks.requests(lambda x, *_: len(x) * -(-x.shape[1] // 256), "mMass"),
            hints=(
                "Cut each row into tiles, and launch a block for each row and tile. The last tile "
                "hangs over the end: the same tile of an identity tensor says which columns exist.",
                "A thread adds its own weights in an `Int64`, a butterfly adds up the warp's, and "
                "one lane makes the atomic.",
                "With one warp to a tile of 512: `cute.local_partition(gX, cute.make_layout(32), "
                "lane)` gives a lane its 16 logits. Finish with "
                "`cute.arch.atomic_add((mMass.iterator + row).llvm_ptr, mass)`.",
            ),
            why="""
                Each weight is rounded once, by itself, and after that nothing is rounded at all.
                So any tiles, any tree of shuffles and any order of atomics give the same 64 bits:
                your masses are the solution's, though your design may share nothing with it.
            """,
            mistakes=[
                Mistake(
                    "The last tile hangs over the row's end. Skip the columns that do not exist.",
                    ("tXcX[i] < mX.shape[1]", "tXcX[i] >= 0"),
                ),
                Mistake(
                    "Several blocks add to one row's mass, so a plain store loses all but one.",
                    (
                        "cute.arch.atomic_add((mMass.iterator + row).llvm_ptr, mass)",
                        "mMass[row] = mass",
                    ),
                ),
            ],
        ),
        Exercise(
            "best_in_windows",
            kind="budget",
            title="A top-1 whose time follows the lengths",
            statement="""
                Write a kernel and its launcher, `best_in_windows`. Row r's window starts at column
                `mStarts[r]`, which is from 0 to N. It has `mLengths[r]` scores, or fewer if the
                row ends first. Write to `mPlaces[r]` where its greatest score first stands,
                counted from the window's start, or -1 if it is empty. Scores may be -inf, but
                not NaN.

                Budget: read at most twice the sectors that the windows lie in.
            """,
            answer=f"{KERNELS}:best_in_windows",
            shows=["WARP"],
            imports=[NUMBERS],
            runner=CuteRunner(),
            cases=cases.windows,
            reference=cases.places_of_the_best,
            same=same_tensors,
            describe=describe_case,
            budget=cute_checks.sectors(cases.window_sectors, "mX"),
            hints=(
                "The grid cannot depend on the lengths, since the host does not know them. Launch "
                "a warp for each row, and let it read its own start and length.",
                "`cute.make_tensor(mX[row, None].iterator + start, cute.make_layout(length))` is "
                "the window. A lane takes `range(lane, length, 32)` of it.",
                "Each lane keeps a best score and its place, which is -1 until it has seen one. In "
                "the butterfly, take the other's if it has one that is greater, or equal and "
                "earlier.",
            ),
            why="""
                A window is a pointer and a layout like any other tensor, though both are made
                from numbers that the kernel has just loaded. Everything after that line is an
                ordinary top-1 that never hears of N, so its indices count from the start and its
                loop ends with the window.
            """,
            mistakes=[
                Mistake(
                    "A window may hang over the end of its row. Cut its length to what is left.",
                    ("cutlass.min(mLengths[row], mX.shape[1] - start)", "mLengths[row]"),
                ),
                Mistake(
                    "A window of nothing but -inf is not empty: its first score wins.",
                    ("(score > best) | (place < 0)", "score > best"),
                ),
                Mistake(
                    "When two lanes hold equal scores, the earlier place must win.",
                    (
                        "(its_best > best) | ((its_best == best) & (its_place < place))",
                        "its_best > best",
                    ),
                ),
            ],
        ),
    ],
)
