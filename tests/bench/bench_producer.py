"""CPU per tick through traced, for gputapd and traced together, beside gputapd's own file."""
import pathlib
import statistics
import tempfile
import time

from support.board import Board, cpu_ns
from support.fake_adreno import FakeKgsl
from support.fake_mali import FakeKbase
from support.system import TOOLS
from support.traced import config, losses, serving, wait_for_recordings

ROUNDS = 3
SECONDS = 3
TO_FILE = "write_into_file: true file_write_period_ms: 1000"
CASES = [
    ("One frequency file at 10 ms", lambda root: Board(root.parent), 10_000, "GPU frequency"),
    ("Fake Adreno's defaults at 10 ms", FakeKgsl, 10_000, "default"),
    ("Fake Adreno's defaults at 1 ms", FakeKgsl, 1000, "default"),
    ("Fake Mali's counters, all, at 1 ms", FakeKbase, 1000, "*"),
]


def microseconds_per_tick(processes, period_us):
    def used_ns():
        return [cpu_ns(process.pid) for process in processes]
    time.sleep(0.5)
    before, start = used_ns(), time.monotonic()
    time.sleep(SECONDS)
    ticks = (time.monotonic() - start) * 1e6 / period_us
    return [(after - earlier) / 1000 / ticks for earlier, after in zip(before, used_ns())]


def measure(traced, daemon, period_us, counters):
    """Both ways write a file as they go."""
    with traced.recording(config(period_us * 1000, names=[counters], more=TO_FILE,
                                 buffer_kb=4096)) as path:
        wait_for_recordings(daemon)
        through = microseconds_per_tick([daemon.process, traced.process], period_us)
    assert not losses(path)
    daemon.run("start", "--period", f"{period_us}us", "--counters", counters)
    direct = microseconds_per_tick([daemon.process], period_us)
    daemon.run("stop")
    return *through, sum(through), *direct


def compare(work, make_gpu, period_us, counters):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        with serving(folder, make_gpu(folder / "root")) as (traced, daemon):
            rounds = [measure(traced, daemon, period_us, counters) for _ in range(ROUNDS)]
    ours, theirs, both, direct = map(statistics.median, zip(*rounds))
    print(f"{work}: {both:.1f} us a tick through traced (gputapd {ours:.1f}, traced {theirs:.1f}), "
          f"own file {direct:.1f} us, ratio {both / direct:.2f}")


if (TOOLS / "perfetto").exists():
    for case in CASES:
        compare(*case)
else:
    print("The path through traced is not measured; .ci/tools/perfetto installs it")
