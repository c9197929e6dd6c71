"""CPU for each tick on a fake GPU, for the daemon and for a bare loop that makes the same calls."""
import statistics
import subprocess
import time

from support.board import cpu_ns
from support.fake_gpu import wait_for
from support.harness import BUILD, Daemon

SECONDS = 2  # which holds a whole number of the daemon's drains, and one look for new GPUs
ROUNDS = 9


def microseconds_per_tick(gpus, processes, cell):
    def tallies():
        return [(cpu_ns(process.pid), gpu.cells[cell]) for gpu, process in zip(gpus, processes)]

    for gpu in gpus:
        wait_for(gpu, cell, 150)
    before = tallies()
    time.sleep(SECONDS)
    return [(ns - start_ns) / (ticks - start_ticks) / 1000
            for (start_ns, start_ticks), (ns, ticks) in zip(before, tallies())]


def run_round(gpus, cell, program, arguments):
    ours, bare = gpus
    with Daemon(ours.root.parent, "--root", ours.root, env=ours.env) as daemon:
        daemon.run("start", "--period", "1ms")
        wait_for(ours, cell, 1)
        with subprocess.Popen([BUILD / "tests/bench" / program, *arguments()], cwd=bare.root,
                              env=bare.env) as loop:
            try:
                return microseconds_per_tick(gpus, (daemon.process, loop), cell)
            finally:
                loop.terminate()


def word_rounds(rounds, goal):
    ours, bare = map(statistics.median, zip(*rounds))
    low, ratio, high = statistics.quantiles([a / b for a, b in rounds])
    return (f"gputapd {ours:.1f} us a tick, bare loop {bare:.1f} us, ratio {ratio:.2f} "
            f"(quartiles {low:.2f} to {high:.2f}; goal: at most {goal})")


def beside_bare_loop(gpus, cell, program, arguments=tuple):
    """
    Words the medians at 1 ms. The two run at once, each on its own of two like fakes, since the
    cost of a wake-up drifts from second to second. `cell` counts ticks, and `arguments()` is asked
    in each round.
    """
    return word_rounds([run_round(gpus, cell, program, arguments) for _ in range(ROUNDS)], goal=1.5)
