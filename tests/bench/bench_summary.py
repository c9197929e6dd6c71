"""Times `gputap summary`, beside Perfetto's trace processor when TRACE_PROCESSOR names one.

Each time is the least of a few runs, with the file in the page cache. The floor for a compressed
trace is the time that zlib alone takes.
"""
import gzip
import os
import pathlib
import resource
import shutil
import subprocess
import tempfile
import time
import zlib

from support import android_trace, big_traces
from support.big_traces import field
from support.fake_adreno import FakeKgsl
from support.fake_gpu import recording
from support.fake_mali import FakeKbase
from support.harness import BUILD
from support.peak_memory import peak_memory_mib

MB = 10**6
TRACE_PROCESSOR = os.environ.get("TRACE_PROCESSOR")


def least_seconds(command, runs):
    """Elapsed time, and CPU time."""
    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    def once():
        before = clocks()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return [after - start for start, after in zip(before, clocks())]
    return [min(times) for times in zip(*(once() for _ in range(runs)))]


def inflating_seconds(pieces):
    start = time.process_time()
    for piece in pieces:
        zlib.decompress(piece, zlib.MAX_WBITS + 32, MB)
    return time.process_time() - start


def measure(name, path, *arguments, floor=None, has_peer=True):
    command = [BUILD / "gputap", "summary", "--format", "json", path, *arguments]
    (seconds, cpu), mib = least_seconds(command, 5), peak_memory_mib(command)
    line = (f"{name:36}{path.stat().st_size / MB:6.0f} MB {seconds * 1e3:7.1f} ms "
            f"({cpu * 1e3:.1f} of CPU) {mib:5.1f} MiB")
    if floor:
        line += f"; floor {floor * 1e3:.0f} ms"
    if TRACE_PROCESSOR and has_peer and not arguments:
        theirs = [TRACE_PROCESSOR, "--run-metrics", "android_gpu", path]
        their_seconds, their_cpu = least_seconds(theirs, 3)
        line += (f"; {their_seconds / seconds:.1f} times as fast as the trace processor "
                 f"({their_cpu / cpu:.1f} by CPU), in {mib / peak_memory_mib(theirs):.3f} "
                 "of its memory")
    print(line, flush=True)


def record(gpu, size):
    with recording(gpu, "--period", "100us") as trace:
        while trace.stat().st_size < size:
            time.sleep(0.1)
    return trace


def main(folder):
    path = folder / "bench.pftrace"

    def make(packets, size):
        return big_traces.write(path, big_traces.chunks(packets, size))

    def in_packets(number, pieces):
        return big_traces.write(path, (field(1, field(number, piece)) for piece in pieces))

    counters, system = big_traces.counter_packets, big_traces.system_packets
    measure("32 counters", make(counters(), 100 * MB))
    measure("32 counters, with --from", path, "--from", "1s")
    measure("32 counters, with --to", path, "--to", "10s")
    measure("32 counters", make(counters(), 1000 * MB))
    measure("70 counters", make(counters(70), 100 * MB))
    measure("300 counters", make(counters(300), 100 * MB))
    measure("recorded on the fake Adreno 740", record(FakeKgsl(folder / "adreno", "740"), 100 * MB))
    measure("recorded on the fake Mali-G715", record(FakeKbase(folder / "mali", "G715"), 100 * MB))
    measure("frames", make(big_traces.frame_packets(), 100 * MB))
    measure("Android's frames", make(android_trace.frame_packets(), 50 * MB))
    measure("render stages", make(android_trace.stage_packets(), 50 * MB))
    measure("system trace", make(system(), 2 * MB))
    measure("system trace", make(system(), 100 * MB))
    measure("system trace, nearly all GPU memory", make(system(memory_share=0.99), 100 * MB))

    chunks = list(big_traces.chunks(counters(), 100 * MB))
    streams = [zlib.compress(chunk, 1) for chunk in chunks]
    members = [gzip.compress(chunk, 1) for chunk in chunks]
    measure("100 MB of counters, deflate packets", in_packets(50, streams),
            floor=inflating_seconds(streams))
    measure("100 MB of counters, gzip", big_traces.write(path, members),
            floor=inflating_seconds(members))
    if shutil.which("zstd"):
        frames = (subprocess.check_output(["zstd"], input=chunk) for chunk in chunks)
        # The trace processor may be built without zstd.
        measure("100 MB of counters, zstd packets", in_packets(133, frames), has_peer=False)
    else:
        print("No zstd trace was timed: zstd is not installed.")
    if not TRACE_PROCESSOR:
        print("No ratio to Perfetto was measured: TRACE_PROCESSOR names no trace_processor_shell.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(pathlib.Path(folder))
