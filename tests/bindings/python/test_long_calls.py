"""Progress, Ctrl-C, threads, and the end of the process."""

import gc
import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import PROSE, blobs, output_of, shifted, stop

import libgpu
from libgpu import cipher, ising, mlp, tensor

pytestmark = pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")
# Long enough that a call which was not cancelled ends with another result, and not a hang.
LIMIT = 40


def solve(**keywords):
    return ising.solve(ising.Problem.generate("maxcut", 200), time_limit=LIMIT, **keywords)


def solve_model(**keywords):
    model = ising.Model()
    x = model.add_variables(60)
    model.add_objective(x @ np.random.default_rng(0).standard_normal((60, 60)) @ x)
    model.add_constraint(x.sum() <= 20)
    return model.solve(time_limit=LIMIT, **keywords)


def run_replicas(context, progress=None):
    ising.Replicas(ising.Problem.generate("maxcut", 200), steps=10**7, context=context).run(progress=progress)


def train(**keywords):
    return mlp.train(*blobs(np.random.default_rng(0)), hidden=64, epochs=10**5, **keywords)


def break_cipher(**keywords):
    model = cipher.LanguageModel(PROSE, order=3)
    return cipher.solve(shifted(PROSE), model=model, rounds=10**6, time_limit=LIMIT, **keywords)


def match(**keywords):
    return cipher.match(cipher.WordList(shifted(PROSE)), cipher.WordList(PROSE), time_limit=LIMIT, **keywords)


CALLS = [solve, solve_model, run_replicas, train, break_cipher, match]


def assert_cancelled(call, result):
    if call is run_replicas:
        assert result is None
    elif call is train:
        assert len(result.history) < 10**5
    else:
        assert result.ending == "cancelled"


@pytest.mark.parametrize("call", CALLS)
def test_stop_iteration_ends_a_call_with_its_result(call, context):
    reports = []

    def progress(report):
        reports.append(report)
        if len(reports) == 2:
            raise StopIteration
        return True

    assert_cancelled(call, call(progress=progress, context=context))
    assert len(reports) == 2 and 0 <= reports[0].fraction <= 1 and 0 <= reports[0].seconds <= reports[1].seconds


@pytest.mark.parametrize("call", CALLS)
def test_an_exception_in_a_callback_comes_out(call, context):
    with pytest.raises(ZeroDivisionError):
        call(progress=lambda report: 1 / 0, context=context)
    assert tensor.ones(3, context=context).sum().item() == 3


def signal_during(call, number, context):
    """From another thread, so that it lands while the C code runs, and is handled as a callback begins."""
    started = threading.Event()

    def send():
        if started.wait(LIMIT):
            os.kill(os.getpid(), number)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        call(progress=lambda report: started.set(), context=context)
    finally:
        sender.join()


@pytest.fixture
def handler():
    """Sets a signal's handler for one test. A process in the background starts with SIGINT ignored."""
    before = {}
    yield lambda number, function: before.setdefault(number, signal.signal(number, function))
    for number, function in before.items():
        signal.signal(number, function)


@pytest.mark.parametrize("call", CALLS)
def test_ctrl_c_raises_with_the_best_so_far(call, context, handler):
    handler(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as caught:
        signal_during(call, signal.SIGINT, context)
    assert_cancelled(call, caught.value.result)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_needs_no_callback(device):
    source = """
        import os, signal, sys, threading, time
        from libgpu import ising
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def send():
            while signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=send, daemon=True).start()
        problem = ising.Problem.generate("maxcut", 200)
        try:
            ising.solve(problem, time_limit=40, device=sys.argv[1])
        except KeyboardInterrupt as interrupted:
            best = interrupted.result
            print(best.ending, problem.evaluate(best.values) == best.objective)
    """
    assert output_of(source, device) == "cancelled True\n"


def test_an_exception_from_any_signal_handler_comes_out(context, handler):
    def expire(number, frame):
        raise TimeoutError

    handler(signal.SIGUSR1, expire)
    with pytest.raises(TimeoutError):
        signal_during(solve, signal.SIGUSR1, context)


def test_a_signal_handler_that_returns_does_not_stop_the_call(context, handler):
    events = []
    handler(signal.SIGINT, lambda number, frame: events.append("signal"))

    def progress(report):
        events.append("report")
        if len(events) > 2:
            raise StopIteration
        signal.raise_signal(signal.SIGINT)

    solve(progress=progress, context=context)
    assert events == ["report", "signal", "report"]


def test_ctrl_c_is_never_lost_among_short_calls(context, handler):
    handler(signal.SIGALRM, signal.default_int_handler)
    ones, problem = tensor.ones(2, context=context), ising.Problem("qubo", [[1]])
    # Python itself drops a signal that lands in the finaliser of some earlier test's garbage.
    gc.collect()
    for delay in np.linspace(1e-5, 1e-3, 300):
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, delay)
            for _ in range(10**4):
                ising.solve(problem, context=context)
                sum([ones] * 20)
    assert signal.getsignal(signal.SIGALRM) is signal.default_int_handler
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(ones.tolist).result(LIMIT) == [1, 1]


def test_closing_during_a_call_is_safe(device):
    context, problem = libgpu.Context(device), ising.Problem.generate("maxcut", 200)
    reports = itertools.count()

    def progress(report):
        if next(reports) == 3:
            raise StopIteration
        problem.close()
        with ThreadPoolExecutor() as pool:
            pool.submit(context.close).result()

    result = ising.solve(problem, time_limit=LIMIT, progress=progress, context=context)
    assert context.closed and ising.Problem.generate("maxcut", 200).evaluate(result.values) == result.objective


def test_a_callback_may_use_another_context_but_not_its_own(context):
    def progress(report):
        assert solve(progress=stop, context=libgpu.Context(context.device)).ending == "cancelled"
        tensor.ones(1, context=context)

    with pytest.raises(libgpu.BusyError):
        solve(progress=progress, context=context)


def test_threads_take_turns_on_one_context(context):
    problem = ising.Problem.generate("maxcut", 60)

    def work(seed):
        total = tensor.zeros(100, context=context)
        for _ in range(50):
            total = total + seed
        return ising.solve(problem, steps=50, replicas=16, seed=seed, context=context).values.tolist(), total.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == list(map(work, range(12)))


def test_calls_on_two_contexts_run_side_by_side(device):
    both = threading.Barrier(2)

    def progress(report):
        both.wait(LIMIT)
        raise StopIteration

    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(solve, progress=progress, context=libgpu.Context(device, threads=1)) for _ in range(2)]
    assert [call.result().ending for call in calls] == ["cancelled"] * 2


def test_the_process_ends_cleanly_during_a_call_in_a_daemon_thread(device):
    source = """
        import sys, threading
        from libgpu import ising
        started = threading.Event()
        options = dict(time_limit=1000, progress=lambda report: started.set(), device=sys.argv[1])
        problem = ising.Problem.generate("maxcut", 200)
        threading.Thread(target=ising.solve, args=[problem], kwargs=options, daemon=True).start()
        print(started.wait(40))
    """
    assert output_of(source, device) == "True\n"


def test_a_forked_child_computes_without_hanging():
    source = """
        import os, signal, warnings
        from libgpu import Error, ising, tensor
        warnings.simplefilter("ignore", DeprecationWarning)
        def work():
            return ising.solve(ising.Problem.generate("maxcut", 500), steps=100, device="cpu").objective
        first, inherited = work(), tensor.ones(2, device="cpu")
        if os.fork() == 0:
            signal.alarm(20)
            print(work() == first, flush=True)
            try:
                inherited + 1
            except Error as error:
                print("fork" in str(error), flush=True)
            os._exit(0)
        os.wait()
    """
    assert output_of(source) == "True\nTrue\n"


def test_a_child_does_not_hang_on_the_threads_that_another_library_left():
    source = """
        import ctypes, os, signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        # As PyTorch does, before libgpu has been loaded.
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None), None, 4, 0)
        if os.fork() == 0:
            signal.alarm(20)
            import libgpu
            print(libgpu.tensor.ones(1 << 22, context=libgpu.Context("cpu", threads=4)).sum().item(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert output_of(source) == "4194304.0\n"


def test_finalisers_run_in_any_order(device):
    def make():
        context = libgpu.Context(device, threads=1)
        leaf = tensor.ones(4, requires_grad=True, context=context)
        optimizer = tensor.SGD([leaf], 0.25)
        with tensor.record(context=context) as recording:
            leaf.sum().backward()
            optimizer.step()
            optimizer.zero_grad()
        return [context, leaf, optimizer], recording, leaf.detach()[1:]

    for order in itertools.permutations(range(3)):
        handles, recording, view = make()
        for place in order:
            handles[place].close()
        recording.replay()
        recording.close()
        assert (view + 1).tolist() == [1.5] * 3
