"""CPU for each tick on a fake GPU, for the daemon and for a bare loop that makes the same calls."""
import collections
import contextlib
import pathlib
import statistics
import subprocess
import time

from support.fake_gpu import wait_for
from support.harness import BUILD, Daemon

SECONDS = 2  # which holds a whole number of the daemon's drains, and one look for new GPUs
ROUNDS = 7

# `driver_us` is spent by a fake's thread that stands for the kernel's, and is not in `us`.
Cost = collections.namedtuple("Cost", "us wake_ups driver_us sampling_us")


@contextlib.contextmanager
def running(program, *arguments, **options):
    """One of the programs in tests/bench, which run until they are killed."""
    with subprocess.Popen([BUILD / "tests/bench" / program, *map(str, arguments)],
                          **options) as process:
        try:
            yield process
            assert process.poll() is None, f"{program} failed"
        finally:
            process.terminate()


def spent(pid):
    us = wake_ups = driver_us = sampling_us = 0
    for thread in pathlib.Path(f"/proc/{pid}/task").iterdir():
        run_ns, _, runs = map(int, (thread / "schedstat").read_text().split())
        name = (thread / "comm").read_text().strip()
        if name == "gputap-sampler":
            sampling_us += run_ns / 1000
        if name == "kworker":
            driver_us += run_ns / 1000
        else:
            us, wake_ups = us + run_ns / 1000, wake_ups + runs
    return Cost(us, wake_ups, driver_us, sampling_us)


def costs_per_tick(gpus, processes, cell):
    def tallies():
        return [(spent(process.pid), gpu.cells[cell]) for gpu, process in zip(gpus, processes)]

    for gpu in gpus:
        wait_for(gpu, cell, 150)
    before = tallies()
    time.sleep(SECONDS)
    return [Cost(*((b - a) / (ticks - start_ticks) for a, b in zip(start, cost)))
            for (start, start_ticks), (cost, ticks) in zip(before, tallies())]


def run_round(gpus, cell, program, arguments, counters):
    ours, bare = gpus
    with Daemon(ours.root.parent, "--root", ours.root, env=ours.env) as daemon:
        daemon.run("start", "--period", "1ms", *(["--counters", counters] if counters else []))
        wait_for(ours, cell, 1)
        with running(program, *arguments(), cwd=bare.root, env=bare.env) as loop:
            return costs_per_tick(gpus, (daemon.process, loop), cell)


def word_rounds(rounds, goal=None, peer="bare loop"):
    ours, other = map(statistics.median, zip(*rounds))
    low, ratio, high = statistics.quantiles([a / b for a, b in rounds])
    return (f"gputapd {ours:.1f} us a tick, {peer} {other:.1f} us, ratio {ratio:.2f} (quartiles "
            f"{low:.2f} to {high:.2f}" + (f"; goal: at most {goal})" if goal else ")"))


def beside_bare_loop(gpus, cell, program, goal, arguments=tuple, counters=None):
    """
    Words the medians at 1 ms. The two run at once, each on its own of two like fakes, since the
    cost of a wake-up drifts from second to second. `cell` counts ticks, and `arguments()` is asked
    in each round.
    """
    rounds = [run_round(gpus, cell, program, arguments, counters) for _ in range(ROUNDS)]
    wake_ups = statistics.median(ours.wake_ups / bare.wake_ups for ours, bare in rounds)
    sampling = statistics.median(ours.sampling_us / bare.us for ours, bare in rounds)
    driver_us = statistics.median(ours.driver_us for ours, _ in rounds)
    return (word_rounds([(ours.us, bare.us) for ours, bare in rounds], goal)
            + f", in {wake_ups:.3f} of its wake-ups; without formulas and writing, {sampling:.2f}"
            + (f"; the driver's worker takes {driver_us:.1f} us more" if driver_us else ""))
