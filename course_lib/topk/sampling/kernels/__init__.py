"""The CuTe kernels of `sample`. `draw.py` is the place to start."""
