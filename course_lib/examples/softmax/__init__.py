"""Softmax in Triton and the CuTe DSL, its gradient, and a layer norm of the same parts."""
