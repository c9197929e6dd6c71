"""IGT's own i915-perf-reader gives our values, for the very bytes that the fake gave gputap."""
import bisect
import itertools
import math
import re
import struct

import pytest

from support.fake_i915 import CHIPS, FakeI915
from support.harness import recording, wait_until
from support.system import need_programs, run
from support.trace import Trace

# From i915_drm.h, and IGT's perf_data.h.
SAMPLE, REPORT_LOST = 1, 2
VERSION, DEVICE_INFO, TOPOLOGY, CORRELATION = range(1 << 16, (1 << 16) + 4)
PERCENT = 37


def pack(kind, body):
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def unpack(stream):
    while stream:
        kind, _, size = struct.unpack_from("<IHH", stream)
        yield kind, stream[8:size]
        stream = stream[size:]


def timestamp_hz(chip):
    return 38_400_000 if chip.gen >= 125 else 19_200_000


def as_recording(chip, metric_set, stream):
    """The file that i915-perf-recorder would have made."""
    topology = struct.pack("<8H2B", 0, 1, 8, 16, 1, 1, 2, 2, 1, (1 << chip.subslices) - 1)
    return b"".join([
        pack(VERSION, struct.pack("<II", 1, 0)),
        pack(DEVICE_INFO, struct.pack("<Q7I256s40sI", timestamp_hz(chip), chip.pci_id, 7, 0, 0, 0,
                                      0, 0, metric_set.encode(), b"", 0)),
        pack(TOPOLOGY, (topology + b"\xff\xff" * chip.subslices).ljust(40, b"\0")),
        pack(CORRELATION, struct.pack("<QQ", 0, 0)), stream,
        pack(CORRELATION, struct.pack("<QQ", 10**11, 2**32 - 1))])


def read_steps(path):
    """The reader's counters for each pair of reports."""
    text = run("i915-perf-reader", "--counters", "all", "--reports", path).stdout
    return [{symbol: float(value) for symbol, value in re.findall(r"(\w+): (\S+)", lines)}
            for lines in re.findall(r" report\d+ = .*\n((?:   .*\n)+)", text)]


def record_varied_load(gpu, metric_set, path):
    copy = gpu.root / "oa_stream"
    with recording(gpu.root, path, "--counters", f"{metric_set}.*", "--period", "30ms",
                   env=gpu.env):
        for percent in 100, 15, 70, 0, 40:
            size = wait_until(lambda: copy.exists() and copy.stat().st_size)
            gpu.work.set(percent)
            gpu.cells["reports_to_lose"] = 4
            wait_until(lambda: copy.stat().st_size > size + 40 * 264)
    return copy.read_bytes()


@pytest.mark.parametrize("chip, metric_set", [
    *((chip, "RenderBasic") for chip in CHIPS),
    ("Skylake", "ComputeBasic"), ("Tiger Lake", "RenderPipeProfile"), ("DG2", "ComputeBasic")])
def test_the_reader_agrees(tmp_path, chip, metric_set):
    need_programs("i915-perf-reader")
    gpu = FakeI915(tmp_path / "root", CHIPS[chip])
    stream = record_varied_load(gpu, metric_set, tmp_path / "trace")
    (tmp_path / "igt").write_bytes(as_recording(gpu.chip, metric_set, stream))
    steps, trace = read_steps(tmp_path / "igt"), Trace(tmp_path / "trace")

    records = list(unpack(stream))
    reports = [struct.unpack("<64I", body) for kind, body in records if kind == SAMPLE]
    assert any(kind == REPORT_LOST for kind, _ in records) and len(steps) == len(reports) - 1
    for word in 1, 3, 36, 42:  # time, cycles, 32 bits of A32, and the top bytes of A8 to A11
        assert any(new[word] < old[word] for old, new in zip(reports, reports[1:])), "no wrap"

    # Our intervals end at reports. On DG2 and later the reader halves GpuTime, which the kernel's
    # own rate of timestamps does not bear out, so time is taken from those.
    step_ns = [(new[1] - old[1]) % 2**32 * 1e9 / timestamp_hz(gpu.chip)
               for old, new in zip(reports, reports[1:])]
    if gpu.chip.gen < 125:
        assert step_ns == pytest.approx([step["GpuTime"] for step in steps], abs=1)
    report_ns = [0, *itertools.accumulate(step_ns)]
    series = {name: trace.samples(name) for _, name in trace.specs}
    times = sorted({time for samples in series.values() for time, _ in samples})
    assert len(series) >= 15 and len(times) >= 2
    assert not any(math.isnan(value) for samples in series.values() for _, value in samples[1:])

    first = 0
    for start_ns, end_ns in zip(times, times[1:]):
        last = bisect.bisect(report_ns, report_ns[first] + end_ns - start_ns - 400_000)
        span, seconds = steps[first:last], (report_ns[last] - report_ns[first]) / 1e9
        cycles = sum(step["GpuCoreClocks"] for step in span)
        for name, samples in series.items():
            symbol = name.partition(".")[2]
            if PERCENT in trace.specs[0, name].numerator_units:
                theirs = sum(step[symbol] * step["GpuCoreClocks"] for step in span) / cycles
            else:
                theirs = sum(step[symbol] for step in span) / seconds
            ours = next(value for time, value in samples if time >= end_ns)
            assert ours == pytest.approx(theirs, rel=0.0011, abs=0.001), name
        first = last
