"""Showing results and progress, in a notebook and in a terminal."""
