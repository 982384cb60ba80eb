"""Say which lane does what (predict it)

A kernel reads a vector of n = 21 elements with stride 3, and has BLOCK = 8:

    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i * stride, mask=i < n)

The grid is just large enough. Replace each `...` with a number. Programs count
from 0, and offsets are in elements. In a tile this small, lane p of a warp holds
position p. Count only lanes 0 to 7: the other threads hold copies.

Save, then run check("which_lane") in the lesson.
Stuck? Run hint("which_lane").
"""

prediction = {
    "programs in the grid": ...,
    "i in lane 2 of program 1": ...,
    "offset from x that this lane loads": ...,
    "lanes of the last program that the mask turns off": ...,
}
