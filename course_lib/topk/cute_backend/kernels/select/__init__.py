"""Bound, filter, finish: the kernel for every row that is not very short. See `kernel.py`."""
