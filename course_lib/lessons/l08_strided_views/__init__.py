"""Lesson 08: PyTorch's strided views, and the ways in which a port of them goes wrong."""
