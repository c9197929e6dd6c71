"""Times `gputap summary`, beside Perfetto's trace processor when TRACE_PROCESSOR names one.

Each time is the least of a few runs, with the file in the page cache. The floor for a compressed
trace is the CPU time that ISA-L alone takes, which two cores can share only if it is in packets.
"""
import gzip
import os
import pathlib
import resource
import shutil
import subprocess
import tempfile
import time

from support import android_trace, big_traces
from support.big_traces import field
from support.fake_adreno import FakeKgsl
from support.fake_gpu import recording
from support.fake_mali import FakeKbase
from support.harness import BUILD
from support.peak_memory import peak_memory_mib
from support.trace import trace_pb2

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


def inflating_seconds(path):
    return least_seconds(["sh", "-c", '"$0" <"$1"', BUILD / "tests/bench/bare_inflate", path], 3)[1]


def measure(name, path, *arguments, floor=None, has_peer=True):
    command = [BUILD / "gputap", "summary", "--format", "json", path, *arguments]
    (seconds, cpu), mib = least_seconds(command, 5), peak_memory_mib(command)
    line = (f"{name:36}{path.stat().st_size / MB:6.0f} MB {seconds * 1e3:7.1f} ms "
            f"({cpu * 1e3:.1f} of CPU) {mib:5.1f} MiB")
    if floor:
        line += f"; floor {floor * 1e3:.0f} ms of CPU"
    if TRACE_PROCESSOR and has_peer and not arguments:
        theirs = [TRACE_PROCESSOR, "--run-metrics", "android_gpu", path]
        their_seconds, their_cpu = least_seconds(theirs, 2 if seconds < 0.4 else 1)
        line += (f"; {their_seconds / seconds:.1f} times as fast as the trace processor "
                 f"({their_cpu / cpu:.1f} by CPU), in {mib / peak_memory_mib(theirs):.3f} "
                 "of its memory")
    print(line, flush=True)


def record(gpu, size):
    with recording(gpu, "--period", "100us") as trace:
        while trace.stat().st_size < size:
            time.sleep(0.1)
    return trace


def packets_of(path):
    for packet in trace_pb2.Trace.FromString(path.read_bytes()).packet:
        yield field(1, packet.SerializeToString())


def main(folder):
    path = folder / "bench.pftrace"

    def make(packets, size):
        return big_traces.write(path, big_traces.chunks(packets, size))

    counters, system = big_traces.counter_packets, big_traces.system_packets
    measure("32 counters", make(counters(), 100 * MB))
    measure("32 counters, with --from", path, "--from", "1s")
    measure("32 counters, with --to", path, "--to", "10s")
    measure("32 counters", make(counters(), 1000 * MB))
    measure("70 counters", make(counters(70), 100 * MB))
    measure("300 counters", make(counters(300), 100 * MB))
    recorded = record(FakeKgsl(folder / "adreno", "740"), 100 * MB)
    measure("recorded on the fake Adreno 740", recorded)
    measure("recorded on the fake Mali-G715", record(FakeKbase(folder / "mali", "G715"), 100 * MB))
    measure("frames", make(big_traces.frame_packets(), 100 * MB))
    measure("Android's frames", make(android_trace.frame_packets(), 30 * MB))
    measure("render stages", make(android_trace.stage_packets(), 30 * MB))
    measure("system trace", make(system(), 2 * MB))
    measure("system trace", make(system(), 100 * MB))
    measure("system trace, nearly all GPU memory", make(system(memory_share=0.99), 100 * MB))

    def measure_deflated(name, chunks):
        big_traces.write(path, (gzip.compress(chunk, 1) for chunk in chunks))
        floor = inflating_seconds(path)
        measure(f"{name}, gzip", path, floor=floor)
        big_traces.write(path, map(big_traces.deflated_packet, chunks))
        measure(f"{name}, deflate packets", path, floor=floor)

    measure_deflated("the Adreno's", list(big_traces.chunks(packets_of(recorded), 99 * MB)))
    chunks = list(big_traces.chunks(counters(), 100 * MB))
    measure_deflated("100 MB of counters", chunks)
    if shutil.which("zstd"):
        frames = (subprocess.check_output(["zstd"], input=chunk) for chunk in chunks)
        big_traces.write(path, (field(1, field(133, frame)) for frame in frames))
        # The trace processor may be built without zstd.
        measure("100 MB of counters, zstd packets", path, has_peer=False)
    else:
        print("No zstd trace was timed: zstd is not installed.")
    if not TRACE_PROCESSOR:
        print("No ratio to Perfetto was measured: TRACE_PROCESSOR names no trace_processor_shell.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(pathlib.Path(folder))
