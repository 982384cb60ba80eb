"""The exercises of lesson 11."""

from course_lib.lessons.l11_copy_on_write.cases import (
    bytes_from_the_start,
    describe_view,
    doubled_through,
    exported,
    facts_and_entries,
    matrices_to_share,
    shared_matrices,
    shared_vectors,
)
from course_lib.lessons.shared.score_cases import with_block
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.checking.runner import TorchRunner
from course_lib.teaching.triton_checks import (
    TritonRunner,
    bytes_copied,
    close_tensors,
    describe_case,
    same_tensors,
)

LIBRARY = "course_lib.interop.readonly"
ANSWERS = "course_lib.examples.copy_on_write"
KERNELS = "course_lib.examples.read_only_kernels"

VIEWS = [
    ("uint8", (6,), (1,), 0),
    ("uint8", (3,), (1,), 2),
    ("float32", (3,), (1,), 2),
    ("float16", (2, 3), (1, 4), 7),
    ("int64", (3, 2), (10, 3), 11),
]


ASKS_FOR_THE_POINTER = ("aligned = const_address(x)", "aligned = x.data_ptr()")
PASSES_THE_TENSOR = ("(ConstTensorWrapper(x), out", "(x, out")
MAKES_IT_CONTIGUOUS = ("    rows, n = x.shape\n", "    x = x.contiguous()\n    rows, n = x.shape\n")
LOADS_THE_SQUARES = ("again * again / total", "again / total")
SUM_LINE = "        sums += values * values\n"
PARKS_THE_SQUARES = (
    SUM_LINE,
    SUM_LINE + "        tl.store(x + row * n + j, values * values, mask=j < n)\n",
)

LESSON = Lesson(
    "11_copy_on_write",
    "Copy-on-write",
    [
        Exercise(
            "who_copies",
            kind="predict",
            title="Say what ends the sharing",
            statement="""
                Before each line, `x` is a fresh lazy clone of a 2 x 2 tensor. Answer True if `x`
                has memory of its own after that line, and False if it still shares.
            """,
            answer=f"{ANSWERS}:ends_the_sharing",
            runner=TorchRunner(),
            hints=(
                "Ask of each line: could anyone write to the memory of `x` because of it?",
                "PyTorch copies on a write, and when it hands out memory that it can no longer "
                "watch. A view has the same storage as its base.",
                "Two lines write, and two hand out a writable address. The other three only read.",
            ),
            why="""
                `sum`, slicing and `clone` only read `x`. A write copies first, and a view shares
                its base's storage, so a write through it copies all of `x`. `data_ptr()` and
                `numpy()` write nothing, but PyTorch cannot see what is done with their results.
            """,
            mistakes=[
                Mistake(
                    "PyTorch cannot know that an address will only be looked at.",
                    value={"x.data_ptr() % 16 == 0": False},
                ),
                Mistake(
                    "A NumPy array is a writable window on the same memory.",
                    value={"x.numpy()": False},
                ),
                Mistake(
                    "`clone` copies into a new tensor. `x` is only read.",
                    value={"x.clone()": True},
                ),
                Mistake(
                    "A view is on the storage of `x`, so this writes to `x`.",
                    value={"x[1:].zero_()": False},
                ),
            ],
        ),
        Exercise(
            "const_address",
            title="Find the address without asking to write",
            statement="""
                Return what `tensor.data_ptr()` would, and leave a copy-on-write tensor shared.
                `torch._C._data_address(tensor)` is where the tensor's storage starts. The tensor
                may be a view that starts further in, and may have any dtype.
            """,
            answer=f"{LIBRARY}:const_address",
            runner=TorchRunner(),
            forbids=[".const_data_ptr", f"{LIBRARY}:ConstTensorWrapper"],
            cases=lambda: VIEWS,
            observe=bytes_from_the_start,
            describe=describe_view,
            hints=(
                "How far into its storage does a view start, and in what unit?",
                "`storage_offset()` counts elements, and an address counts bytes.",
                "`torch._C._data_address(tensor) + tensor.storage_offset() * tensor.itemsize`",
            ),
            why="""
                None of the three questions gives out writable memory, so none makes a copy. The
                library's version asks them under a guard when the tensor is of a subclass; the
                lesson comes to that shortly.
            """,
            mistakes=[
                Mistake(
                    "That is where the storage starts. A view may start further in.",
                    code="def const_address(tensor):\n    return _data_address(tensor)",
                ),
                Mistake(
                    "The offset counts elements. Multiply it by the size of one.",
                    code="def const_address(tensor):\n"
                    "    return _data_address(tensor) + tensor.storage_offset()",
                ),
                Mistake(
                    "`data_ptr()` asks for a writable address, of a tensor or of its storage.",
                    code="def const_address(tensor):\n    return tensor.data_ptr()",
                ),
            ],
        ),
        Exercise(
            "read_only_pointer",
            title="Build the smallest wrapper",
            statement="""
                Fill in the class, so that `kernel[grid](ReadOnlyPointer(x), ...)` reads `x` and
                leaves it shared. Triton will look at its `dtype` and call its `data_ptr()`.

                The wrapper must stay right if `x` is written to between wrapping and launching.
            """,
            answer=f"{ANSWERS}:ReadOnlyPointer",
            runner=TritonRunner(),
            forbids=[f"{LIBRARY}:ConstTensorWrapper"],
            cases=shared_vectors,
            observe=doubled_through,
            reference=lambda x: x.float() * 2,
            same=same_tensors,
            describe=describe_case,
            hints=(
                "`const_address` is imported for you. When should it be called?",
                "A write moves a shared tensor to new memory. Keep the tensor, not its address.",
                "`__init__` sets `self.tensor` and `self.dtype`; `data_ptr` returns "
                "`const_address(self.tensor)`.",
            ),
            why="""
                Triton never checks that an argument is a tensor. Holding the tensor keeps its
                memory alive, and asking for the address at launch time means that the wrapper
                follows it when a write gives it memory of its own.
            """,
            mistakes=[
                Mistake(
                    "The tensor's own `data_ptr()` is the very call that copies.",
                    ("const_address(self.tensor)", "self.tensor.data_ptr()"),
                ),
                Mistake(
                    "The address is worked out once, in `__init__`, and goes stale.",
                    ("self.tensor = tensor", "self.address = const_address(tensor)"),
                    ("const_address(self.tensor)", "self.address"),
                ),
            ],
        ),
        Exercise(
            "stay_shared",
            kind="budget",
            title="Launch without copying",
            statement="""
                This launcher for lesson 10's `row_max_kernel` is right, but three of its lines can
                copy `x`. Keep the test of alignment, and pass `x` whatever its strides.

                Budget: no bytes of `x` copied, whether by torch or by the end of sharing.
            """,
            answer=f"{KERNELS}:shared_row_max",
            start=Mistake("All.", ASKS_FOR_THE_POINTER, PASSES_THE_TENSOR, MAKES_IT_CONTIGUOUS),
            runner=TritonRunner(),
            budget=bytes_copied(0),
            cases=shared_matrices,
            reference=lambda x: x.amax(dim=1),
            same=same_tensors,
            describe=describe_case,
            hints=(
                "Two lines ask for a writable address, though only one of them says so.",
                "Triton calls `data_ptr()` on each tensor it is given. And this kernel takes "
                "strides, so it has no need of a contiguous matrix.",
                "Drop `contiguous()`, test `const_address(x) % 16`, pass `ConstTensorWrapper(x)`.",
            ),
            why="""
                One `data_ptr()` anywhere on the way to the launch is enough to copy the whole
                storage, so wrapping the argument saves nothing while the alignment test still asks
                for it. `contiguous()` is an honest copy, but an unneeded one.
            """,
            mistakes=[
                Mistake("Is `x.data_ptr()` still tested? That copies `x`.", ASKS_FOR_THE_POINTER),
                Mistake("Is `x` passed bare? Triton calls its `data_ptr()`.", PASSES_THE_TENSOR),
                Mistake("`contiguous()` copies a strided matrix.", MAKES_IT_CONTIGUOUS),
            ],
        ),
        Exercise(
            "borrowed_scratch",
            kind="bug",
            title="Mend a kernel that breaks its promise",
            statement="""
                This kernel was written for a plain tensor that nobody needed afterwards, and it was
                fine. Now its input is shared with other tensors, and declared `tl.const`. Make the
                kernel keep that promise.
            """,
            answer=f"{KERNELS}:shares",
            writes=["shares_kernel"],
            runner=TritonRunner(),
            cases=matrices_to_share,
            reference=lambda x, block: x * x / (x * x).sum(dim=1, keepdim=True),
            same=close_tensors,
            describe=with_block,
            hints=(
                "Which line writes to `x`, and which later line relies on that?",
                "The first loop parks the squares in `x` so that the second need not compute them.",
                "Delete the first loop's store, and store `again * again / total` in the second.",
            ),
            why="""
                Squaring again costs one multiplication, and parking the squares cost a whole pass
                of stores. On a GPU it is usually cheaper to compute a value twice than to store it,
                so the kernel that keeps its promise also moves fewer bytes.
            """,
            mistakes=[
                Mistake(
                    "The first loop uses the input as scratch space.",
                    PARKS_THE_SQUARES,
                    LOADS_THE_SQUARES,
                ),
                Mistake(
                    "The store is gone, but the second loop still expects to find squares in `x`.",
                    LOADS_THE_SQUARES,
                ),
            ],
        ),
        Exercise(
            "launch_facts",
            kind="bug",
            title="Stay out of the override",
            statement="""
                `launch_facts` is called from inside a subclass's `__torch_function__`, so it must
                not enter that method again. It has a guard, yet it still does. Mend it.
            """,
            answer=f"{ANSWERS}:launch_facts",
            runner=TorchRunner(),
            cases=lambda: VIEWS,
            observe=facts_and_entries,
            describe=describe_view,
            hints=(
                "The check names the call that got through.",
                "Attributes such as `.dtype` and `.shape` go through `__torch_function__` too.",
                "Move the line that reads `tensor.dtype` into the `with` block.",
            ),
            why="""
                A tensor's attributes are properties, and PyTorch offers each of them to the
                subclass, just as it does a method. `const_address` may stay outside the block,
                since it has a guard of its own.
            """,
            mistakes=[
                Mistake(
                    "Reading `.dtype` is a call too, and it is outside the guard.",
                    ('        facts["dtype"]', '    facts["dtype"]'),
                ),
                Mistake(
                    "With no guard at all, every question goes to the subclass.",
                    ("with torch._C.DisableTorchFunctionSubclass():", "if True:"),
                ),
            ],
        ),
        Exercise(
            "borrow",
            title="Lend a shared tensor through DLPack",
            statement="""
                Return an ordinary tensor with the same address, shape and strides as `tensor`, on a
                storage that PyTorch does not know to be shared. You will need

                    torch._C._construct_storage_from_data_pointer(address, device, nbytes)
                    torch.empty(0, dtype=..., device=...).set_(storage, offset, shape, strides)

                Such a storage owns nothing, so hang the real one, `tensor.untyped_storage()`, on it
                as an attribute of any name. The check exports your result with `numpy.from_dlpack`.
            """,
            answer=f"{LIBRARY}:borrow",
            runner=TorchRunner(),
            forbids=[f"{LIBRARY}:ConstDLPackWrapper"],
            cases=lambda: VIEWS,
            observe=exported,
            describe=describe_view,
            hints=(
                "Make a second storage over the same bytes, then a view of it like `tensor`.",
                "The storage starts at `torch._C._data_address(tensor)` and is as long as the real "
                "one, `owner.nbytes()`. The view's offset is `tensor.storage_offset()`.",
                "`owner = tensor.untyped_storage()`; build `storage`; `storage.owner = owner`; "
                "return the empty tensor after `set_` with the tensor's offset, shape and strides.",
            ),
            why="""
                Sharing is a property of the storage, so a second storage over the same bytes can be
                exported with no copy. The export keeps that storage alive, and its attribute keeps
                the real one alive: lesson 06's `.owner` again.
            """,
            mistakes=[
                Mistake(
                    "Nothing keeps the real storage alive.",
                    ("storage.owner = owner", "pass"),
                ),
                Mistake(
                    "The real storage's `data_ptr()` copies, just as the tensor's does.",
                    ("_data_address(tensor), tensor.device", "owner.data_ptr(), tensor.device"),
                ),
                Mistake(
                    "The view starts at the tensor's offset into the storage, not at 0.",
                    ("storage, tensor.storage_offset(),", "storage, 0,"),
                ),
            ],
        ),
    ],
)
