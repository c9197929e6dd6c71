"""Times `gputap report` and `gputap compare` beside `gputap summary`, per trace.

Each time is the least elapsed time of a few runs, with the file in the page cache.
"""
import pathlib
import tempfile

from bench_summary import MB, least_seconds
from support import big_traces
from support.harness import BUILD
from support.peak_memory import peak_memory_mib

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


def main(path):
    def make(packets, size):
        return big_traces.write(path, big_traces.chunks(packets, size))

    measure("32 counters", make(big_traces.counter_packets(), 100 * MB))
    measure("32 counters", make(big_traces.counter_packets(), 1000 * MB))
    measure("300 counters", make(big_traces.counter_packets(300), 100 * MB))
    measure("frames", make(big_traces.frame_packets(), 100 * MB))
    measure("system trace", make(big_traces.system_packets(), 2 * MB))
    measure("system trace", make(big_traces.system_packets(), 100 * MB))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(pathlib.Path(folder, "bench.pftrace"))
