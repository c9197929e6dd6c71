"""The gpu_frequency and gpu_mem_total events, from a fake tracefs."""
import contextlib
import fcntl
import os
import re
import struct
import termios
import time
import types

import pytest

from support.fake_adreno import FakeKgsl
from support.fake_gpu import listed, recording, wait_for
from support.harness import capture, environment, wait_until, write_files
from support.trace import Trace

TRACING = "sys/kernel/tracing"
FILES = ["trace_clock", "buffer_size_kb", "free_buffer", *(f"options/{name}" for name in (
    "disable_on_free", "context-info", "latency-format", "raw", "hex", "bin"))]


class Tracefs:
    def __init__(self, root, events):
        self.root = root
        self.instances = root / TRACING / "instances"
        self.instances.mkdir(parents=True)
        (root / "removed").mkdir()
        switches = {f"events/{event}/enable": b"0" for event in events}
        write_files(root / TRACING, switches)
        write_files(root / "next-instance", switches | dict.fromkeys(FILES, b""))
        os.mkfifo(root / "next-instance/trace_pipe")
        self.pipe = open(root / "next-instance/trace_pipe", "r+b", buffering=0)

    def send(self, text):
        """Returns once the recorder has read it."""
        self.pipe.write(text.encode())
        wait_until(lambda: fcntl.ioctl(self.pipe, termios.FIONREAD, b"1234") == struct.pack("i", 0))

    def removed(self):
        return sorted((self.root / "removed").iterdir())


def now_us():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1000


def line(time_us, event, fields, thread="RenderThread"):
    return (f"{thread:>16}-1240    [003] d..2. {time_us // 10**6:5}.{time_us % 10**6:06}: "
            f"{event}: {fields}\n")


def clock_line(time_us, khz, **options):
    return line(time_us, "gpu_frequency", f"gpu_freq={khz}Khz gpu_id=0", **options)


def memory_line(time_us, pid, size, gpu_id=0):
    return line(time_us, "gpu_mem_total", f"gpu_id={gpu_id} pid={pid} size={size}")


@pytest.fixture
def gpu(tmp_path):
    return FakeKgsl(tmp_path, fakes=["tracefs"])


@pytest.fixture
def tracefs(gpu):
    tracefs = Tracefs(gpu.root, ["kgsl/gpu_frequency", "gpu_mem/gpu_mem_total"])
    with tracefs.pipe:
        yield tracefs


@contextlib.contextmanager
def tracing(gpu, tracefs, *arguments):
    with recording(gpu, *arguments) as path:
        tracefs.send("\n")
        yield path
        tracefs.send("\n")


def changes(samples):
    return [sample for before, sample in zip([(0, None), *samples], samples)
            if sample[1] != before[1]]


def test_changes_shorter_than_the_period_keep_their_own_times(gpu, tracefs):
    gpu.add_process(1234, "com.example.game", 1 << 20)
    with tracing(gpu, tracefs) as path:
        wait_for(gpu, "busy_reads", 3)
        start = now_us()
        tracefs.send(clock_line(start, 800_000) + memory_line(start + 5, 1234, 9 << 20)
                     + memory_line(start + 6, 0, 500 << 20) + memory_line(start + 7, 0, 1, gpu_id=1)
                     + clock_line(start + 40, 0) + memory_line(start + 50, 1234, 2 << 20))
        wait_for(gpu, "busy_reads", 60)
    trace = Trace(path)

    def since_start(samples):
        return [(when // 1000 - start, value) for when, value in changes(sorted(samples))
                if when // 1000 >= start]

    # Polling gives the value to start from, and does not contradict the events afterwards.
    assert min(trace.frequencies_khz())[1] == 600_000
    assert since_start(trace.frequencies_khz()) == [(0, 800_000), (40, 0)]
    assert since_start(trace.memory(1234)) == [(5, 9 << 20), (50, 2 << 20)]
    assert since_start(trace.memory(0)) == [(6, 500 << 20)]


@pytest.mark.parametrize("period", ["10ms", "250ms"])
def test_a_change_just_before_the_end_is_kept(gpu, tracefs, period):
    with recording(gpu, "--period", period) as path:
        tracefs.send("\n")
        tracefs.pipe.write(clock_line(now_us(), 800_000).encode())
    assert max(Trace(path).frequencies_khz())[1] == 800_000


def test_the_instance_is_private_and_is_removed(gpu, tracefs):
    with tracing(gpu, tracefs, "--counters", "GPU frequency"):
        assert len(list(tracefs.instances.iterdir())) == 1
    assert list(tracefs.instances.iterdir()) == []
    instance, = tracefs.removed()
    assert (instance / "trace_clock").read_text() == "boot"
    assert (instance / "options/disable_on_free").read_text() == "1"
    assert (instance / "events/kgsl/gpu_frequency/enable").read_text() == "1"
    assert (instance / "events/gpu_mem/gpu_mem_total/enable").read_text() == "0"
    assert (gpu.root / TRACING / "events/kgsl/gpu_frequency/enable").read_text() == "0"


def test_only_abandoned_instances_of_ours_are_cleared_away(gpu, tracefs):
    write_files(tracefs.instances, {"gputap-1-0/x": "", "gputap-2-0/in-use": "", "perfetto/x": ""})
    with tracing(gpu, tracefs):
        pass
    assert sorted(path.name for path in tracefs.instances.iterdir()) == ["gputap-2-0", "perfetto"]


def test_nothing_is_made_unless_it_is_recorded(gpu, tracefs):
    listed(gpu)
    with recording(gpu, "--counters", "GPU busy"):
        wait_for(gpu, "busy_reads", 3)
    assert (gpu.root / "next-instance").exists()


def test_split_and_strange_lines(gpu, tracefs):
    with tracing(gpu, tracefs) as path:
        whole = clock_line(now_us(), 111_000, thread="a=7 b=0\n1.0: x:")
        tracefs.send(whole[:70])
        tracefs.send(whole[70:] + "x" * 20_000 + "\n" + line(now_us(), "gpu_frequency", "a=-1 b=0")
                     + "1.5: gpu_frequency: a=2000 b=0\n" + clock_line(now_us(), 222_000))
    assert [khz for _, khz in changes(sorted(Trace(path).frequencies_khz()))
            if khz != 600_000] == [111_000, 222_000]


def test_lost_events_are_a_gap_and_polling_takes_over(gpu, tracefs):
    with tracing(gpu, tracefs) as path:
        tracefs.send(clock_line(now_us(), 300_000))
        tracefs.send("CPU:3 [LOST 412 EVENTS]\n")
        wait_for(gpu, "busy_reads", 60)
    trace = Trace(path)
    assert any("overflowed" in event.name for event in trace.events("gap"))
    assert max(trace.frequencies_khz())[1] == 600_000


def render(format_file, *values):
    """An event's name and text, as the kernel prints it from a format file."""
    text = format_file.read_text()
    pattern = re.search(r'print fmt: "(.*?)"', text)[1]
    return re.match(r"name: (\w+)", text)[1], re.sub(r"%l*u", "%d", pattern) % values


@pytest.mark.parametrize("is_pixel, khz", [(False, 572_000), (True, 848_000)])
def test_captured_event_formats_on_mali(tmp_path, is_pixel, khz):
    clock = capture("mobile/tracefs-gpu_frequency-format.txt")
    memory = capture("mobile/tracefs-gpu_mem_total-format.txt")
    device = "sys/class/misc/mali0/device"
    write_files(tmp_path, {f"{device}/{'uid_time_in_state' if is_pixel else 'gpuinfo'}": ""})
    mali = types.SimpleNamespace(root=tmp_path, env=environment(["tracefs"], FAKE_ROOT=tmp_path))
    tracefs = Tracefs(tmp_path, ["power/gpu_frequency", "gpu_mem/gpu_mem_total"])
    with tracefs.pipe, tracing(mali, tracefs) as path:
        # kbase's gpu_id is the index of one of the GPU's clocks.
        tracefs.send(line(now_us(), *render(clock, 572_000, 0))
                     + line(now_us(), *render(clock, 848_000, 1))
                     + line(now_us(), *render(memory, 0, 0, 5 << 30)))
    trace = Trace(path)
    assert {value for _, value in trace.frequencies_khz()} == {khz}
    assert {size for _, size in trace.memory(0)} == {5 << 30}


def test_captured_totals_where_processes_add_up_to_more_than_the_device(gpu, tracefs):
    text = capture("mobile/android-dumpsys-gpumem.txt").read_text()
    totals = {int(pid): int(size) for pid, size in re.findall(r"Proc (\d+) total: (\d+)", text)}
    totals[0] = int(re.search(r"Global total: (\d+)", text)[1])
    with tracing(gpu, tracefs) as path:
        tracefs.send("".join(memory_line(now_us(), *total) for total in totals.items()))
    trace = Trace(path)
    assert {pid: max(trace.memory(pid))[1] for pid in totals} == totals
    assert sum(totals.values()) > 2 * totals[0]
