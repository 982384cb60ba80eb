"""When can a packed key be trusted? (predict it)

A row has four keys, and k = 2. Pack each: replace its lowest two bits by
3 - index. For each row, sort the packed keys, greatest first. Which index do they
put in second place? And is the kernel *sure* (True or False): do the best k + 1
all differ in the bits that are left of their keys?

    A: 52 97 31 75        B: 81 97 31 83        C: 45 97 46 75

Save, then run check("tickets_by_hand") in the lesson.
Stuck? Run hint("tickets_by_hand").
"""

prediction = {
    "A: index in second place": ...,
    "A: sure": ...,
    "B: index in second place": ...,
    "B: sure": ...,
    "C: index in second place": ...,
    "C: sure": ...,
}
