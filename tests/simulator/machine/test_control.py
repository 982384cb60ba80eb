"""Branches, loops, calls and stalls; and what the machine refuses."""

import _thread
import threading

import numpy as np
import pytest

from course_lib.teaching.simulator.faults import Fault, NotModelled, TooMuchWork

from .harness import assert_found, assert_gives, fault_of, run

STORE = "st.global.u32 [%yt], %v;"


def test_threads_join_again_wherever_the_compiler_put_the_branch():
    body = f"""
    mov.u32 %v, 0; and.b32 %c, %t, 1; setp.eq.u32 %q, %c, 1; @%q bra LOOP;
    JOIN: activemask.b32 %w; popc.b32 %w, %w; add.u32 %v, %v, %w; {STORE} ret;
    LOOP: add.u32 %v, %v, 1; setp.lt.u32 %q, %v, %t; @%q bra LOOP; bra JOIN;
    """
    assert_gives([32 + t % 2 * t for t in range(64)], body)
    assert [traffic.requests for traffic in run(body).record.traffic] == [2]


def test_instructions_are_counted_once_a_warp():
    base = run("").record.instructions
    assert run("mov.u32 %v, 1;").record.instructions == base + 2
    assert run("@!%p bra END; mov.u32 %v, 1; END:").record.instructions == base + 2 + 1


def test_a_table_of_branches():
    body = f"""
    and.b32 %c, %t, 1; TABLE: .branchtargets EVEN, ODD; brx.idx %c, TABLE;
    EVEN: mov.u32 %v, 4; bra END; ODD: mov.u32 %v, 7; END: {STORE}
    """
    assert_gives([4, 7] * 32, body)


def test_names_in_braces_are_local_and_functions_can_be_called():
    module = """
    .func (.param .b32 result) clamp(.param .b32 argument) {
        .reg .b32 %v; .reg .pred %q;
        ld.param.b32 %v, [argument]; st.param.b32 [result], %v;
        setp.lt.u32 %q, %v, 3; @%q ret; st.param.b32 [result], 3; ret;
    }"""
    call = """{ .param .b32 a; .param .b32 b; st.param.b32 [a], %t;
    call.uni (b), clamp, (a); ld.param.b32 %w, [b]; add.u32 %v, %v, %w; }"""
    assert_gives([10, 12, 14, 16, 16], f"mov.u32 %v, 10; {call} {call} {STORE}", module=module)


def text(name, words):
    return (
        f".global .align 1 .b8 {name}[{len(words) + 1}] = {{{str(list(words.encode()))[1:-1]}}};\n"
    )


def test_printf(capsys):
    body = """
    .local .align 8 .b8 values[16]; mov.u64 %d0, values; neg.s32 %v, %t;
    st.local.u32 [%d0], %v; st.local.f64 [%d0+8], 0d3FF8000000000000; cvta.local.u64 %d0, %d0;
    { .param .b64 a; .param .b64 b; .param .b32 c; mov.u64 %d1, form; st.param.b64 [a], %d1;
    st.param.b64 [b], %d0; call.uni (c), vprintf, (a, b); ld.param.b32 %v, [c]; }
    """
    run(body, threads=2, module=text("form", "%3d: %.2f%%\n"))
    assert capsys.readouterr().out == "  0: 1.50%\n -1: 1.50%\n"


def test_an_assertion_says_its_message():
    body = """@!%p ret; { .param .b64 a; mov.u64 %d1, words; st.param.b64 [a], %d1;
    call.uni __assertfail, (a); }"""
    fault = fault_of(body, module=text("words", "k is too large"))
    assert (fault.kind, fault.summary) == (Fault.ASSERTION, "k is too large")


LOW = "setp.lt.u32 %q, %t, 16;\n"
WAITS_FOR = """
    setp.eq.u32 %q, {}; @%q red.global.add.u32 [%y], 1;
    AGAIN: atom.global.add.u32 %v, [%y], 0;  // !
    setp.eq.u32 %q, %v, 0; @%q bra AGAIN;
"""


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (Fault.DIVERGENT, LOW + "@%q bar.sync 0;  // !"),
        (Fault.DIVERGENT, "setp.lt.u32 %q, %t, 32; @%q bar.sync 0;  // !"),
        (Fault.DIVERGENT, LOW + "@%q bar.sync 0;  // !\n@!%q bar.sync 0;  // !"),
        (Fault.DIVERGENT, LOW + "@%q shfl.sync.bfly.b32 %v, %t, 1, 31, -1;  // !"),
        (Fault.DEADLOCK, "@%p vote.sync.any.pred %q, %p, -1;  // !\nbar.sync 0;  // !"),
        (Fault.DEADLOCK, "bar.sync 1, 128;  // !"),
        (Fault.DEADLOCK, "AGAIN: st.global.u32 [%yt], 1;\nbra AGAIN;  // !"),
        (Fault.DEADLOCK, WAITS_FOR.format("%t, 64")),
        (Fault.UNDEFINED, "bar.sync 16, 64;  // !"),
        (Fault.ASSERTION, "@%p trap;  // !"),
    ],
)
def test_threads_that_cannot_go_on_are_reported(kind, body):
    assert_found(kind, body)


def test_a_divergent_barrier_says_who_came_and_who_did_not():
    came, left = fault_of(LOW + "@%q bar.sync 0;").parties
    assert (came.threads, left.threads) == (tuple(range(16)), tuple(range(16, 64)))


def test_part_of_a_warp_may_work_together():
    body = LOW + "@!%q ret; shfl.sync.bfly.b32 %v, %t, 1, 31, 0xFFFF;" + STORE
    assert_gives(np.arange(16) ^ 1, body, threads=32)
    assert_gives([28] * 8, "redux.sync.add.u32 %v, %t, -1; bar.sync 1, 32;" + STORE, threads=8)


def test_a_thread_that_spins_lets_the_others_run():
    body = """
    @!%p bra LATE;
    AGAIN: ld.volatile.global.u32 %v, [%y]; setp.eq.u32 %q, %v, 0; @%q bra AGAIN;
    LATE: setp.eq.u32 %q, %t, 63; @%q st.volatile.global.u32 [%y], 5;
    """
    assert_gives([5], body)


def test_a_block_may_wait_only_for_one_that_runs_at_the_same_time():
    body = WAITS_FOR.format("%b, 2")
    assert_gives([1], body, threads=1, blocks=3)
    fault = fault_of(body, threads=1, blocks=3, resident_blocks=2)
    assert fault.kind is Fault.DEADLOCK and "Only 2 of the 3 blocks" in str(fault)


def test_a_long_loop_ends_and_an_endless_one_is_stopped():
    body = "mov.u32 %v, 0; AGAIN: add.u32 %v, %v, 2; setp.ne.u32 %q, %v, {}; @%q bra AGAIN;" + STORE
    assert run(body.format(4000)).y[0] == 4000
    fault = fault_of(body.format(4001), patience=0.03)
    assert fault.kind is Fault.DEADLOCK and "3,000 turns" in str(fault)


@pytest.mark.parametrize(
    "settings",
    [{"threads": 1025}, {"blocks": 0}, {"blocks": 3, "cluster": 2}, {"shared_bytes": 232449}],
)
def test_a_launch_that_a_gpu_would_refuse_is_refused(settings):
    assert fault_of("", **settings).kind is Fault.BAD_LAUNCH


def test_a_launch_that_would_take_hours_is_refused():
    with pytest.raises(TooMuchWork, match="at most 1,048,576 threads"):
        run("", blocks=100_000)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("tcgen05.fence::before_thread_sync;", "tcgen05"),
        ("ld.global.mmio.u32 %v, [%x];", r"\.mmio in ld"),
        ("add.fast.u32 %v, %t, 1;", r"\.fast in add"),
        ("mov.u32 %v, %pm0;", "%pm0"),
        ("call.uni malloc;", "malloc"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name_and_line(line, name):
    with pytest.raises(NotModelled, match=f"(?s){name}.*line 2"):
        run(f"mov.u32 %v, 0;\n{line}")


def test_a_launch_that_runs_on_is_refused_and_can_be_interrupted():
    turn = "add.u32 %v, %v, 1; st.global.u32 [%yt], %v;"
    body = f"AGAIN: {turn * 50} bra AGAIN;"
    with pytest.raises(TooMuchWork, match="a loop that never ends"):
        run(body, patience=0.005, trace=False)
    alarm = threading.Timer(0.05, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        alarm.start()
        run(body, trace=False)


def test_a_register_that_was_never_written_is_nan():
    y = run("add.f32 %f0, %f1, 0f3F800000; st.global.f32 [%yt], %f0;").y
    assert np.isnan(y.view(np.float32)[:64]).all()
