"""The property that every probe must have, whatever its GPU goes through.

A rate's mean is within 3 % of what the fake really did, or there is no mean and the trace says why.
The mean is over wall time, sleep included. All that it may leave out is a gap that has a reason,
and that a reset, a closed file or a starved recorder caused. Where there is no mean, the values
between the gaps must still be right.

A test file gives `check` an Adapter for its fake, once for each of SEEDS. `SEEDS=100-150 pytest`
tries others.
"""
import collections
import itertools
import math
import os
import random
import time

from support import harness
from support.fake_device import now_ns, refuse, refusing
from support.trace import Trace, eventually

TOLERANCE = 0.03
STEPS = 8
CHECKPOINT_NS = 5_000_000

# The gaps that a recorder leaves when the machine does not let it run.
STARVED = ("no samples were taken", "samples were dropped", "the driver does not answer")

_first, _, _last = os.environ.get("SEEDS", "1-2").partition("-")
SEEDS = range(int(_first), int(_last or _first) + 1)

Checkpoint = collections.namedtuple("Checkpoint", "before_ns done after_ns")


class Adapter:
    """Steers one fake GPU, which starts out awake and idle."""

    root = env = None
    periods_ms = (5, 10, 20, 50, 100)
    arguments = ()  # more for `record`
    closed = ()  # globs of paths that are refused throughout
    closable = ()  # and of those that may be, for a while

    # Optional methods. sleep(True) comes while the GPU is idle, and sleep(False) before any work.
    # reset() may come in the middle of work.
    sleep = reset = None
    autosuspend_ms = 0  # the least time for which the GPU is idle before it sleeps

    def set_load(self, percent):
        raise NotImplementedError

    def done(self):
        """For each counter to check, by name: its true value, integrated over seconds so far.

        A counter that was 50 % for two seconds has done 100. Take it from the fake's own tally
        where the fake keeps the time.
        """
        raise NotImplementedError


class _Run:
    """Puts a GPU through random steps, and notes what it did and when it was disturbed."""

    def __init__(self, gpu, chance):
        self.gpu, self.chance = gpu, chance
        self.checkpoints, self.disturbances, self.steps = [], [], []
        self.note()

    def note(self):
        self.checkpoints.append(Checkpoint(now_ns(), self.gpu.done(), now_ns()))

    def hold(self, shortest_ms, longest_ms):
        end_ns = now_ns() + self.chance.randint(shortest_ms, longest_ms) * 10**6
        while (left_ns := end_ns - now_ns()) > 0:
            time.sleep(min(left_ns, CHECKPOINT_NS) / 1e9)
            self.note()

    def burst(self):
        self.gpu.set_load(self.chance.randint(20, 80))
        self.hold(30, 250)

    def idle(self):
        self.gpu.set_load(0)
        self.hold(30, 200)

    def sleep(self):
        self.idle()
        self.hold(self.gpu.autosuspend_ms, self.gpu.autosuspend_ms)
        self.gpu.sleep(True)
        self.hold(100, 400)
        self.gpu.sleep(False)

    def reset(self):
        start_ns = now_ns()
        self.gpu.reset()
        self.disturbances.append((start_ns, now_ns()))

    def close(self):
        start_ns = now_ns()
        refuse(self.gpu.root, *self.gpu.closed, self.chance.choice(self.gpu.closable))
        self.hold(30, 200)
        refuse(self.gpu.root, *self.gpu.closed)
        self.disturbances.append((start_ns, now_ns()))

    def play(self):
        kinds = [self.idle] + [self.sleep] * 2 * bool(self.gpu.sleep)
        kinds += [self.reset] * bool(self.gpu.reset) + [self.close] * bool(self.gpu.closable)
        for _ in range(STEPS // 2):
            for step in (self.burst, self.chance.choice(kinds)):
                self.steps.append(step.__name__)
                step()
        self.burst()
        self.gpu.set_load(0)

    def done_by(self, name, time_ns):
        """The least and the most that can have been done by then.

        A sample's time is not quite that of its reading, so each bound is a checkpoint further out.
        """
        earlier = sum(point.after_ns <= time_ns for point in self.checkpoints) - 2
        later = sum(point.before_ns < time_ns for point in self.checkpoints) + 1
        return (self.checkpoints[max(earlier, 0)].done[name],
                self.checkpoints[min(later, len(self.checkpoints) - 1)].done[name])


def _gaps(samples):
    """The start and end of each stretch without values. A value covers the time before it."""
    for is_gap, pairs in itertools.groupby(zip(samples, samples[1:]),
                                           lambda pair: math.isnan(pair[1][1])):
        if is_gap:
            pairs = list(pairs)
            yield pairs[0][0][0], pairs[-1][1][0]


def _true_mean(run, trace, name, excuses_any_gap):
    """Its lower and upper bound, which differ only by what is unknown about the edges of gaps."""
    samples = trace.samples(name)
    excuses = run.disturbances + [(gap.time, gap.time) for gap in trace.events("gap")
                                  if gap.name in STARVED]
    least = most = run.checkpoints[-1].done[name] - run.checkpoints[0].done[name]
    wall_ns = samples[-1][0] - samples[0][0]
    for start_ns, end_ns in _gaps(samples):
        if excuses_any_gap or any(first <= end_ns and last >= start_ns for first, last in excuses):
            assert any(gap.time <= end_ns for gap in trace.events("gap")), f"{name}: no reason"
            before, after = run.done_by(name, start_ns), run.done_by(name, end_ns)
            least -= after[1] - before[0]
            most -= max(after[0] - before[1], 0)
            wall_ns -= end_ns - start_ns
    return least / wall_ns * 1e9, most / wall_ns * 1e9


def _mean_between_gaps(samples):
    spans = [(end - start, value) for (start, _), (end, value) in zip(samples, samples[1:])
             if not math.isnan(value)]
    return sum(ns * value for ns, value in spans) / sum(ns for ns, _ in spans) if spans else None


def _wait_for_readings(path, names):
    """Until each counter has been read from now on, so that no work falls outside the trace."""
    time_ns = now_ns()
    eventually(path, lambda trace: all(
        sum(moment > time_ns for moment, _ in trace.samples(name)) >= 2 for name in names))


def check(gpu, seed):
    """Returns the means by name, with None for a counter that has none."""
    chance = random.Random(f"{type(gpu).__name__} {seed}")
    period = f"{chance.choice(gpu.periods_ms)}ms"
    path, names = gpu.root / "means.pftrace", list(gpu.done())
    env = refusing(gpu.root, *gpu.closed, env=gpu.env)
    with harness.recording(gpu.root, path, "--period", period, "--counters", ",".join(names),
                           *gpu.arguments, env=env) as recorder:
        assert recorder.poll() is None, recorder.communicate()[1]
        _wait_for_readings(path, names)
        run = _Run(gpu, chance)
        run.play()
        _wait_for_readings(path, names)
    run.note()

    trace, report = Trace(path), harness.summary(path)
    means = {name: harness.counters(report)[name]["avg"] for name in names}
    reasons = sorted({gap["reason"] for gap in report["gaps"]})
    story = f"every {period}, through {', '.join(run.steps)}; gaps: {reasons}"
    for name, mean in means.items():
        samples, is_withheld = trace.samples(name), mean is None
        if is_withheld:
            assert reasons and any(_gaps(samples)), f"{name} has no mean and no reason, {story}"
            if (mean := _mean_between_gaps(samples)) is None:
                continue
        least, most = _true_mean(run, trace, name, excuses_any_gap=is_withheld)
        assert least * (1 - TOLERANCE) <= mean <= most * (1 + TOLERANCE), \
            f"{name} is {mean:.4g}, not {least:.4g} to {most:.4g}, {story}"
    return means
