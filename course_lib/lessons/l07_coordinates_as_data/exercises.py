"""The exercises of lesson 07."""

from course_lib.lessons.l07_coordinates_as_data.cases import (
    all_coordinates,
    copied,
    copies,
    describe_copy,
    loaded,
    move_and_read,
    moves,
    multiplied,
    products,
    stored,
    tiles,
)
from course_lib.lessons.shared.tensor_cases import (
    flat_layouts,
)
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake
from course_lib.tensor import (
    size,
)

ANSWERS = "course_lib.examples.edges"
GRIDS = "course_lib.teaching.figures:side_by_side"
LOOPS = ["course_lib.tensor:copy", "course_lib.tensor:gemm"]


TRIPLE_LOOP = Mistake(
    "Each element of A is read N times, and each of B is read M times. Keep what you have read.",
    code='''
    def thrifty_gemm(A: Tensor, B: Tensor, C: Tensor) -> None:
        """`C[m, n] += A[m, k] * B[n, k]`, summed over `k`. Modes may be nested."""
        M, N, K = size(C, mode=0), size(C, mode=1), size(A, mode=1)
        for m in range(M):
            for n in range(N):
                for k in range(K):
                    C[m, n] += A[m, k] * B[n, k]
    ''',
)
GUARD = "m < rows and n < columns"
COMPARED_WHOLE = [
    Mistake(
        "Tuples compare like words in a dictionary, not axis by axis.",
        (GUARD, "(m, n) < (rows, columns)"),
    ),
    Mistake(
        "`<` on a whole coordinate only says which comes first. Test each axis by itself.",
        (GUARD, "coords[i] < matrix.shape"),
    ),
]

EXERCISES = [
    Exercise(
        "implicit_accessor",
        title="Build an accessor with no memory",
        statement="""
            Write the two methods that make an accessor. `a[offset]` is `a.origin + offset`, and
            `a + offset` is a new accessor, such that `(a + i)[j] == a[i + j]`. Use nothing but `+`
            on origins and offsets: they need not be integers.
        """,
        answer="course_lib.tensor.accessors:ImplicitAccessor",
        writes=["ImplicitAccessor.__add__", "ImplicitAccessor.__getitem__"],
        cases=moves,
        observe=move_and_read,
        hints=(
            "Think of a pointer that tells you the address in place of reading from it.",
            "Both methods work out the same sum. They differ in what they wrap it in.",
            "`__add__` returns `ImplicitAccessor(self.origin + offset)`.",
        ),
        why="""
            (a + i)[j] is (origin + i) + j, and a[i + j] is origin + (i + j). These agree for
            anything that adds as numbers do, which is all that slicing and tiling ever ask.
        """,
        mistakes=[
            Mistake(
                "`+` must give another accessor, so that a slice can be indexed.",
                ("ImplicitAccessor(self.origin + offset)", "self.origin + offset"),
            ),
            Mistake(
                "Moving an accessor forgets its old origin.",
                ("ImplicitAccessor(self.origin + offset)", "ImplicitAccessor(offset)"),
            ),
            Mistake(
                "Reading ignores the origin.", ("return self.origin + offset", "return offset")
            ),
        ],
    ),
    Exercise(
        "coordinates_of",
        title="Build an identity tensor",
        statement="""
            For a flat shape of any rank, return the tensor whose element at each coordinate is
            that coordinate. Store nothing: use an ImplicitAccessor and strides made with E.
        """,
        answer=f"{ANSWERS}:coordinates_of",
        forbids=[
            "course_lib.tensor:identity_tensor",
            "course_lib.layout:identity_layout",
            "course_lib.layout:make_basis_like",
        ],
        cases=lambda: flat_layouts(range(1), range(1, 5)).map(lambda layout: layout[:1]),
        extra_cases=[((2, 3, 2, 2),)],
        observe=all_coordinates,
        hints=(
            "What should one step along mode 0 add to the result? And one along mode 1?",
            "Mode `axis` gets the stride `E(axis)`.",
            "`Tensor(ImplicitAccessor(0), Layout(shape, stride))`, with one `E(axis)` for each "
            "mode.",
        ),
        why="""
            The layout adds up i * E(0) + j * E(1) + ..., which is (i, j, ...). The accessor adds
            its origin, zero, and returns the sum as the element.
        """,
        mistakes=[
            Mistake(
                "Integer strides add up to an offset.", ("Layout(shape, stride)", "Layout(shape)")
            ),
            Mistake(
                "Once the layout has made an offset, the edge is lost. Give it strides of `E`.",
                (
                    "    return Tensor(ImplicitAccessor(0), Layout(shape, stride))",
                    "    from course_lib.tensor import TransformAccessor, idx2crd\n\n"
                    "    a = TransformAccessor(ImplicitAccessor(0), lambda i: idx2crd(i, shape))\n"
                    "    return Tensor(a, Layout(shape))",
                ),
            ),
            Mistake(
                "The axes are in reverse order.",
                ("Layout(shape, stride)", "Layout(shape, stride[::-1])"),
            ),
        ],
    ),
    Exercise(
        "tile_coordinates",
        kind="predict",
        title="Say where a tile lies",
        statement="""
            `identity_tensor((10, 7))` is cut into tiles of shape (4, 3). Tile (a, b) is the a-th
            down and the b-th across, counting from 0. Replace each `...` with a number, or for the
            element with a pair.
        """,
        answer=f"{ANSWERS}:tile_facts",
        hints=(
            "Sketch the matrix, and rule a line every 4 rows and every 3 columns.",
            "Tile (a, b) starts at (4 * a, 3 * b), and a tile that is partly inside still counts.",
            "Tile (2, 0) covers rows 8 to 11 and columns 0 to 2. The matrix ends with row 9.",
        ),
        why="""
            Three tiles cover 10 rows and three cover 7 columns. Tile (1, 2) starts at (4, 6), so
            its element (3, 1) is (7, 7): an identity tensor gives coordinates past the edge like
            any others. The last tiles keep 2 of their 4 rows and 1 of their 3 columns.
        """,
        mistakes=[
            Mistake(
                "The tiles that hang over the edge count too.", value={"the number of tiles": 4}
            ),
            Mistake(
                "Add the tile's own start, (4 * 1, 3 * 2).",
                value={"element (3, 1) of tile (1, 2)": (4, 3)},
            ),
            Mistake(
                "The corner tile hangs over both edges.",
                value={"how many elements of tile (2, 2) are inside": 6},
            ),
        ],
    ),
    Exercise(
        "load_tile",
        title="Load a tile that hangs over the edge",
        statement="""
            Return the elements of `tile_of(matrix, tile_shape, which)` as a list in 1-D order, with
            `fill` in place of each one that lies outside the matrix. Those must not be read at all.
            The matrix has a flat shape of rank 2, and any strides.
        """,
        answer=f"{ANSWERS}:load_tile",
        cases=tiles,
        observe=loaded,
        picture=GRIDS,
        hints=(
            "Cut two tensors in the same way: the matrix, and an identity tensor of its shape.",
            "`coords[i]` says where `data[i]` lies in the matrix. Compare it with the matrix's "
            "shape.",
            "`m, n = coords[i]`, then `data[i] if m < rows and n < columns else fill`.",
        ),
        why="""
            Both tiles come from the same cut, so index i means the same place in each. The
            coordinate is tested before the element is read, and the test never looks at an offset,
            so it holds for any strides.
        """,
        mistakes=[
            Mistake("Only the rows are tested.", (GUARD, "m < rows")),
            Mistake("Only the columns are tested.", (GUARD, "n < columns")),
            Mistake("Row `rows` is already outside.", (GUARD, "m <= rows and n <= columns")),
            *COMPARED_WHOLE,
            Mistake(
                "The whole tile is read first, and masked afterwards.",
                ("values.append(data[i] if", "value = data[i]\n        values.append(value if"),
            ),
        ],
    ),
    Exercise(
        "store_tile",
        kind="bug",
        title="Mend a guard that lets writes through",
        statement="""
            This writes a tile back, and has a guard against the edge. On a column-major matrix it
            never raises an error, yet it spoils elements that belong to other tiles. Mend it.
            The check shows the whole storage afterwards, in which 0 means untouched.
        """,
        answer=f"{ANSWERS}:store_tile",
        cases=tiles,
        observe=stored,
        picture=GRIDS,
        hints=(
            "Take a 3 x 2 matrix. What does the guard make of the coordinate (3, 0)?",
            "Folding a coordinate into one number loses the edge: (3, 0) and (0, 1) give the same.",
            "Test each axis by itself: `m < rows and n < columns`.",
        ),
        why="""
            One step below the last row has the same 1-D index as the top of the next column, so no
            test on an index or an offset can tell them apart. Only the coordinate can.
        """,
        mistakes=[
            Mistake(
                "The guard tests the 1-D index, which is in range just below the last row.",
                (GUARD, "m + n * rows < rows * columns"),
            ),
            Mistake("An element must be inside on both axes.", (GUARD, "m < rows or n < columns")),
            *COMPARED_WHOLE,
        ],
    ),
    Exercise(
        "plain_copy",
        title="Copy between any two layouts",
        statement="""
            Give `dst[i]` the value that `src[i]` had before the call, for every 1-D index i. The
            shapes may differ, and the two may overlap in memory, as when an array is shifted by
            one. If the sizes differ, raise ValueError and write nothing.
        """,
        answer=f"{ANSWERS}:plain_copy",
        forbids=LOOPS,
        cases=copies,
        observe=copied,
        describe=describe_copy,
        hints=(
            "A tensor takes a 1-D index whatever its shape, so one loop is enough.",
            "If `dst[0]` is the same element as `src[1]`, what does the second turn of the loop "
            "read?",
            "Read all of `src` into a list, and only then write.",
        ),
        why="""
            The loop speaks only of 1-D indices; each layout turns them into its own offsets.
            Reading everything first means that no write can change a value that is still to be
            read. A kernel does the same with a tile: into registers, then out again.
        """,
        mistakes=[
            Mistake(
                "A write has changed an element of `src` that was still to be read.",
                ("dst[i] = value", "dst[i] = src[i]"),
            ),
            Mistake("Sizes that differ must be refused.", ("size(src) != size(dst)", "False")),
            Mistake(
                "The shapes may differ, as long as the sizes agree.",
                ("size(src) != size(dst)", "src.shape != dst.shape"),
            ),
        ],
    ),
    Exercise(
        "thrifty_gemm",
        kind="budget",
        title="Multiply matrices, reading each element once",
        statement="""
            Add `A[m, k] * B[n, k]`, summed over k, to each `C[m, n]`. The code below is right, but
            reads A and B 2 * M * N * K times in all.

            Budget: (M + N) * K reads of A and B. Python lists stand for registers and are free, as
            are accesses to C. `size(C, mode=0)` is the size of that one mode.
        """,
        answer=f"{ANSWERS}:thrifty_gemm",
        forbids=LOOPS[1:],
        start=TRIPLE_LOOP,
        cases=products,
        observe=multiplied,
        same=lambda expected, actual: expected["C"] == actual["C"],
        budget=Budget("reads", lambda A, B, C: size(A) + size(B), lambda run, *_: run["reads"]),
        hints=(
            "Which products use `A[m, k]`? Could they all be done while you hold it?",
            "Make k the outer loop. For one k you need only M values of A and N of B.",
            "`a = [A[m, k] for m in range(M)]`, the same for `b`, then `C[m, n] += a[m] * b[n]`.",
        ),
        why="""
            For one k, the M * N products use just M + N different values. Reading those once and
            keeping them gives the same sums in another order. The saving grows with the tile, which
            is why a GPU's matrix product gives each thread a tile of C and not a single element.
        """,
        mistakes=[
            TRIPLE_LOOP,
            Mistake("The products must be added to what C holds.", ("] += a[m]", "] = a[m]")),
            Mistake(
                "B is indexed (n, k), like A: k is mode 1 of both.",
                ("[B[n, k] for", "[B[k, n] for"),
            ),
        ],
    ),
]

LESSON = Lesson("07_coordinates_as_data", "Coordinates as data", EXERCISES)
