"""Sorting networks: the kernel for very short rows and a small k. See `kernel.py`."""
