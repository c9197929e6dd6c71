"""
A default recording of an app with 60 threads on the fake Adreno, beside Perfetto's services.

They poll what they can at our periods: the GPU's and the CPUs' clocks, a temperature, and the CPU
time and memory of processes. They have no counters, frames or threads without ftrace. They cannot
be kept to one process, so all runs in a pid namespace that holds a known number of others.
"""
import contextlib
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

from support import perfetto_poller
from support.board import cpu_ms_a_second
from support.fake_adreno import FakeKgsl
from support.harness import BUILD, recording, summary, write_files
from support.tick_cost import running
from support.trace import Trace

ROUNDS = 5
SECONDS = 4
DATA_SOURCES = [
    'name: "linux.sys_stats" sys_stats_config '
    '{ gpufreq_period_ms: 10 thermal_period_ms: 100 cpufreq_period_ms: 200 }',
    'name: "linux.process_stats" process_stats_config '
    '{ proc_stats_poll_ms: 200 record_process_runtime: true }']
CPU_FILES = {"related_cpus": "0 1", "cpuinfo_max_freq": 3000000, "scaling_cur_freq": 1400000,
             "scaling_max_freq": 3000000}


def make_roots(folder):
    gpu, twin = (FakeKgsl(folder / name) for name in ("ours", "bare"))
    (gpu.root / "proc").symlink_to("/proc")
    for cluster in 0, 4, 7:
        write_files(gpu.root / f"sys/devices/system/cpu/cpufreq/policy{cluster}", CPU_FILES)
    root = perfetto_poller.make_root(folder / "perfetto", {
        perfetto_poller.GPU_FREQUENCY: 500 * 10**6, "zone/temp": 47300, "zone/type": "gpu",
        **{f"sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_cur_freq": 1400000
           for cpu in range(os.cpu_count())}})
    (root / "sys/class/thermal").mkdir()
    (root / "sys/class/thermal/thermal_zone0").symlink_to("/zone")
    return gpu, twin, root


def measure(gpu, twin, root):
    trace = gpu.root / "run.pftrace"
    trace.unlink(missing_ok=True)
    with (recording(gpu.root, trace, "--", BUILD / "tests/bench/threaded_app", env=gpu.env) as ours,
          perfetto_poller.polling(root, *DATA_SOURCES) as theirs,
          running("bare_kgsl", 10_000_000, *gpu.reserved(), cwd=twin.root, env=twin.env) as bare):
        time.sleep(1)
        rounds = [cpu_ms_a_second(SECONDS, [ours.pid], theirs, [bare.pid]) for _ in range(ROUNDS)]
    report = summary(trace)
    assert report["frames"][0]["count"] > 50 * ROUNDS * SECONDS
    assert len({row["tid"] for row in report["system_counters"] if "tid" in row}) >= 6
    assert any(row["key"] == "cpu_frequency" for row in report["system_counters"])
    assert len(Trace(root / "tmp/trace").packets) > 50 * ROUNDS * SECONDS
    assert b"threaded_app" in (root / "tmp/trace").read_bytes(), "Perfetto did not see the app"
    return rounds


def main(folder):
    roots = make_roots(folder)
    subprocess.run(["mount", "--rbind", "/proc", roots[2] / "proc"], check=True)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(subprocess.run, ["umount", roots[2] / "proc"])
        for others in 0, 300:
            for _ in range(others):
                cleanup.callback(subprocess.Popen(["sleep", "999"]).kill)
            rounds = measure(*roots)
            ours, theirs, _ = map(statistics.median, zip(*rounds))
            ratio, floor = (statistics.median(r[i] / r[1] for r in rounds) for i in (0, 2))
            print(f"Among {others} idle processes: gputap {ours:.1f} ms a second, Perfetto "
                  f"{theirs:.1f} ms, ratio {ratio:.2f} (goal: at most 0.5); a bare loop of the "
                  f"GPU's calls alone takes {floor:.2f}")


if not perfetto_poller.PERFETTO.exists():
    print(perfetto_poller.IS_MISSING)
elif os.getpid() != 1:
    os.execvp("unshare", ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc",
                          sys.executable, "-B", __file__])
else:
    with tempfile.TemporaryDirectory() as name:
        main(pathlib.Path(name))
