"""Size the two kernels (predict it)

A row has n = 1,000 scores, and k = 3. `sizes_for` gives K = 4 and GROUP = 16.
The second look lays the chosen groups end to end, in the order given, in one tile.
The questions call a position in that tile a "lane".

Save, then run check("sizes_by_hand") in the lesson.
Stuck? Run hint("sizes_by_hand").
"""

prediction = {
    "maxima that the first kernel stores for a row": ...,
    "real scores in the last group": ...,
    "lanes in the second look": ...,
    "index in its lane 20, if the chosen groups are 40, 7, 62, 9": ...,
}
