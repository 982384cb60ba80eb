"""Lesson 14: digits, the pivot, compaction, many blocks to a row, and group maxima."""
