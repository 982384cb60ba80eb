"""The exercises of lesson 26."""

from course_lib.lessons.l26_inside_the_library import cases
from course_lib.lessons.l26_inside_the_library.cases import sliced_rows
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.cute_checks import CuteRunner, HopperRunner, describe_case, same_tensors

PARTS, KERNELS = "course_lib.examples.library_parts", "course_lib.examples.library_kernels"

LESSON = Lesson(
    "26_inside_the_library",
    "Inside the library",
    [
        Exercise(
            "equalise_the_bins",
            title="Bins that fill evenly",
            statement="""
                Write `equalised_bins`. First cut the keys' range into `bins` equal bins, best
                first: bin 0 starts at the greatest key, and each is
                `width = (greatest - least) // bins + 1` keys wide. Count the keys in each.

                A key that lies `down` below the top of its bin is then beaten by about all the keys
                of earlier bins, plus `count * down // width` of its own. Its new bin is that number
                times `bins`, divided by the number of keys and rounded down. Do not sort.
            """,
            answer=f"{PARTS}:equalised_bins",
            forbids=["sorted", ".sort"],
            cases=cases.crowded_keys,
            extra_cases=[([99, 98, 97, 96, 95, 94, 93, 0], 8), ([5, 5, 5], 2), ([9, 1, 8, -7], 2)],
            hints=(
                "`divmod(greatest - key, width)` gives a key's bin, and how far down it lies.",
                "The keys of earlier bins are an exclusive scan of the counts.",
                "`beaten_by = starts[bin] + counts[bin] * down // width`, and the new bin is "
                "`beaten_by * bins // len(keys)`.",
            ),
            why="""
                The scan of the counts is the keys' CDF, known at the bins' edges, and the rest is a
                straight line between two edges. A better key is never beaten by more, so the new
                bins are still in order. That is all that the sort needs: an uneven bin costs time.
            """,
            mistakes=[
                Mistake(
                    "All the keys of a crowded bin land together again. Spread them by `down`.",
                    (" + counts[bin] * down // width", ""),
                ),
                Mistake(
                    "A bin's start counts only the bins before it.",
                    ("counts[:bin]", "counts[: bin + 1]"),
                ),
                Mistake(
                    "`down // width` is always 0. Multiply by the count first.",
                    ("counts[bin] * down // width", "counts[bin] * (down // width)"),
                ),
            ],
        ),
        Exercise(
            "narrow_the_span",
            title="One step of the radix search",
            statement="""
                Write `narrow`. `counts` is a histogram of the keys from `high` down to `low`, both
                included, with the best bin first. Return the two ends of the bin in which the k-th
                best lies. The last bin may reach below `low`: cut it off there.
            """,
            answer=f"{PARTS}:narrow",
            cases=cases.histograms,
            extra_cases=[([1, 0, 5, 2], 8, 70, 99, 3), ([2, 2], 2, 0, 1, 0), ([1, 1], 3, 4, 7, 1)],
            hints=(
                "Go down the bins with a running total, until it reaches k.",
                "Bin b's greatest key is `high - (b << shift)`.",
                "A bin holds `2 ** shift` keys, so its least is one more than its greatest less "
                "that. Take the `max` of this and `low`.",
            ),
            why="""
                At least k keys reach the new `low`, so it is a safe bound, and fewer than k are
                above the new `high`. With 256 bins each step settles eight of a packed key's 64
                bits, and the search stops as soon as the survivors fit, long before the last bit.
            """,
            mistakes=[
                Mistake(
                    "A total of exactly k has reached the k-th best.",
                    ("through >= k", "through > k"),
                ),
                Mistake(
                    "Both ends are included, so that bin is one key too wide.",
                    ("(1 << shift) + 1", "(1 << shift)"),
                ),
                Mistake(
                    "The bound must never fall: nothing below `low` was counted.",
                    ("max(low, top - (1 << shift) + 1)", "top - (1 << shift) + 1"),
                ),
            ],
        ),
        Exercise(
            "send_the_counts",
            kind="budget",
            title="Tell the whole cluster",
            statement="""
                Write `first_places_kernel`. A cluster of `BLOCKS` blocks, each one warp, serves row
                `block_idx()[1]`. Block b has kept `mKept[row, b]` survivors, and may read no other
                count from global memory. It needs the place for its first survivor in a joint list:
                write the sum of the earlier blocks' counts to `mFirst[row, b]`.

                Budget: one barrier, which is too few to read another block's memory safely. Send.
            """,
            answer=f"{KERNELS}:first_places",
            writes=["first_places_kernel"],
            runner=HopperRunner(cute_checks.barriers(1)),
            cases=cases.cluster_counts,
            reference=lambda kept, _: (kept.cumsum(1) - kept).int(),
            same=same_tensors,
            describe=describe_case,
            budget=cases.ONE_COUNT_A_BLOCK,
            hints=(
                "Each block needs an mbarrier (`allocate_array(Int64, 1)`), and a slot for every "
                "block's count. `cute.arch.block_idx_in_cluster()` is b.",
                "One lane calls `mbarrier_init(mbarrier, 1)`. Then all call `mbarrier_init_fence`, "
                "`cluster_arrive` and `cluster_wait`: that is the barrier.",
                "Lane i sends: `store_async_dsmem(slots.iterator + b, count, mbarrier, i)`. "
                "One lane calls `mbarrier_arrive_and_expect_tx(mbarrier, 4 * BLOCKS)`, and all "
                "call `mbarrier_wait(mbarrier, 0)`.",
            ),
            why="""
                A block ends only when all the counts have reached it, so nothing is ever sent to a
                block that has gone. That replaces the barrier at the end, and the mbarrier replaces
                the one in the middle. The one that is left can hide behind the kernel's first load.
            """,
            mistakes=[
                Mistake(
                    "A count may reach a block before it has set up its mbarrier.",
                    ("    cute.arch.cluster_arrive()\n    cute.arch.cluster_wait()\n", ""),
                ),
                Mistake(
                    "The counts may still be on their way. Wait on the mbarrier before reading.",
                    ("    cute.arch.mbarrier_wait(mbarrier, 0)\n", ""),
                ),
                Mistake(
                    "A block's first place comes after the earlier blocks' survivors, not its own.",
                    ("if lane < me else", "if lane <= me else"),
                ),
            ],
        ),
        Exercise(
            "where_the_slice_ended",
            kind="bug",
            title="Winners that fall between two slices",
            statement="""
                `topk_in_slices` is right on scores that all differ, and loses winners on some
                others. Fix `still_in`. It is told only the score and the index of the last winner
                so far, and that is enough.
            """,
            answer="course_lib.examples.slices:topk_in_slices",
            writes=["still_in"],
            cases=sliced_rows,
            extra_cases=[
                ([5, 9, 5, 1, 5, 7], 5, 3),
                ([2, 2, 2, 2, 2], 5, 2),
                ([1, *[0] * 1500, 2], 3, 1),
            ],
            hints=(
                "Try `[5, 5, 5]`, with k = 3 and room for 2. What is left for the second slice?",
                "A slice can end in the middle of a tie. Which of the tied scores has it taken?",
                "A score that equals `last_score` is still in if its index is above `last_index`.",
            ),
            why="""
                The lowest index wins a tie, so a slice that ends among equal scores has taken just
                those up to its last index. In other words the ceiling is a packed key, as the
                bounds of lesson 16's search were. Packed keys never tie, so one of them splits the
                row exactly in two, and nothing else need be remembered.
            """,
            mistakes=[
                Mistake(
                    "Scores that tie with the last winner are all dropped, taken or not.",
                    (" or (score == last_score and index > last_index)", ""),
                ),
                Mistake(
                    "Scores that tie with the last winner all stay in, so some win twice.",
                    (" and index > last_index)", ")"),
                ),
                Mistake(
                    "The last winner itself is still in, and wins again.",
                    ("index > last_index", "index >= last_index"),
                ),
                Mistake(
                    "The lowest index wins a tie, so the earlier ties are the ones that are taken.",
                    ("index > last_index", "index < last_index"),
                ),
                Mistake(
                    "A lower score is in wherever it lies. The index matters only in a tie.",
                    ("score < last_score or (score ==", "(score <="),
                ),
                Mistake(
                    "A higher score is out wherever it lies. The index matters only in a tie.",
                    ("(score == last_score and index > last_index)", "index > last_index"),
                ),
            ],
        ),
        Exercise(
            "pop_the_best",
            kind="budget",
            title="Short rows, with no barrier",
            statement="""
                Write `pop_the_best`, and the kernel that it launches. The lowest column wins a tie,
                as ever, and a row may have any length up to 256. `cute.recast_tensor(mX, Int16)`
                gives the scores' bits, and `key_of(Int32(bits), Order(BF16, largest=True))` a key
                that fits in 16 bits.

                Budget: no barrier, and each score is read once.
            """,
            answer=f"{KERNELS}:pop_the_best",
            runner=CuteRunner(cute_checks.barriers(0)),
            cases=cases.short_rows,
            reference=cases.best_columns,
            same=same_tensors,
            describe=describe_case,
            budget=cases.EACH_SCORE_ONCE,
            hints=(
                "Give a row to a warp. Lane i holds columns i, i + 32 and so on, in registers.",
                "`(key << 16) | (0xFFFF - column)` sorts as the contract does, and no two are "
                "equal. A place past the row's end needs a packed key that loses to all.",
                "Repeat k times: `warp_max` of each lane's best. Its holder replaces it "
                "by the loser, and lane `place` remembers it.",
            ),
            why="""
                A warp's maximum is one instruction, and needs neither shared memory nor a barrier.
                The column rides in the key, so the winner identifies its own holder. The library
                also sorts each lane's keys first, so that a round looks at only the head of a list.
            """,
            mistakes=[
                Mistake(
                    "Among equal scores the greatest packed key has the highest column. Count the "
                    "column down.",
                    ("(0xFFFF - column)", "column"),
                    ("0xFFFF - (mine & 0xFFFF)", "mine & 0xFFFF"),
                ),
                Mistake(
                    "Padding of 0 beats every negative score.",
                    ("rPacked.fill(_NOTHING)", "rPacked.fill(0)"),
                ),
                Mistake(
                    "A winner must leave the race, or it wins again.",
                    ("rPacked[i] = _NOTHING", "rPacked[i] = best"),
                ),
            ],
        ),
        Exercise(
            "tickets_by_hand",
            kind="predict",
            title="When can a packed key be trusted?",
            statement="""
                A row has four keys, and k = 2. Pack each: replace its lowest two bits by
                3 - index. For each row, sort the packed keys, greatest first. Which index do they
                put in second place? And is the kernel *sure* (True or False): do the best k + 1
                all differ in the bits that are left of their keys?

                    A: 52 97 31 75        B: 81 97 31 83        C: 45 97 46 75
            """,
            answer=f"{__package__}.cases:packed_answers",
            hints=(
                "Round each key down to a multiple of 4, and add 3, 2, 1 or 0.",
                "Two packed keys collide if they are equal after `// 4`.",
                "Packed, B is 83, 98, 29 and 80. Compare their order with that of the keys.",
            ),
            why="""
                In B the keys 81 and 83 both round to 80, and the index puts the wrong one second.
                Only the third best shows it, which is why the kernel looks past the winners. In C
                two keys collide as well, but neither is among the best two, so it cannot matter.
            """,
            mistakes=[
                Mistake(
                    "That is the right top 2 of B, but packing has lost the bits that say so.",
                    value={"B: index in second place": 3},
                ),
                Mistake(
                    "Look at k + 1 keys: the best loser may really beat the last winner.",
                    value={"B: sure": True},
                ),
                Mistake(
                    "A collision between the third and fourth keys cannot change the top 2.",
                    value={"C: sure": False},
                ),
            ],
        ),
    ],
)
