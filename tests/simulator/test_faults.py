"""Each kind of fault is reported, in any order of threads, with the right lines."""

import pytest
import torch

from course_lib.teaching.simulator import (
    Fault,
    KernelFault,
    NotModelled,
    read_only,
    simulate,
    unwritten,
)

pytestmark = pytest.mark.usefixtures("dsl")

PLANTED = {
    Fault.RACE: """read_after_write write_after_read write_after_write race_inside_a_warp
        warp_barrier_between_warps half_warp_barrier shuffle_is_no_barrier atomic_beside_a_read
        wide_store_over_a_neighbour""",
    Fault.OUT_OF_BOUNDS: """one_past_the_end before_the_start past_shared_memory
        into_the_next_array past_the_registers and_does_not_guard""",
    Fault.MISALIGNED: "misaligned_vector",
    Fault.UNINITIALISED: "unwritten_shared counter_never_cleared unwritten_register",
    Fault.DIVERGENT: "barrier_in_a_branch one_barrier_by_two_paths shuffle_in_a_branch",
    Fault.DEADLOCK: "barrier_against_a_vote loop_that_forgets_to_step",
    Fault.UNDEFINED: "divides_by_zero",
}
RIGHT = """with_a_barrier with_a_warp_barrier two_halves_of_a_word waits_for_a_later_warp
    long_loop_in_registers neighbours_stored_together load_moved_out_of_a_loop"""


@pytest.fixture
def planted(kernels):
    return kernels("planted")


def zeros():
    return torch.zeros(128, dtype=torch.int32)


def fault_of(*args, **options):
    with pytest.raises(KernelFault) as caught:
        simulate(*args, **options)
    return caught.value


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, names in PLANTED.items() for name in names.split()]
)
def test_a_planted_fault_is_found_at_its_line(planted, kind, name):
    for seed, trace in [(None, True), (1, False), (2, False)]:
        fault = fault_of(planted.launch, zeros(), getattr(planted, name), seed=seed, trace=trace)
        assert fault.kind is kind, str(fault)
        lines = [party.line for party in fault.parties if party.line]
        assert lines and all(line.text.endswith("# !") for line in lines), str(fault)


@pytest.mark.parametrize("name", RIGHT.split())
def test_a_right_kernel_is_not_accused(planted, name):
    for seed in (None, 1, 2):
        assert not simulate(planted.launch, zeros(), getattr(planted, name), seed=seed).faults


def test_a_race_is_reported_although_the_output_is_right():
    x, rise = torch.randn(1, 64), torch.empty(1, 64)
    run = simulate("course_lib.examples.cute_races:rises", x, rise, keep_going=True)
    assert torch.equal(rise[0, 1:], x.diff()[0])
    assert [fault.kind for fault in run.faults] == [Fault.RACE]


def test_a_report_names_the_threads_the_address_and_the_lines():
    fault = fault_of("course_lib.examples.cute_races:rises", torch.randn(1, 8), torch.empty(1, 8))
    writer, reader = fault.parties
    assert (fault.buffer, fault.element, writer.threads, reader.threads) == ("board", 0, (0,), (1,))
    assert writer.line.text == "board[thread] = score"
    for words in ("board[0] (shared memory, byte 0)", "thread 0 of block 0 wrote", "cute_races.py"):
        assert words in str(fault)


def test_a_divergent_barrier_says_who_came_and_who_did_not(planted):
    came, left = fault_of(planted.launch, zeros(), planted.barrier_in_a_branch).parties
    assert (came.threads, left.threads) == (tuple(range(16)), tuple(range(16, 64)))


def test_blocks_race_in_global_memory(planted):
    fault = fault_of(planted.launch, zeros(), planted.blocks_share_an_element, 2)
    assert fault.kind is Fault.RACE and [party.block for party in fault.parties] == [0, 1]


def test_a_block_may_wait_only_for_one_that_fits_on_the_card_with_it(planted):
    simulate(planted.launch, zeros(), planted.waits_for_the_last_block, 2)
    fault = fault_of(planted.launch, zeros(), planted.waits_for_the_last_block, 132 * 32 + 1)
    assert fault.kind is Fault.DEADLOCK and fault.parties[0].line.text.endswith("# !")


def test_a_dependent_launch_must_wait(planted):
    kernel = planted.does_not_wait_for_the_last_kernel
    simulate(planted.launch, zeros(), kernel)
    assert fault_of(planted.launch_dependent, zeros(), kernel).kind is Fault.RACE


def test_a_read_only_tensor_is_left_unharmed_and_shared(planted):
    x = torch.arange(128, dtype=torch.int32)._lazy_clone()
    assert fault_of(planted.launch, read_only(x), planted.with_a_barrier).kind is Fault.READ_ONLY
    assert torch._C._is_cow_tensor(x) and x.tolist() == list(range(128))


def test_an_unwritten_tensor_may_not_be_read(planted):
    fault = fault_of(planted.launch, unwritten(zeros()), planted.with_a_barrier)
    assert (fault.kind, fault.buffer) == (Fault.UNINITIALISED, "x")


def test_a_view_is_guarded_by_its_own_extent():
    storage = torch.zeros(256)
    fault = fault_of("course_lib.examples.cute_first:double", torch.ones(128), storage[:100])
    assert (fault.kind, fault.buffer, fault.element) == (Fault.OUT_OF_BOUNDS, "y", 100)
    assert not storage[100:].any()


def test_overlapping_arguments_race():
    x = torch.zeros(129)
    fault = fault_of("course_lib.examples.cute_first:double", read_only(x[1:]), x[:-1])
    assert fault.kind is Fault.RACE


def test_a_cluster_shares_memory(kernels):
    x = torch.arange(64, dtype=torch.int32).view(2, 32)
    expected = x.flip(0) + 1000 * x
    assert simulate(kernels("clusters").swap, x, seed=3).barriers == 2
    assert torch.equal(x, expected)


@pytest.mark.parametrize("without", ["middle", "publishing", "end"])
def test_a_cluster_needs_each_of_its_barriers(kernels, without):
    for seed in (None, 1):
        x = torch.zeros(2, 32, dtype=torch.int32)
        fault = fault_of(kernels("clusters").swap, x, without, seed=seed)
        assert fault.kind is Fault.RACE


@pytest.mark.parametrize("seed", [None, 1])
def test_mail_arrives_for_those_who_wait(kernels, seed):
    x = torch.arange(64, dtype=torch.int32).view(2, 32)
    expected = 1000 * x.flip(0, 1) + torch.arange(31, -1, -1)
    simulate(kernels("clusters").post, x, seed=seed)
    assert torch.equal(x, expected)


@pytest.mark.parametrize(
    ("mistake", "kind"),
    [
        ("sends early", Fault.RACE),
        ("does not wait", Fault.NOT_WAITED_FOR),
        ("expects more", Fault.DEADLOCK),
        ("expects less", Fault.UNDEFINED),
    ],
)
def test_mail_must_be_counted_and_waited_for(kernels, mistake, kind):
    for seed in (None, 1):
        x = torch.zeros(2, 32, dtype=torch.int32)
        assert fault_of(kernels("clusters").post, x, mistake, seed=seed).kind is kind


def test_shared_arrays_must_fit_in_what_the_launch_asked_for(kernels):
    fault = fault_of(kernels("clusters").swap, torch.zeros(2, 32, dtype=torch.int32), None, 64)
    assert fault.kind is Fault.OUT_OF_BOUNDS and (fault.buffer, fault.element) == ("shared", 16)


def test_a_launch_that_a_gpu_would_refuse_is_refused():
    x = torch.zeros(1, 1025)
    assert fault_of("course_lib.examples.cute_races:rises", x, x.clone()).kind is Fault.BAD_LAUNCH


def test_a_launch_that_would_take_hours_is_refused_at_once(planted):
    with pytest.raises(ValueError, match="threads"):
        simulate(planted.launch, zeros(), planted.with_a_barrier, 10**8)


def test_what_is_not_modelled_says_so(planted):
    with pytest.raises(NotModelled, match=r"(?s)pmevent.*planted.py, line"):
        simulate(planted.launch, zeros(), planted.counts_an_event)
    with pytest.raises(TypeError, match="needs a grid"):
        simulate(planted.with_a_barrier, zeros())
    with pytest.raises(TypeError, match="real numbers"):
        simulate(planted.launch, zeros().to(torch.complex64), planted.with_a_barrier)
