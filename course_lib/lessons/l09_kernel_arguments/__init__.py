"""Lesson 09: descriptors, their bytes, their index width, and how many fit in a launch."""
