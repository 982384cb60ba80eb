"""Say how many tokens the filters keep (predict it)

At temperature 1, five tokens have the probabilities 0.4, 0.3, 0.15, 0.1 and 0.05.
For each setting, say how many of them can be drawn.

Save, then run check("kept_by_hand") in the lesson.
Stuck? Run hint("kept_by_hand").
"""

prediction = {
    "top_p=0.75": ...,
    "top_k=3, top_p=0.75": ...,
    "top_k=4, min_p=0.3": ...,
    "temperature=0.5, top_p=0.75": ...,
}
