"""The CPUs' clocks, on a fake tree, and the threads of real processes."""
import os
import sys

import pytest

from support.harness import Daemon, gputap, summary, write_files

CPUFREQ = "/sys/devices/system/cpu/cpufreq"

# One thread works among 60 that sleep. It prints what the kernel says of that thread at the end.
# The process outlasts it, since a last value holds for the part of a tick that ends the recording.
WORKER = """
import ctypes, threading, time
def work():
    ctypes.CDLL(None).prctl(15, b"physics")
    end = time.monotonic() + 2.4
    while time.monotonic() < end:
        pass
    print(threading.get_native_id(), open("/proc/thread-self/schedstat").read())
for _ in range(60):
    threading.Thread(target=time.sleep, args=[99], daemon=True).start()
worker = threading.Thread(target=work)
worker.start()
worker.join()
time.sleep(0.5)
"""


def policy(cpus, top_mhz, mhz, cap_mhz):
    files = {"related_cpus": " ".join(map(str, cpus)), "cpuinfo_max_freq": top_mhz * 1000,
             "scaling_cur_freq": mhz * 1000, "scaling_max_freq": cap_mhz * 1000}
    return {f"{CPUFREQ}/policy{cpus[0]}/{name}": value for name, value in files.items()}


def clocks_mhz(tmp_path, files):
    root, trace = write_files(tmp_path / "root", files), tmp_path / "run.pftrace"
    gputap("record", "--root", root, "--counters", "cpu*", "-o", trace, "--", "sleep", "0.7")
    return {row["key"]: row["max"] / 1e6 for row in summary(trace)["system_counters"]}


def test_each_cluster_of_a_phone_has_its_clock_and_cap(tmp_path):
    files = policy([0, 1, 2, 3], 1800, 600, 1800) | policy([4, 5, 6], 2800, 2000, 2200)
    assert clocks_mhz(tmp_path, files | policy([7], 3000, 1400, 1500)) == {
        "cpu_frequency": 1400, "cpu_frequency_limit": 1500, "cpu_top_frequency": 3000,
        "cpu_frequency_cluster_of_cpu_0": 600, "cpu_frequency_limit_cluster_of_cpu_0": 1800,
        "cpu_frequency_cluster_of_cpu_4": 2000, "cpu_frequency_limit_cluster_of_cpu_4": 2200}


def test_like_cores_with_a_policy_each_are_one_cluster(tmp_path):
    files = policy([0], 5000, 800, 5000) | policy([1], 5200, 4700, 5200)
    assert clocks_mhz(tmp_path, files | policy([2], 3900, 900, 3900)) == {
        "cpu_frequency": 4700, "cpu_frequency_limit": 5200, "cpu_top_frequency": 5200,
        "cpu_frequency_cluster_of_cpu_2": 900, "cpu_frequency_limit_cluster_of_cpu_2": 3900}


def test_no_clock_is_read_while_no_app_is_of_interest(tmp_path):
    root = write_files(tmp_path / "root", policy([0], 3000, 1400, 1500))
    result = gputap("record", "--root", root, "--counters", "cpu*", "--duration", "500ms", "-o",
                    tmp_path / "run.pftrace", status=1)
    assert "nothing was recorded" in result.stderr


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="no CONFIG_SCHED_INFO")
def test_the_busy_thread_of_a_grandchild_has_the_kernels_times(tmp_path):
    trace = tmp_path / "run.pftrace"
    with Daemon(tmp_path) as daemon:
        result = daemon.run("record", "--counters", "thread*,cores*", "-o", trace, "--", "sh", "-c",
                            '"$@"; true', "sh", sys.executable, "-c", WORKER)
    tid, running_ns, waiting_ns = map(int, result.stdout.split()[:3])
    rows = summary(trace)["system_counters"]
    assert len({row["pid"] for row in rows}) == 1, "the shell only waits"
    assert len({row["tid"] for row in rows if "tid" in row}) <= 2, "the sleepers are left out"

    worker = {row["key"]: row for row in rows if row.get("tid") == tid}
    assert worker["thread_running"]["thread"] == "physics"
    assert worker["thread_running"]["avg"] + worker["thread_waiting"]["avg"] > 60
    for key, total_ns in ("thread_running", running_ns), ("thread_waiting", waiting_ns):
        seen_ns, unseen_ns = worker[key]["avg"] / 100 * worker[key]["covered_ns"], 2.5e9
        unseen_ns -= worker[key]["covered_ns"]
        assert total_ns - unseen_ns - 1e8 <= seen_ns <= total_ns + 1e7
