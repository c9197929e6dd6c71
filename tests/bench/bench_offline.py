"""Times the other offline jobs: beside `gputap summary`, and at ten times their usual size.

Each time is the least elapsed time of a few runs, with the file in the page cache.
"""
import pathlib
import tempfile

from bench_summary import MB, least_seconds
from support import big_traces
from support.harness import BUILD
from support.peak_memory import peak_memory_mib
from support.trace_builder import GAME, TraceBuilder

GPUTAP = BUILD / "gputap"


def measure(name, trace):
    runs = 5 if trace.stat().st_size > 10 * MB else 25
    page = trace.with_suffix(".html")
    report = [GPUTAP, "report", trace, "--force", "-o", page]
    base = least_seconds([GPUTAP, "summary", trace], runs)[0]
    reporting = least_seconds(report, runs)[0]
    comparing = least_seconds([GPUTAP, "compare", trace, trace], runs)[0] / 2
    print(f"{name:14}{trace.stat().st_size / MB:5.0f} MB: summary {base * 1e3:6.1f} ms; "
          f"compare {comparing / base:.2f} times that; report {reporting / base:.2f} times that, "
          f"in {peak_memory_mib(report):.0f} MiB, for {page.stat().st_size / MB:.2f} MB",
          flush=True)


def measure_growth(name, command_of):
    """`command_of` makes the input for a scale of 1 or 10."""
    usual, large = (least_seconds(command_of(scale), 3)[0] for scale in (1, 10))
    print(f"{name:52}{usual * 1e3:7.1f} ms, then {large * 1e3:7.1f}: {large / usual:.1f} times",
          flush=True)


def make(path, packets, size):
    return big_traces.write(path, big_traces.chunks(packets, size))


def with_marks(path, size, count):
    builder = TraceBuilder(big_traces.ORIGIN_NS)
    packets = big_traces.counter_packets()
    content = [next(packets)]
    while size > 0:
        content.append(next(packets))
        size -= len(content[-1])
    seconds = len(content) / 1000
    for index in range(count):
        builder.mark(seconds * index / count, f"scene {index}")
    return big_traces.write(path, [*content, builder.bytes()])


def incidents(path, count):
    """Of 20 s, each overlapping the next by half, as `cat` joins them."""
    def incident(start):
        builder = TraceBuilder()
        builder.process(GAME, "game")
        builder.start_recording(start)
        builder.counter("GPU busy", [(start + i / 10, i % 100) for i in range(200)], "%")
        for i in range(600):
            builder.frame(GAME, start + i / 30, 3, 6, 33.3)
        builder.finish_recording(start + 20)
        return builder.bytes()
    return big_traces.write(path, map(incident, range(0, 10 * count, 10)))


def sides(folder, runs, counters):
    folder.mkdir(exist_ok=True)
    for old in folder.iterdir():
        old.unlink()
    trace = make(folder / "0.pftrace", big_traces.counter_packets(counters), MB)
    for index in range(1, runs):
        (folder / f"{index}.pftrace").hardlink_to(trace)
    return [folder, folder]


def measure_outputs(folder):
    page = ["-o", folder / "page.html", "--force"]
    for name, options in ("markdown", ["--format", "markdown", "--all"]), ("page", page), (
            "junit", ["--format", "junit", "--fail-if", "counter_0.avg > +3%"]):
        measure_growth(f"compare's {name}, 5 and 50 runs a side", lambda scale: [
            GPUTAP, "compare", *sides(folder / "runs", 5 * scale, 32), *options])
        measure_growth(f"compare's {name}, 30 and 300 counters", lambda scale: [
            GPUTAP, "compare", *sides(folder / "runs", 5, 30 * scale), *options])


def main(folder):
    path, summary = folder / "bench.pftrace", [GPUTAP, "summary"]
    measure("32 counters", make(path, big_traces.counter_packets(), 100 * MB))
    measure("32 counters", make(path, big_traces.counter_packets(), 1000 * MB))
    measure("300 counters", make(path, big_traces.counter_packets(300), 100 * MB))
    measure("frames", make(path, big_traces.frame_packets(), 100 * MB))
    measure("system trace", make(path, big_traces.system_packets(), 2 * MB))
    measure("system trace", make(path, big_traces.system_packets(), 100 * MB))

    measure_growth("--frames, 10 and 100 MB", lambda scale: [
        *summary, "--frames", make(path, big_traces.frame_packets(), 10 * scale * MB)])
    measure_growth("--scenes, 10 and 100 MB in 10 scenes", lambda scale: [
        *summary, "--scenes", with_marks(path, 10 * scale * MB, 10)])
    measure_growth("--scenes, 10 MB in 10 and 100 scenes", lambda scale: [
        *summary, "--scenes", with_marks(path, 10 * MB, 10 * scale)])
    measure_growth("10 and 100 incidents that overlap, in one file", lambda scale: [
        *summary, incidents(path, 10 * scale)])
    measure_growth("joining Android's half, 10 and 100 MB", lambda scale: [
        BUILD / "tests/bench/join", make(path, big_traces.system_packets(), 10 * scale * MB)])
    measure_outputs(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(pathlib.Path(folder))
