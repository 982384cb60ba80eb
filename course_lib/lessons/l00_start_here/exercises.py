"""The exercises of lesson 00."""

from course_lib.examples.first_steps import top_k
from course_lib.lessons.l00_start_here.cases import (
    grouped_scores,
    winners_and_reads,
    winners_leaving_scores_alone,
)
from course_lib.lessons.shared.score_cases import score_lists, scores_and_k
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.first_steps"
PICTURES = "course_lib.lessons.l00_start_here.pictures"


READ_EVERYTHING = Mistake(
    "Every score is read. The maxima alone tell you which groups can hold a winner.",
    (
        """    groups = sorted(top_k(maxima, k))
    candidates: list[int] = []
    for group in groups:
        candidates += range(group * width, min((group + 1) * width, len(scores)))
""",
        "    candidates = list(range(len(scores)))\n",
    ),
)

LESSON = Lesson(
    "00_start_here",
    "Start here",
    [
        Exercise(
            "best_index",
            title="Find the best score",
            statement="""
                Return the index of the largest score: top-k with k = 1. If several scores tie for
                largest, return the lowest of their indices. There is at least one score, and scores
                may be negative.
            """,
            answer=f"{ANSWERS}:best_index",
            forbids=[f"{ANSWERS}:top_k", f"{ANSWERS}:knock_out"],
            cases=lambda: score_lists().map(lambda scores: (scores,)),
            extra_cases=[([-8, -3, -5],), ([4, 7, 7, 1],), ([-1e30, -2e9, -2e9 + 0.5],)],
            picture=f"{PICTURES}:picks_compared",
            hints=(
                "Walk through the scores once, and remember where the best one so far is.",
                "Start with index 0 as the best. Replace it only on meeting a larger score.",
                "`best = 0`; for each `i`, `if scores[i] > scores[best]: best = i`; return `best`.",
            ),
            why="""
                `best` is always the index of the largest score seen so far. It starts at a real
                score, so negative scores need no special care, and `>` moves it only for a strictly
                larger one, so the first of several equal scores keeps its place.
            """,
            mistakes=[
                Mistake(
                    "A tie goes to the later score, as with `>=`. The earlier one must win.",
                    ("scores[i] > scores[best]", "scores[i] >= scores[best]"),
                ),
                Mistake(
                    "That is the largest score itself. Return its index.",
                    ("return best", "return scores[best]"),
                ),
                Mistake(
                    "The best score so far starts at 0, which no negative score can beat.",
                    ("> scores[best]", "> max(scores[best], 0)"),
                ),
            ],
        ),
        Exercise(
            "who_wins",
            kind="predict",
            title="Say what top-k returns",
            statement="""
                `top_k(scores, k)` returns the indices of the k largest scores, best first, and the
                lowest index wins a tie. Replace each `...` with the list that the call returns.
                Work it out by hand.
            """,
            answer=f"{ANSWERS}:winners_by_hand",
            hints=(
                "Write each score's index under it, starting from 0.",
                "Order the scores from largest to smallest; equal scores keep their order.",
                "In the first list 8 is at index 3 and 7 at index 1, so the answer is `[3, 1]`.",
            ),
            why="""
                The result holds indices, ordered by score. In the second list three scores of 4
                compete for two places, and indices 0 and 2 get them. In the third, -2 is the
                largest score, although 9 is the largest digit.
            """,
            mistakes=[
                Mistake(
                    "Those are the scores. `top_k` returns where they are.",
                    value={"top_k([2, 7, 5, 8], 2)": [8, 7]},
                ),
                Mistake(
                    "The winners are right, but the best one comes first.",
                    value={"top_k([2, 7, 5, 8], 2)": [1, 3]},
                ),
                Mistake(
                    "Among equal scores the lowest index wins.",
                    value={"top_k([4, 6, 4, 1, 4], 3)": [1, 4, 2]},
                ),
                Mistake("-2 is larger than -9.", value={"top_k([-9, -2, -5], 2)": [0, 2]}),
            ],
        ),
        Exercise(
            "knock_out",
            kind="bug",
            title="Mend a top-k that fails on GPT-2",
            statement="""
                This top-k finds the best score, knocks it out of the running, and repeats k times.
                It gets the example in its docstring right, yet on GPT-2's scores it returns the
                same winner k times. Mend it. The caller's list must not change.
            """,
            answer=f"{ANSWERS}:knock_out",
            forbids=[f"{ANSWERS}:top_k"],
            cases=scores_and_k,
            extra_cases=[([-104.5, -98.25, -230.0, -99.0], 4), ([-3e300, -1e300, -2e300], 3)],
            observe=winners_leaving_scores_alone,
            picture=f"{PICTURES}:picks_compared",
            hints=(
                "Look at the scores in the lesson's first picture. What is their sign?",
                "A score that is knocked out must lose to every score still in the running.",
                "Only `-math.inf` is below every finite score.",
            ),
            why="""
                A winner must be replaced by something that can never win again. Zero does that only
                while the other scores are positive; minus infinity is below every finite score.
                If the scores may be minus infinity themselves, even that fails: see lesson 12.
            """,
            mistakes=[
                Mistake(
                    "A knocked-out score is set to 0, and wins again if nothing left is above 0.",
                    ("= -math.inf", "= 0"),
                ),
                Mistake(
                    "Whatever number you choose for a knocked-out score, real ones may be lower.",
                    ("= -math.inf", "= -1e6"),
                ),
                Mistake(
                    "Removing a score shifts the indices of all those after it.",
                    ("remaining[best] = -math.inf", "del remaining[best]"),
                ),
                Mistake(
                    "`remaining` is the caller's own list, not a copy of it.",
                    ("list(scores)", "scores"),
                ),
            ],
        ),
        Exercise(
            "skip_groups",
            kind="budget",
            title="Read only the groups that matter",
            statement="""
                The scores are cut into groups of `width` neighbours (the last group may be short),
                and `maxima[g]` is the largest score of group g. Return what `top_k(scores, k)`
                returns. The code below does, but it reads every score.

                Budget: at most k * width reads of `scores`. Reading `maxima` is free.
            """,
            answer=f"{ANSWERS}:skip_groups",
            start=READ_EVERYTHING,
            cases=grouped_scores,
            observe=winners_and_reads,
            reference=lambda scores, width, k: {"winners": top_k(scores, k)},
            same=lambda expected, actual: actual["winners"] == expected["winners"],
            budget=Budget(
                "reads", lambda scores, width, k: k * width, lambda run, *_: run["reads"]
            ),
            picture=f"{PICTURES}:groups_compared",
            hints=(
                "Only the line that builds `candidates` has to change.",
                "`top_k(maxima, k)` gives the only groups that can hold a winner. Group g covers "
                "the indices from `g * width` up to `(g + 1) * width`, or to the end of the list.",
                "For each `g` in `sorted(top_k(maxima, k))`, add "
                "`range(g * width, min((g + 1) * width, len(scores)))` to `candidates`.",
            ),
            why="""
                Take a score outside the k groups with the best maxima. Each of those k maxima
                beats it, so it is not among the top k, and its group need not be read. Visiting
                the chosen groups in index order keeps the rule that the lowest index wins a tie.
            """,
            mistakes=[
                READ_EVERYTHING,
                Mistake(
                    "The candidates are not in index order, so a tie goes to the wrong one.",
                    ("sorted(top_k(maxima, k))", "top_k(maxima, k)"),
                ),
                Mistake(
                    "The last group may be short: stop at the end of the list.",
                    ("min((group + 1) * width, len(scores))", "(group + 1) * width"),
                ),
                Mistake(
                    "Those are places among the candidates. Turn them back into indices.",
                    ("[candidates[place] for place in winners]", "winners"),
                ),
            ],
        ),
    ],
)
