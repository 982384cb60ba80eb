"""When can a packed key be trusted? (solution)

In B the keys 81 and 83 both round to 80, and the index puts the wrong one second.
Only the third best shows it, which is why the kernel looks past the winners. In C
two keys collide as well, but neither is among the best two, so it cannot matter.
"""

prediction = {
    "A: index in second place": 3,
    "A: sure": True,
    "B: index in second place": 0,
    "B: sure": False,
    "C: index in second place": 3,
    "C: sure": True,
}
