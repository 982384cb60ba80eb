"""Nearest neighbours: top-k in the epilogue of a product."""
