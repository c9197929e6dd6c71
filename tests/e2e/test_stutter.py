"""Hitches, lows and Jank against sums done here, and what the findings make of them."""
import csv
import itertools
import math
import random
import statistics

import pytest

from support.harness import gputap, summary
from support.trace_builder import GAME, TraceBuilder

FRAME_MS = 1000 / 60


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.pftrace"


def random_intervals(seed):
    """Some minutes of scenes with noise and spikes, in whole nanoseconds."""
    rng, intervals = random.Random(seed), []
    for level_ms in rng.sample([2, 7, 16.7, 33, 45, 60], 6):
        intervals += [round(1e6 * level_ms * rng.lognormvariate(0, 0.15) *
                            (rng.uniform(1.5, 6) if rng.random() < 0.1 else 1))
                      for _ in range(rng.randrange(500, 900))]
    return intervals


def hitch_flags(intervals):
    medians = (statistics.median_high(intervals[max(i - 10, 0):i + 11])
               for i in range(len(intervals)))
    return [ns >= 2 * median and ns >= median + 8e6 for ns, median in zip(intervals, medians)]


def shuffled_trace(intervals, seed):
    """Frames come up to 40 places late."""
    rng, builder = random.Random(seed), TraceBuilder()
    builder.process(GAME, "=game, the")
    frames = list(enumerate(zip(itertools.accumulate(intervals), intervals), 1))
    for number, (end_ns, ns) in sorted(frames, key=lambda row: row[0] + rng.uniform(0, 40)):
        builder.frame(GAME, (end_ns - 10**5) / 1e9, 0.1, 1.5, ns / 1e6, frame=number)
    builder.mark(0, "start")
    return builder


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_equal_those_computed_from_all_frames(path, seed):
    intervals = random_intervals(seed)
    [found] = summary(shuffled_trace(intervals, seed).write(path))["frames"]
    assert found["hitches"] == sum(hitch_flags(intervals)) > 100

    longest = sorted(intervals, reverse=True)
    for key, part in ("low_1_fps", 100), ("low_01_fps", 1000):
        mean_ns = statistics.mean(longest[:math.ceil(len(longest) / part)])
        assert found[key] == pytest.approx(1e9 / mean_ns, rel=1e-3)
    starts = [0, *itertools.accumulate(intervals)]
    assert [(row["interval_ms"], row["time_ns"], row["frame"]) for row in found["worst"]] == [
        (ns / 1e6, starts[intervals.index(ns)], intervals.index(ns) + 1) for ns in longest[:10]]

    sudden = [ns for i, ns in enumerate(intervals)
              if i >= 3 and ns > 2 * statistics.mean(intervals[i - 3:i])]
    assert found["janks"] == sum(ns > 2e9 / 24 for ns in sudden)
    assert found["big_janks"] == sum(ns > 125e6 for ns in sudden) > 0
    late = [ns for start, ns in zip(starts, intervals) if start >= 60e9]
    assert found["slow_percent"] == pytest.approx(100 * sum(ns >= 50e6 for ns in late) / len(late))


def test_each_frame_has_a_row_in_order(path):
    intervals = random_intervals(5)
    builder = shuffled_trace(intervals, 5)
    builder.frames([500] * 2, builder.stream(GAME, 2, "display"))
    # Counters out of order make the reader start again, which must not repeat a row.
    builder.counter("GPU busy", [(2, 1), (1, 1), (3, 1)], "%")
    with builder.write(path).open() as file:
        printed = gputap("summary", "--frames", "-", stdin=file).stdout
    rows = list(csv.DictReader(printed.splitlines()))
    main = [row for row in rows if row["stream"] == "0"]
    assert [(int(row["frame"]), int(row["time_ns"]), float(row["interval_ms"]), row["hitch"] == "1")
            for row in main] == list(zip(itertools.count(1), itertools.accumulate(intervals),
                                         (ns / 1e6 for ns in intervals), hitch_flags(intervals)))
    assert {(row["process"], row["gpu_ms"], row["thread_cpu_ms"]) for row in main} == {
        ("'=game, the", "1.500000", "")}
    assert [(row["api"], row["frame"]) for row in rows if row["stream"] == "1"] == [
        ("display", "")] * 2
    assert "not JSON" in gputap("summary", "--frames", "--format=json", path, status=2).stderr


def steady(seconds, hitches, frame_ms=FRAME_MS):
    """`hitches` has their lengths in ms, by the second at which they come."""
    at = {round(second * 1000 / frame_ms): ms for second, ms in hitches.items()}
    return [at.get(i, frame_ms) for i in range(round(seconds * 1000 / frame_ms))]


NINE = range(1, 10)


@pytest.mark.parametrize("intervals, wanted", [
    (steady(10, dict.fromkeys(NINE, 70)), {"stutter": "9 hitches of about 70 ms among frames of "
                                                      "16.7 ms, regularly, one every 1.05 s."}),
    (steady(10, dict.fromkeys(NINE, 200)), {"stutter": "9 hitches of about 200 ms"}),
    (steady(20, {1: 60, 2: 90, 7: 75, 8.5: 66, 17: 80}), {"stutter": "at irregular times"}),
    (steady(10, {**dict.fromkeys(NINE, 120), 2.5: 34, 4.2: 35}),
     {"stutter": "9 hitches of about 120 ms among frames of 16.7 ms, regularly, one every 1.1 s, "
                 "and 2 much shorter"}),
    (steady(10, dict.fromkeys(NINE, 17), 7), {"stutter": "9 hitches of about 17 ms"}),
    ([0.1, 33] * 300, {"stutter": "jumping between 100 us and 33 ms"}),
    ([FRAME_MS, FRAME_MS, 2 * FRAME_MS] * 200, {"stutter": "uneven pacing"}),
    ([FRAME_MS] * 7 + ([FRAME_MS] * 7 + [40]) * 3000, {"stutter": "one every 157 ms"}),
    (steady(10, {5: 150}), {"stall": "took 150 ms, against a usual 16.7 ms"}),
    (steady(10, {**dict.fromkeys(NINE, 60), 4.5: 2000}), {"stutter": "9 hitches", "stall": "2 s"}),
    (steady(10, {5: 70}), {}),
    (steady(10, {0: 900, 0.02: 300, 0.05: 120, 0.2: 60, 0.3: 60, 0.4: 60}), {}),
    (steady(200, {20: 60, 57: 35, 58: 40, 110: 75, 170: 50, 195: 34}), {}),
    ([33.3] * 200 + [300] + [FRAME_MS] * 400 + [250] + [8] * 800, {}),
    ([2 * FRAME_MS, 3 * FRAME_MS] * 120, {}),
], ids=["regular", "freezes", "irregular", "with noise", "at 144 Hz", "by turns", "45 of 60 fps",
        "thousands", "one freeze", "a freeze amid stutter", "one hitch", "first frames",
        "a long healthy run", "new scenes", "a film"])
def test_intervals_alone_are_judged_as_a_user_would(path, intervals, wanted):
    builder = TraceBuilder()
    builder.frames(intervals, builder.stream(GAME, 1, "display"))
    findings = summary(builder.write(path))["findings"]
    assert [finding["kind"] for finding in findings] == list(wanted)
    for finding in findings:
        assert wanted[finding["kind"]] in finding["text"]


@pytest.mark.parametrize("cause, words", [
    ("compile", "compiling shaders"), ("work", "own CPU work"), ("sleep", "was asleep"),
    ("gpu", "work on the GPU"), ("spinning for the gpu", "work on the GPU"),
    ("clock", "clock that had fallen"), ("core", "waiting for a CPU core"),
    ("work on a shared core", "own CPU work")])
def test_what_filled_the_hitches_is_named(path, cause, words):
    builder, now = TraceBuilder(), 0
    builder.frequency(0, 800)
    waiting = [(0, 0)]
    for interval_ms in steady(10, dict.fromkeys(NINE, 70)):
        extra_ms = interval_ms - FRAME_MS
        if extra_ms and cause in ("clock", "sleep"):
            builder.frequency(now, 100)
            builder.frequency(now + 0.07, 800)
        if extra_ms and "core" in cause:
            waiting += [(now - 0.05, 27), (now + 0.15, 0)]
        now += interval_ms / 1e3
        thread_ms = 3 + extra_ms * (cause in ("compile", "work", "spinning for the gpu"))
        thread_ms += extra_ms / 3 * ("shared" in cause)
        builder.frame(GAME, now - 0.004, 4, 8 + extra_ms * ("gpu" in cause or cause == "clock"),
                      interval_ms, tid=7, thread_cpu_ns=round(thread_ms * 1e6),
                      compile_ns=round(extra_ms * 1e6) if cause == "compile" else None)
    builder.system_counter("Thread waiting", waiting, pid=GAME, tid=7)
    [finding] = summary(builder.write(path))["findings"]
    assert finding["kind"] == "stutter" and words in finding["text"]
