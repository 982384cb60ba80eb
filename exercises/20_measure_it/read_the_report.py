"""Follow the bytes (predict it)

Answer from the profiler's metrics in the lesson. Count in whole images of 268 MB, and
round to the nearest.

Save, then run check("read_the_report") in the lesson.
Stuck? Run hint("read_the_report").
"""

prediction = {
    "images that the general kernel stores to local memory": ...,
    "images that the general kernel moves to or from DRAM": ...,
    "images that the fixed kernel moves to or from DRAM": ...,
}
