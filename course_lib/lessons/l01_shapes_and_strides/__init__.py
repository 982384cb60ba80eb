"""Lesson 01: offsets, strides, and views that move no data."""
