"""`knn`: top-k in the epilogue of a matrix product. `hopper.py` is the place to start."""
