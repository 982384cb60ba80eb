"""Follow the bytes (solution)

The general kernel stores a whole copy of the image to local memory, and loads it back.
An SM's 2,048 threads spill 512 KB between them, which is more than its cache holds, and
all the SMs together overflow the L2 too. So the copy goes to DRAM and back: four images
move in place of two, at the same speed, and that is the factor of two in the time.
"""

prediction = {
    "images that the general kernel stores to local memory": 1,
    "images that the general kernel moves to or from DRAM": 4,
    "images that the fixed kernel moves to or from DRAM": 2,
}
