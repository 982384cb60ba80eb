"""Lesson 05: bank conflicts, padding and swizzles."""
