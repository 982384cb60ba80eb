"""Size a search (solution)

4,000 x 10^6 x 4 bytes is 16 GB. For 4% more arithmetic, the bound lets about
10 x 25 rows through, and lists with room for four times that take 32 MB.
"""

prediction = {
    "gigabytes of fp32 scores": 16,
    "rows that reach the sample's 10th best, on average": 250,
    "percent that the sample adds to the product": 4,
    "megabytes of lists, at 1,000 slots of 8 bytes each": 32,
}
