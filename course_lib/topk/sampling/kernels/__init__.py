"""The CuTe kernel of `sample`. `kernel.py` is the place to start."""
