"""The exercises of lesson 19."""

from course_lib.lessons.l19_capstone import cases
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake
from course_lib.teaching.checking.runner import TorchRunner
from course_lib.teaching.cute_checks import CuteRunner, requests, sectors
from course_lib.teaching.triton_checks import (
    TritonRunner,
    close_tensors,
    describe_case,
    passes,
    same_tensors,
)

HOME = "course_lib.examples.capstone"
LANE_20 = "index in its lane 20, if the chosen groups are 40, 7, 62, 9"

ALL_AT_ONCE = Mistake(
    "All the scores are computed at once. Take `chunk` documents at a time, and keep only the "
    "best k so far.",
    code='''
    def search(
        topk: TopK, queries: Tensor, documents: Tensor, k: int, chunk: int
    ) -> tuple[Tensor, Tensor]:
        """For each query, the k greatest of `queries @ documents.T`, and their documents."""
        return topk(queries @ documents.T, k)
    ''',
)

LESSON = Lesson(
    "19_capstone",
    "Capstone",
    [
        Exercise(
            "sizes_by_hand",
            kind="predict",
            title="Size the two kernels",
            statement="""
                A row has n = 1,000 scores, and k = 3. `sizes_for` gives K = 4 and GROUP = 16.
                The second look lays the chosen groups end to end, in the order given, in one tile.
                The questions call a position in that tile a "lane".
            """,
            answer=f"{HOME}.sizes:worked_example",
            hints=(
                "1,000 is not a multiple of 16, and no score may be left out.",
                "The second look takes K groups, not k, since a tile's sides are powers of two.",
                "Lane 20 is element 20 % 16 of the group in place 20 // 16 of the list.",
            ),
            why="""
                62 full groups hold 992 scores, and a 63rd the other 8. Four groups of 16 make 64
                lanes. Lane 20 is element 4 of the second chosen group, 7, which starts at 112.
            """,
            mistakes=[
                Mistake(
                    "The short group at the end needs a maximum too.",
                    value={"maxima that the first kernel stores for a row": 62},
                ),
                Mistake(
                    "Only real groups get a maximum. The padding to a power of two is not stored.",
                    value={"maxima that the first kernel stores for a row": 64},
                ),
                Mistake(
                    "k is rounded up to K, so one spare group is read.",
                    value={"lanes in the second look": 48},
                ),
                Mistake("Places in the list count from 0.", value={LANE_20: 644}),
            ],
        ),
        Exercise(
            "your_triton_topk",
            title="A complete top-k in Triton",
            statement="""
                Write the device function and the two kernels that `triton_topk` launches. The
                answer must keep the contract for float32, bfloat16 and float16, in both
                directions, and a long row may be read at most 1.25 times.

                Only `triton_topk(x, k, largest)` is checked, so you may change the rest, or
                follow a plan of your own. `pack` uses 15 bits for the index unless the key is an
                int32.
            """,
            answer=f"{HOME}.in_triton:triton_topk",
            writes=["keys_at", "maxima_kernel", "finish_kernel"],
            forbids=["torch:topk", "course_lib.topk:topk", ".argsort"],
            runner=TritonRunner(),
            cases=cases.triton_cases,
            observe=cases.call_triton,
            reference=cases.by_the_reference,
            same=None,
            law=cases.keeps_the_contract,
            budget=passes(cases.about_one_pass),
            describe=cases.describe,
            hints=(
                "`keys_at` is a masked load, `order_key`, and padding. `maxima_kernel` is a "
                "(EACH, GROUP) tile of indices, and a `tl.max` along its rows.",
                "`finish_kernel` does `unpack_index(bitonic_topk(pack(keys, numbers), K))` twice: "
                "on a (1, GROUPS) tile of maxima with the groups' numbers, and on a (1, K * GROUP) "
                "tile of keys with their indices in the row.",
                "`index = tl.reshape(chosen, (K, 1)) * GROUP + tl.arange(0, GROUP)[None, :]`. Pack "
                "`keys_at(row, index, n, LARGEST)` with `index`, and reshape to one row. Store the "
                "first k winners, and `tl.load(row + winners, mask=rank < k)` as their values.",
            ),
            why="""
                The K best groups hold the k winners, and a network over packed keys both selects
                and sorts, with ties settled by the true index. Padding has the lowest key and an
                index from n on, so it loses even to a real score with that key. The values are
                read again because a key forgets a zero's sign and a NaN's bits.
            """,
            mistakes=[
                Mistake(
                    "Elements past the row's end hold junk. Give them the lowest key.",
                    ("return tl.where(index < n, keys, lowest(tl.int32))", "return keys"),
                ),
                Mistake(
                    "Rows start `stride` apart, which need not be n.",
                    ("row = x + r * stride", "row = x + r * n"),
                ),
                Mistake(
                    "The direction is ignored. Pass LARGEST to `order_key`.",
                    ("mask=index < n), LARGEST)", "mask=index < n), True)"),
                ),
                Mistake(
                    "The places beyond the last group need the lowest key: 0 beats a negative one.",
                    ("other=lowest(tl.int32)", "other=0"),
                ),
                Mistake(
                    "A program's number is an int32, and so is its product with `stride`, which "
                    "wraps at 2^31. Convert the number with `.to(tl.int64)` first.",
                    ("tl.program_id(0).to(tl.int64)\n    row", "tl.program_id(0)\n    row"),
                ),
            ],
        ),
        Exercise(
            "cute_topk_from_scratch",
            title="A complete top-k in the CuTe DSL, from a blank file",
            statement="""
                Write `cute_topk`, and the kernel that it launches. The answer must keep the
                contract for float32, bfloat16 and float16, in both directions, for any k up to
                256. A row has stride 1, but may have any length and start at any element.

                Budget, on a long row of ordinary scores: 1.5 passes over `mX`, in at most one
                request for every 256 bytes. Any design that meets it passes. The lesson has a plan.
            """,
            answer=f"{HOME}.in_cute:cute_topk",
            forbids=["torch:topk", "course_lib.topk:topk"],
            imports=["from course_lib.topk.cute_helpers import LOWEST_KEY"],
            runner=CuteRunner(requests(cases.wide_requests, "mX")),
            cases=cases.cute_cases,
            observe=cases.call_cute,
            reference=cases.by_the_reference,
            same=None,
            law=cases.keeps_the_contract,
            budget=sectors(cases.a_pass_and_a_half, "mX"),
            describe=cases.describe,
            hints=(
                "Get it right before you make it quick. Start with just the filter and finish, "
                "reading a score at a time, from the bound `floor_of(Int32(LOWEST_KEY))`. That "
                "passes every case but the last, which has the budget.",
                "Then add the first pass, over whole aligned vectors only. The loose scores at "
                "the two ends need no maximum: always hand them to the filter. A name that changes "
                "under a run-time `if`, `for` or `while` must exist before it, with the same type.",
                "Barriers go after: the maxima are stored; the bound is stored and the counters "
                "cleared; the groups are listed; the survivors are listed; the winners are ranked. "
                "Going round again needs one more, after the survivors' counter is cleared.",
            ),
            why="""
                k threads each hold a score that reaches the bound, so no winner lies below it, and
                a group whose maximum falls short has no winner. If the survivors overflow their
                list, the k-th best of those that fitted is also reached by k scores, and is higher.
                Packed keys are all different, so each such round drops most of a list, and the loop
                ends. Every thread reads the same count, so all meet at the same barriers.
            """,
            mistakes=[
                Mistake(
                    "The scores before the first aligned vector and after the last can win too.",
                    ("if tidx < n - length:", "if tidx < start:"),
                ),
                Mistake(
                    "More may survive than there is room for, and a winner may be left outside.",
                    ("    while count > _CAPACITY:", "    while count == _CAPACITY + 1:"),
                ),
                Mistake(
                    "A group whose maximum equals the bound may hold a winner: compare with `>=`.",
                    ("rMaxima[group] >= sBound[0]", "rMaxima[group] > sBound[0]"),
                ),
                Mistake(
                    "The direction is ignored. Pass `largest` to `Order`.",
                    ("element_type], largest)", "element_type], True)"),
                ),
            ],
        ),
        Exercise(
            "choose_token",
            title="Choose the next token",
            statement="""
                Take the k best of a row of logits with `topk`. Divide them by `temperature`, and
                turn them into probabilities with a softmax. Lay those end to end from 0 to 1,
                best first, and return the token in whose stretch `draw` falls, as an int. A
                stretch includes its start, and not its end.

                The logits may be bfloat16, which is too coarse to divide or add up in. Convert the
                k values with `.double()` first.
            """,
            answer=f"{HOME}.uses:choose_token",
            forbids=["torch:topk"],
            runner=TorchRunner(),
            cases=cases.token_cases,
            observe=cases.with_topk,
            describe=describe_case,
            hints=(
                "`torch.softmax(..., dim=0)` and `cumsum` give the ends of the stretches.",
                "The winner's rank is the number of stretches that end at or before `draw`.",
                "`tokens[(ends <= draw).sum()]`, where `values, tokens = topk(logits, k)`.",
            ),
            why="""
                Only k numbers are exponentiated, so after top-k the work no longer grows with the
                vocabulary. The softmax subtracts the greatest logit first, which GPT-2's need.
                Dividing by the last end makes it exactly 1, so rounding leaves no draw without a
                token.
            """,
            mistakes=[
                Mistake(
                    "That is the winner's rank among the k. Look up its token.",
                    ("int(tokens[rank])", "rank"),
                ),
                Mistake(
                    "A draw on the border between two stretches belongs to the later one.",
                    ("<= draw", "< draw"),
                ),
                Mistake(
                    "A high temperature should flatten the odds: divide by it.",
                    ("/ temperature", "* temperature"),
                ),
                Mistake(
                    "In bfloat16 the division rounds away the gaps between logits. Convert first.",
                    ("values.double()", "values"),
                ),
                Mistake(
                    "`exp` of GPT-2's logits underflows to 0. A softmax subtracts the greatest "
                    "first.",
                    (
                        "torch.softmax(values.double() / temperature, dim=0)",
                        "(values / temperature).exp()",
                    ),
                ),
            ],
        ),
        Exercise(
            "route_tokens",
            kind="bug",
            title="Mend a router",
            statement="""
                `scores` has a row for each token and a column for each expert, all positive. A
                token goes to the k experts with the best score plus `bias`. Their weights are
                their scores alone, scaled to add up to 1. This router is right while the bias is
                zero, as it is when training starts.
            """,
            answer=f"{HOME}.uses:route",
            forbids=["torch:topk"],
            runner=TorchRunner(),
            cases=cases.routing_cases,
            observe=cases.with_topk,
            same=close_tensors,
            describe=describe_case,
            hints=(
                "The experts are right. Where do the weights come from?",
                "`topk` returns the values that it was given, bias and all.",
                "Keep only the indices, and use `scores.gather(1, experts)`.",
            ),
            why="""
                The bias steers tokens away from busy experts, and must not change what an
                expert's output is worth. So top-k ranks one tensor, and its indices are used on
                another.
            """,
            mistakes=[
                Mistake(
                    "The bias has leaked into the weights.",
                    ("_, experts = topk", "weights, experts = topk"),
                    ("    weights = scores.gather(1, experts)\n", ""),
                ),
                Mistake(
                    "The bias must still take part in choosing the experts.",
                    ("scores + bias", "scores"),
                ),
            ],
        ),
        Exercise(
            "merge_shards",
            title="Merge the shards' answers",
            statement="""
                Rows of scores are cut into shards of the given `lengths`, in order. Each answer
                holds one shard's best, best first, with indices that count from that shard's
                start. It has k columns, or fewer if the shard is shorter. Return the values and
                indices that `topk` would give on the whole rows.
            """,
            answer=f"{HOME}.uses:merge_shards",
            forbids=["torch:topk"],
            runner=TorchRunner(),
            cases=cases.shard_cases,
            observe=cases.merge_of_shards,
            same=same_tensors,
            describe=describe_case,
            hints=(
                "Put all the candidates side by side with `torch.cat`, and call `topk` once more.",
                "That call's indices are places among the candidates. And a shard starts where "
                "all the earlier ones end.",
                "Add `sum(lengths[:shard])` to each shard's indices, join them as you joined the "
                "values, and `gather(1, places)`.",
            ),
            why="""
                A winner of the whole is a winner of its shard. Equal candidates stand in the
                order of their true indices, within a shard by the contract and between shards by
                their order, so the second top-k breaks ties as one over the whole row would.
            """,
            mistakes=[
                Mistake(
                    "Shards may differ in length. Each starts at the sum of the earlier lengths.",
                    ("sum(lengths[:shard])", "shard * lengths[0]"),
                ),
                Mistake(
                    "Those are places among the candidates, not indices in the row.",
                    ("indices.gather(1, places)", "places"),
                ),
            ],
        ),
        Exercise(
            "search_in_chunks",
            kind="budget",
            title="Search without holding all the scores",
            statement="""
                This search is right, but it makes a score for every query and document at once.
                Make no tensor with more than `2 * chunk` columns for each query. `chunk` is at
                least k, and the first document still wins a tie. `merge_shards` is there to be
                used.
            """,
            answer=f"{HOME}.uses:search",
            start=ALL_AT_ONCE,
            forbids=["torch:topk"],
            runner=TorchRunner(),
            cases=cases.search_cases,
            observe=cases.watched_search,
            same=lambda expected, actual: same_tensors(expected[:2], actual[:2]),
            budget=Budget(
                "elements in the largest tensor",
                lambda queries, documents, k, chunk: 2 * chunk * len(queries),
                lambda actual, *_: actual[2],
            ),
            describe=describe_case,
            hints=(
                "Score `chunk` documents at a time. The last chunk may have fewer than k.",
                "All the documents so far are one shard, and the new chunk is another.",
                "`merge_shards(topk, [best, newcomers], [start, len(part)], k)`, where `best` "
                "starts as the answer for the first chunk.",
            ),
            why="""
                It is lesson 13's streaming top-k, with whole calls for steps. The best so far
                come first in each merge, so they keep their ties, and memory does not grow with
                the documents.
            """,
            mistakes=[
                ALL_AT_ONCE,
                Mistake(
                    "The last chunk may hold fewer than k documents.",
                    ("min(k, len(part))", "k"),
                ),
                Mistake(
                    "The answers of all the chunks together can be long too. Merge each chunk's "
                    "into the best so far, as you go.",
                    code="""
                    def search(topk, queries, documents, k, chunk):
                        parts = documents.split(chunk)
                        answers = [topk(queries @ part.T, min(k, len(part))) for part in parts]
                        return merge_shards(topk, answers, [len(part) for part in parts], k)
                    """,
                ),
                Mistake(
                    "A chunk's indices count from its own start, which is `start`, not k.",
                    ("[start, len(part)]", "[k, len(part)]"),
                ),
            ],
        ),
    ],
)
