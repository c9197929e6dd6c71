"""Traces long enough to be read on two threads, against figures worked out here."""
import gzip
import itertools
import math
import random

import pytest

from support.harness import counters, environment, gputap, summary
from support import big_traces
from support.trace_builder import GAME, TraceBuilder

TICKS = 15000
VALUES = {
    1: lambda rng: rng.uniform(0, 100),
    2: lambda rng: rng.choice([0, rng.randrange(1 << rng.randrange(1, 63))]),
    127: lambda rng: rng.gauss(0, 40),
    128: lambda rng: math.nan if rng.random() < 0.1 else rng.lognormvariate(10, 3),
    4095: lambda rng: rng.choice([220, 475, 903]),
    4096: lambda rng: rng.uniform(1e-9, 1e-6),
    2**32 - 1: lambda rng: rng.randrange(1000),
}


def describe(builder, ids):
    builder.packet(gpu_counter_event={"counter_descriptor": {
        "specs": [{"counter_id": id, "name": f"Named {id}"} for id in ids]}})


def add_tick(builder, time_ns, values):
    builder.packet(timestamp=builder.origin_ns + time_ns, gpu_counter_event={"counters": [
        {"counter_id": id, "int_value" if isinstance(value, int) else "double_value": value}
        for id, value in values.items()]})


@pytest.fixture(scope="module")
def ticks():
    """Uneven times, a long pause now and then, and counters that skip some ticks."""
    rng = random.Random(7)
    steps = (rng.randrange(1, 10**9 if rng.random() < 0.002 else 2 * 10**6) for _ in range(TICKS))
    return [(time_ns, {id: draw(rng) for id, draw in VALUES.items()
                       if time_ns == 0 or rng.random() < 0.9})
            for time_ns in itertools.accumulate(steps, initial=0)]


def assert_figures(got, ticks, id, begin_ns=0, end_ns=math.inf):
    samples = [(time_ns, values[id]) for time_ns, values in ticks if id in values]
    spans = sorted((value, weight) for (before, _), (after, value) in itertools.pairwise(samples)
                   if (weight := min(after, end_ns) - max(before, begin_ns)) > 0
                   and not math.isnan(value))
    total = sum(weight for _, weight in spans)
    assert got["samples"] == sum(begin_ns <= time_ns <= end_ns and not math.isnan(value)
                                 for time_ns, value in samples)
    assert [got["min"], got["max"], got["avg"]] == pytest.approx(
        [spans[0][0], spans[-1][0], math.fsum(v * weight for v, weight in spans) / total],
        rel=1e-9, abs=0)
    for percent in 50, 95, 99:
        below = itertools.accumulate(weight for _, weight in spans)
        exact = next(v for (v, _), weight in zip(spans, below) if 100 * weight >= percent * total)
        assert got[f"p{percent}"] == pytest.approx(exact, rel=0.005, abs=0)


@pytest.mark.parametrize("described_at", [[0], [12000], [0, 5000, 5001, 12000], []],
                         ids=["at the start", "late", "again and again", "never"])
def test_figures_are_exact_wherever_the_descriptor_stands(tmp_path, ticks, described_at):
    builder = TraceBuilder()
    for index, tick in enumerate(ticks):
        if index in described_at:
            describe(builder, sorted(VALUES, reverse=index % 2))
        add_tick(builder, *tick)
    found = counters(summary(builder.write(tmp_path / "long.pftrace")))
    assert len(found) == len(VALUES)
    for id in VALUES:
        assert_figures(found[f"Named {id}" if described_at else f"counter {id}"], ticks, id)


@pytest.mark.parametrize("swapped", [None, 12000], ids=["in order", "two late ticks swapped"])
def test_a_window_of_a_long_trace(tmp_path, ticks, swapped):
    written = list(ticks)
    if swapped:
        written[swapped:swapped + 2] = ticks[swapped + 1], ticks[swapped]
    builder = TraceBuilder()
    describe(builder, VALUES)
    for tick in written:
        add_tick(builder, *tick)
    found = counters(summary(builder.write(tmp_path / "long.pftrace"),
                             "--from", "1.2345s", "--to", "15.4321s"))
    for id in VALUES:
        assert_figures(found[f"Named {id}"], ticks, id, 1_234_500_000, 15_432_100_000)


def test_one_huge_packet_among_the_rest(tmp_path, ticks):
    builder = TraceBuilder()
    describe(builder, VALUES)
    for index, tick in enumerate(ticks):
        add_tick(builder, *tick)
        for _ in range(40000 if index == 12000 else 0):
            builder.trace.packet[-1].gpu_counter_event.counters.add(counter_id=9, int_value=1)
    found = counters(summary(builder.write(tmp_path / "long.pftrace")))
    assert found["counter 9"]["samples"] == 40000
    for id in VALUES:
        assert_figures(found[f"Named {id}"], ticks, id)


def test_an_id_means_what_it_was_last_described_as(tmp_path, ticks):
    builder = TraceBuilder()
    for index, (time_ns, _) in enumerate(ticks[:TICKS]):
        name = "AABA"[index * 4 // TICKS]
        if index % 250 == 0:
            builder.packet(gpu_counter_event={"counter_descriptor": {
                "specs": [{"counter_id": 1, "name": name}]}})
        add_tick(builder, time_ns, {1: ord(name), **dict.fromkeys(range(2, 9), 0)})
    found = counters(summary(builder.write(tmp_path / "long.pftrace")))
    assert [(found[name]["samples"], found[name]["avg"]) for name in "AB"] == [
        (TICKS * 3 / 4, ord("A")), (TICKS / 4, ord("B"))]


def test_frames_and_counters_of_two_recordings_share_the_second_thread(tmp_path, ticks):
    parts = []
    for origin_s in 1000, 2000:
        builder = TraceBuilder(origin_ns=origin_s * 10**9)
        builder.start_recording()
        builder.process(GAME, "game")
        describe(builder, VALUES)
        for index, (time_ns, values) in enumerate(ticks[:6000]):
            add_tick(builder, time_ns, values)
            builder.frame(GAME, time_ns / 1e9, cpu_ms=1, gpu_ms=index % 3,
                          pass_name=f"pass {index // 100}" if index % 2 else None)
            builder.process_counter(GAME, "GPU busy", [(time_ns / 1e9, 40)])
        builder.finish_recording(time_ns / 1e9)
        parts.append(builder.bytes())
    report = summary(big_traces.write(tmp_path / "long.pftrace",
                                      [parts[0], big_traces.deflated_packet(parts[1])]))
    assert [(row["count"], row["gpu_ms"]["avg"]) for row in report["frames"]] == [(6000, 1)]
    assert [row["count"] for row in report["passes"]] == [100] * 60
    assert [row["avg"] for row in report["process_counters"]] == [40]
    for id in VALUES:
        twice = counters(report)[f"Named {id}"]
        assert_figures({**twice, "samples": twice["samples"] / 2}, ticks[:6000], id)


def gzip_with_long_header(content):
    member = gzip.compress(content, 1)
    return member[:3] + b"\x0c" + member[4:10] + b"\xff" * 65537 + b"name\0" + member[10:]


@pytest.mark.parametrize("wrap", [
    lambda pieces: gzip.compress(b"".join(pieces), 1),
    lambda pieces: b"".join(map(gzip_with_long_header, pieces)),
    lambda pieces: b"".join(map(big_traces.deflated_packet, pieces)),
    lambda pieces: big_traces.deflated_packet(b"".join(pieces)),
    lambda pieces: b"".join(piece if i % 5 == 4 else big_traces.deflated_packet(piece)
                            for i, piece in enumerate(pieces)),
], ids=["gzip", "gzip members", "deflate packets", "one large packet", "between plain packets"])
def test_what_is_expanded_on_other_threads_keeps_its_order(tmp_path, wrap):
    """With no folder for a temporary file, so many values out of order could not be sorted."""
    pieces = list(big_traces.chunks(big_traces.counter_packets(8), 4 * 10**6))
    plain, packed = (
        gputap("summary", "--format", "json", big_traces.write(tmp_path / "long", [content]),
               env=environment(TMPDIR="/nonexistent"))
        for content in (b"".join(pieces), wrap(pieces)))
    assert (packed.stdout, packed.stderr) == (plain.stdout, "")


def test_work_on_a_queue_is_counted_on_the_second_thread(tmp_path):
    builder = TraceBuilder()
    builder.process(GAME, "game")
    stream = builder.stream(GAME, 1, "vulkan")
    for i in range(4000):
        builder.stage(stream, i / 100, 5)
        builder.stage(stream, i / 100, 1 + i % 2, name="shadows", kind="pass", vertices=i)
    report = summary(builder.write(tmp_path / "long"))
    (submissions,), (shadows,) = report["submissions"], report["passes"]
    assert (submissions["count"], shadows["count"]) == (4000, 4000)
    assert submissions["gpu_ms_per_second"] == pytest.approx(4000 * 5 / 39.995)
    assert (shadows["gpu_ms"]["avg"], shadows["vertices"]) == (1.5, 1999.5)
