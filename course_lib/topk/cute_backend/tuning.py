"""Every number that was chosen by timing, on an H100. None of them affects an answer."""

# Loading
TILE_VECTORS = 8  # that a thread loads at a time: 32 of its 64 registers
PIECE_VECTORS = 64  # neighbours in a tile: 1 KiB reads at full speed, and still samples finely
RUN_VECTORS = 16  # neighbours that one block of a cluster reads, so that each sees all of a piece
GROUP_VECTORS = 64  # for each maximum of the maxima kernel: its output is under 0.4% of its input
MAXIMA_THREADS = 256  # in a block of that kernel

# The bound
HISTOGRAM_BINS = 256  # at most: one warp scans them, eight to a lane
SIGMAS = 4.3  # standard deviations of margin: one random row in 100,000 is read twice
SPARE_SURVIVORS = 96  # more margin, as real rows are not random. A row of one tile needs a third
DEEPEST_SHARE = 13 / 16  # of the maxima may reach a bound: the rest say too little about the row
BOUND_SLACK = 12  # maxima beyond a quarter too many, before a second histogram is worth its time

# The finish
SURVIVORS_A_THREAD = 8  # that a block always has room for
RIVALS = 4  # survivors of its bin that a thread compares its own with at a time
CROWDED_BIN = 64  # survivors in a bin, above which it pays to count again with better bins
CROWDED_BIN_OF_CLUSTER = 96  # the same for 4 or 8 blocks, for which counting again costs more
SAMPLE_SORT_ABOVE = 384  # survivors in a bin: ranking them takes time in the square of that
RANK_SORT_A_BLOCK = 64  # survivors, below which a cluster skips the counting sort,
RANK_SORT_MOST = 256  # and at most so many in all: every lane holds one in 32 of them
RANKED_AT_ONCE = 4  # survivors that a warp ranks side by side, to overlap their reductions
RAREST_TIES = 16  # columns for each tie, beyond which a second pass finds them sooner than a scan

# Choosing a kernel
FEW_ROWS_AN_SM = 8  # up to here a warp for each row leaves the card waiting, not working
LANES_ALWAYS_VECTORS = 128  # in a row: up to here sorting networks beat the select kernel,
LANES_MOST_WORK = 2048  # and beyond while k times the vectors is no more than this
POPPING_MOST_K = 8  # popping takes a round for each winner, and merging a fixed five
POP_VECTORS = 16  # in a row for each winner, before one of many rows is worth a whole warp
LANES_BLOCK_BYTES = 4096  # that a block reads at least, or it ends before the next has started
SM_READ_SHARES = 2.3  # an SM alone can read this many times its share of the card's bandwidth
MAXIMA_FIRST_VECTORS = 27_000  # that a block reads in the time that two more launches take,
MAXIMA_FIRST_VECTORS_A_WINNER = 40  # and more for each winner, whose group is read again
UNEVEN_CLUSTERS_VECTORS = 10**7  # in a call, from which clusters of 8 finish far apart
CLUSTER_SLICES = {True: 2, False: 1}  # that beat radix select, by whether it would have to sort
BLOCK_SLICES = {True: 4, False: 2}  # the same for one block, which has no cluster to wait for
SHORT_ROW_TILES, SHORT_ROW_SLICES = 8, 16  # and so short a row is cheap to read that many times

# Sizing a team
USUAL_BLOCK = 256  # threads: four blocks share an SM, so one loads while another finishes
LARGE_BLOCK = 512  # threads, for a block that has an SM to itself,
LARGE_BLOCK_TILES = 16  # or a row of so many of the usual tiles that its finish hardly counts
MOST_BLOCKS = 8  # in a cluster: the most that every Hopper card allows
FULL_CARD, LONG_STREAM_TILES = 0.9, 32  # of the SMs busy for so many tiles: only bandwidth counts
SCORES_A_MAXIMUM = 8  # at least, or the threads' maxima say too little to find a bound from
LEAST_SLOTS = 5  # in the list of survivors, for each thread
LIST_MARGIN = {False: 3, True: 2}  # times the survivors expected, by whether the row is streamed
BYTES_A_THREAD = 192  # of shared memory: its part of a tile, and of the list of survivors
USABLE_SMS = {4: 6 / 7, 8: 3 / 4}  # by a cluster's blocks, which must all fit in one group of SMs
LOADERS_A_BLOCK = 128  # threads' worth of a row for each block of a cluster, at least
WINNERS_A_BLOCK = 256  # or so many winners to sort
COARSE_BOUND_ROOM = 0.8  # of the list can be counted on where the bound is deep, and so is coarse
