"""Size a search (predict it)

There are 4,000 queries and a million rows in random order, and k is 10. The sample
has one row in 25. A gigabyte is 10^9 bytes, and a megabyte 10^6.

Save, then run check("search_by_hand") in the lesson.
Stuck? Run hint("search_by_hand").
"""

prediction = {
    "gigabytes of fp32 scores": ...,
    "rows that reach the sample's 10th best, on average": ...,
    "percent that the sample adds to the product": ...,
    "megabytes of lists, at 1,000 slots of 8 bytes each": ...,
}
