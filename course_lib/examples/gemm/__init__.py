"""The matrix products of lessons 23 and 24, slowest first."""
