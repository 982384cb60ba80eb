"""The device code. `select/kernel.py` is the place to start.

Names say where data lives, as in CUTLASS: `mX` is the whole matrix of scores, `gX` a part of it in
global memory, `sX` is in shared memory, `rX` in registers, and `cX` holds the columns of `gX`. A
`tX` in front means one thread's share. Scores travel as raw bits, and a *word* is 32 of those.
"""
