"""The daemon polling one frequency file, beside Perfetto's services and a bare loop."""
import contextlib
import os
import pathlib
import signal
import statistics
import subprocess
import tempfile
import threading
import time

from support import control, perfetto_poller
from support.board import FREQUENCY, Board, cpu_ms_a_second, now_ns, usage, wake_ups
from support.fake_adreno import FakeKgsl
from support.harness import BUILD, Daemon, gputap, summary
from support.tick_cost import ROUNDS, SECONDS, running, word_rounds
from support.trace import Trace

TURN_SECONDS = 2.1  # which holds three of the daemon's drains, and one look for new GPUs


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


@contextlib.contextmanager
def polling(board, period_us):
    with Daemon(*board.daemon_arguments()) as daemon:
        daemon.run("start", "--period", f"{period_us}us", "--counters", "GPU frequency")
        time.sleep(0.5)
        yield daemon


def take_turns(*groups):
    """
    The ms a second of each group of pids in each round, while the others are stopped. At 10 ms a
    tick's cost is mostly cold caches, which programs side by side would warm for each other.
    """
    def send(pids, number):
        for pid in pids:
            os.kill(pid, number)

    def turn(pids):
        send(everyone, signal.SIGSTOP)
        send(pids, signal.SIGCONT)
        time.sleep(0.1)
        return cpu_ms_a_second(TURN_SECONDS, pids)[0]

    everyone = [pid for pids in groups for pid in pids]
    try:
        return [list(map(turn, groups)) for _ in range(ROUNDS)]
    finally:
        send(everyone, signal.SIGCONT)


def compare_with_perfetto(folder, board):
    root = perfetto_poller.make_root(folder / "perfetto", {})
    (root / perfetto_poller.GPU_FREQUENCY).parent.mkdir(parents=True)
    os.link(board.path(FREQUENCY), root / perfetto_poller.GPU_FREQUENCY)
    source = 'name: "linux.sys_stats" sys_stats_config { gpufreq_period_ms: 10 }'
    with (perfetto_poller.polling(root, source) as perfetto, polling(board, 10_000) as daemon,
          running("bare_loop", board.path(FREQUENCY), "10ms", "1h") as loop):
        groups = [daemon.process.pid], perfetto, [loop.pid]
        rounds = [[10 * ms for ms in costs] for costs in take_turns(*groups)]
        ours, theirs, _ = (sum(usage(pid)[2] for pid in pids) / 1024 for pids in groups)
    frequency, = summary(root / "tmp/trace")["android_gpu"]["freq_metrics"]
    assert len(frequency["used_freqs"]) > 1, "Perfetto did not follow the file"
    polls = sum(packet.HasField("timestamp") for packet in Trace(root / "tmp/trace").packets)
    assert polls > 90 * ROUNDS * TURN_SECONDS, f"Perfetto polled only {polls} times"

    floor = statistics.median(bare / perfetto for _, perfetto, bare in rounds)
    print("CPU at 10 ms:", word_rounds([costs[:2] for costs in rounds], 0.5, "Perfetto"))
    print("The same:", word_rounds([costs[::2] for costs in rounds]) + ", so the floor is "
          f"{floor:.2f} of Perfetto's")
    print(f"Resident memory: {ours:.1f} MiB, Perfetto {theirs:.1f} MiB, "
          f"ratio {ours / theirs:.2f} (goal: at most 0.25)")


def compare_with_bare_loop(board, period_us, count, goal=None):
    """Side by side, since the cost of a wake-up drifts from one second to the next."""
    loop = subprocess.Popen([BUILD / "tests/bench/bare_loop", board.path(FREQUENCY),
                             f"{period_us}us", f"{count * SECONDS + 1.5}s"], stdout=subprocess.PIPE)
    with polling(board, period_us) as daemon:
        rounds = [[ms * period_us / 1000
                   for ms in cpu_ms_a_second(SECONDS, [daemon.process.pid], [loop.pid])]
                  for _ in range(count)]
        trace = Trace(pathlib.Path(daemon.query("stop")[0]["path"]))
    cost = trace.events("cost")[-1]
    due = (cost.time - trace.events("recording")[0].time) / 1000 / period_us
    ticks, missed = cost.annotations["ticks"], cost.annotations["missed_ticks"]
    bare_ticks, bare_missed = map(int, loop.communicate()[0].split())
    print(f"CPU at {period_us} us:", word_rounds(rounds, goal))
    print(f"  Ticks missed: {missed / due:.2%}, bare loop "
          f"{bare_missed / (bare_ticks + bare_missed):.2%}; ticks taken and missed differ from "
          f"those due by {(ticks + missed) / due - 1:+.3%}")


def compare_ticks(folder):
    board = Board(folder)
    with changing_frequency(board):
        if perfetto_poller.PERFETTO.exists():
            compare_with_perfetto(folder, board)
        else:
            print(perfetto_poller.IS_MISSING)
        compare_with_bare_loop(board, 1000, ROUNDS, goal=1.25)
        compare_with_bare_loop(board, 100, 3)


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
