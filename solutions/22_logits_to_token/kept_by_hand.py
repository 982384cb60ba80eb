"""Say how many tokens the filters keep (solution)

Two tokens hold only 0.7, so top-p needs a third. After top-k the same two hold
0.7 of 0.85, which is enough. Min-p asks for 0.3 of 0.4, or 0.12. Halving the
temperature squares every weight, and the best two then hold 0.88 of the mass.
"""

prediction = {
    "top_p=0.75": 3,
    "top_k=3, top_p=0.75": 2,
    "top_k=4, min_p=0.3": 3,
    "temperature=0.5, top_p=0.75": 2,
}
