"""The daemon polling one frequency file, beside Perfetto's services and a bare loop."""
import concurrent.futures
import contextlib
import os
import pathlib
import shutil
import statistics
import subprocess
import tempfile
import threading
import time

from support import control
from support.board import FREQUENCY, Board, cpu_ns, now_ns, usage, wake_ups
from support.fake_adreno import FakeKgsl
from support.harness import BUILD, Daemon, gputap, summary
from support.tick_cost import ROUNDS as PAIRED_ROUNDS, word_rounds
from support.trace import Trace

ROUNDS = 3
SECONDS = 6
PERFETTO = pathlib.Path(os.environ.get("GPUTAP_TOOLS", os.path.expanduser("~/.cache/gputap-tools")),
                        "perfetto")
PERFETTO_CONFIG = """
    buffers { size_kb: 1024 } write_into_file: true file_write_period_ms: 1000 duration_ms: %d
    data_sources { config { name: "linux.sys_stats" sys_stats_config { gpufreq_period_ms: 10 } } }
"""


def measure(pids, period_us):
    """CPU time per tick in µs and resident KiB, once the start is over."""
    time.sleep(1)
    before, start = sum(map(cpu_ns, pids)), time.monotonic()
    time.sleep(SECONDS)
    used_ns = sum(map(cpu_ns, pids)) - before
    per_tick_us = used_ns / 1e9 / (time.monotonic() - start) * period_us
    return per_tick_us, sum(usage(pid)[2] for pid in pids)


def ours(board, period_us):
    with Daemon(*board.daemon_arguments()) as daemon:
        daemon.run("start", "--period", f"{period_us}us", "--counters", "GPU frequency")
        result = measure([daemon.process.pid], period_us)
        trace = Trace(pathlib.Path(daemon.query("stop")[0]["path"]))
    cost = trace.events("cost")[-1]
    due = (cost.time - trace.events("recording")[0].time) / 1000 / period_us
    ticks, missed = cost.annotations["ticks"], cost.annotations["missed_ticks"]
    return *result, missed / due, (ticks + missed) / due - 1


def bare(path, period_us):
    loop = subprocess.Popen([BUILD / "tests/bench/bare_loop", path, f"{period_us}us",
                             f"{SECONDS + 1.5}s"], stdout=subprocess.PIPE)
    result = measure([loop.pid], period_us)
    ticks, missed = map(int, loop.communicate()[0].split())
    return *result, missed / (ticks + missed)


def prepare_perfetto(folder, path):
    """A root of its own, in which the file that it polls is ours and there is no tracefs."""
    root = folder / "perfetto"
    shutil.copytree(PERFETTO / "usr", root / "usr", symlinks=True)
    for name in "lib", "lib64":
        (root / name).symlink_to(f"usr/{name}")
    for name in "tmp", "dev", "sys/class/kgsl/kgsl-3d0/devfreq":
        (root / name).mkdir(parents=True)
    os.link(path, root / "sys/class/kgsl/kgsl-3d0/devfreq/cur_freq")
    (root / "config").write_text(PERFETTO_CONFIG % ((SECONDS + 2) * 1000))
    return root


def theirs(root):
    def run(*command):
        return subprocess.Popen(["unshare", "--map-root-user", f"--root={root}", *command],
                                stderr=subprocess.DEVNULL)
    services = [run("/usr/sbin/traced"), run("/usr/sbin/traced_probes")]
    try:
        time.sleep(1.5)
        consumer = run("/usr/bin/perfetto", "--txt", "-c", "/config", "-o", "/tmp/trace")
        result = measure([service.pid for service in services], 10_000)
        assert consumer.wait() == 0
    finally:
        for service in services:
            service.terminate()
            service.wait()
    frequency, = summary(root / "tmp/trace")["android_gpu"]["freq_metrics"]
    assert len(frequency["used_freqs"]) > 1, "Perfetto did not follow the file"
    polls = sum(packet.HasField("timestamp") for packet in Trace(root / "tmp/trace").packets)
    assert polls > 90 * SECONDS, f"Perfetto polled only {polls} times"
    return result


@contextlib.contextmanager
def changing_frequency(board):
    stop = threading.Event()

    def change():
        step = 0
        while not stop.wait(0.05):
            step += 1
            board.set(FREQUENCY, (200 + step % 7 * 100) * 10**6)
    thread = threading.Thread(target=change)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def medians(**runs):
    """Takes turns, so that a change in the machine's load falls on all alike."""
    rounds = [{name: run() for name, run in runs.items()} for _ in range(ROUNDS)]
    return [[statistics.median(figures) for figures in zip(*(r[name] for r in rounds))]
            for name in runs]


def side_by_side(*runs):
    """For a close ratio, since the cost of a wake-up drifts from one turn to the next."""
    with concurrent.futures.ThreadPoolExecutor() as pool:
        return [list(pool.map(lambda run: run()[0], runs)) for _ in range(PAIRED_ROUNDS)]


def show(work, figure, other, other_figure, unit, goal):
    print(f"{work}: {figure:.1f} {unit}, {other} {other_figure:.1f} {unit}, "
          f"ratio {figure / other_figure:.2f}" + (f" (goal: at most {goal})" if goal else ""))


def compare_ticks(folder):
    board = Board(folder)
    path = board.root / f"sys/class/drm/card0/device/{FREQUENCY}"
    runs = {"ours": lambda: ours(board, 10_000), "bare": lambda: bare(path, 10_000)}
    if PERFETTO.exists():
        root = prepare_perfetto(folder, path)
        runs["theirs"] = lambda: theirs(root)
    else:
        print("Perfetto is not measured; .ci/tools/perfetto installs it")

    with changing_frequency(board):
        us, floor, *perfetto = medians(**runs)
        show("CPU per tick at 10 ms", us[0], "bare loop", floor[0], "us", None)
        for them in perfetto:
            show("CPU per tick at 10 ms", us[0], "Perfetto", them[0], "us", 0.5)
            show("Resident memory", us[1] / 1024, "Perfetto", them[1] / 1024, "MiB", 0.25)
        rounds = side_by_side(lambda: ours(board, 1000), lambda: bare(path, 1000))
        print("CPU per tick at 1 ms:", word_rounds(rounds, goal=1.25))
        us, floor = medians(ours=lambda: ours(board, 100), bare=lambda: bare(path, 100))
        show("CPU per tick at 100 us", us[0], "bare loop", floor[0], "us", None)
        print(f"Ticks missed at 100 us: {us[2]:.2%}, bare loop {floor[2]:.2%}; "
              f"ticks taken and missed differ from those due by {us[3]:+.3%}")


def median_ms(action):
    times = []
    for _ in range(15):
        start = time.monotonic()
        action()
        times.append(time.monotonic() - start)
    return 1000 * statistics.median(times)


def time_commands(folder):
    gpu = FakeKgsl(folder / "root")
    with Daemon(folder, "--root", gpu.root, env=gpu.env) as daemon:
        for verb in "list", "doctor":
            print(f"{verb}: {median_ms(lambda: daemon.run(verb)):.1f} ms through the daemon, "
                  f"{median_ms(lambda: gputap(verb, '--root', gpu.root, env=gpu.env)):.1f} ms "
                  "in process")

        delays = []
        for _ in range(9):
            start_ns = now_ns()
            daemon.run("record", "-q", "--duration", "30ms", "--force", "-o", folder / "t")
            delays.append(Trace(folder / "t").frequencies_khz()[0][0] - start_ns)
        print("Start of `gputap record` to its first sample:",
              f"{statistics.median(delays) / 1e6:.1f} ms")

        before = wake_ups(daemon.process.pid)
        time.sleep(5)
        print(f"Idle daemon: {wake_ups(daemon.process.pid) - before} wake-ups in 5 s")

        daemon.run("watch", "--period", "1ms", "--keep", "10s", "--after", "0s")
        time.sleep(11)
        start = time.monotonic()
        incident = pathlib.Path(control.ask(daemon, trigger="now").recordings[0].path)
        while not incident.stat().st_size or b"now" not in incident.read_bytes()[-200_000:]:
            time.sleep(0.0005)
        print(f"Trigger to file: {1000 * (time.monotonic() - start):.1f} ms for "
              f"{incident.stat().st_size / 2**20:.1f} MiB of history")
        daemon.run("stop", daemon.query("status")[0]["id"])
        values = sum(len(p.gpu_counter_event.counters) for p in Trace(incident).packets)
        print(f"Trace bytes per value kept: {incident.stat().st_size / values:.1f}")


with tempfile.TemporaryDirectory() as name:
    compare_ticks(pathlib.Path(name, "ticks"))
    time_commands(pathlib.Path(name, "commands"))
