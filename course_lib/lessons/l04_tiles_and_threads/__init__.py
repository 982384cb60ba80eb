"""Lesson 04: sectors, tiles, and thread-value layouts."""
