"""Lesson 02: indices, nested coordinates, tiled storage and slices."""
