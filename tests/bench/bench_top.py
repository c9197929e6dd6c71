"""CPU time of `gputap top` beside nvtop's, each in a terminal of 120x40, on the fake NVML."""
import contextlib
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time

from support.board import cpu_ns
from support.harness import BUILD
from support.nvidia import FIRST, MIB, SECOND, Machine, Process
from support.terminal import Terminal

SECONDS = int(os.environ.get("BENCH_SECONDS", 20))
PROCESSES = 2000
MOST_OF_NVTOPS = 0.25


@contextlib.contextmanager
def sleepers(count):
    """Gives their pids. They end with their input, so none outlives the benchmark."""
    read_end, write_end = os.pipe()
    started = [subprocess.Popen(["cat"], stdin=read_end) for _ in range(count)]
    try:
        yield [process.pid for process in started]
    finally:
        os.close(read_end)
        os.close(write_end)
        for process in started:
            process.wait()


def measure(folder, pids, period_ms, nvtop):
    """Runs both at once, under a load that changes. Returns each one's ms of CPU a second."""
    machine = Machine(folder, gpus=(FIRST, SECOND), gpm=1)
    machine.set_processes(*(Process("CG"[pid % 2], pid, (1 + pid % 97) * MIB, sm=1 + pid % 5)
                            for pid in pids))
    shutil.rmtree(machine.root / "proc")
    (machine.root / "proc").symlink_to("/proc")
    commands = {"gputap": [BUILD / "gputap", "top", "--root", machine.root, f"-p{period_ms}ms"]}
    if nvtop:
        commands["nvtop"] = [nvtop, "--delay", period_ms // 100, "--config-file", folder / "none"]

    with contextlib.ExitStack() as stack:
        terminals = {}
        for name, command in commands.items():
            (folder / name).mkdir()
            terminals[name] = stack.enter_context(
                Terminal(folder / name, *command, env=machine.env, size=(120, 40)))
            terminals[name].wait_for(lambda screen: "Test GPU" in screen and " cat" in screen)
        before = {name: cpu_ns(terminal.pid()) for name, terminal in terminals.items()}
        start = time.monotonic()
        for step in range(SECONDS * 10):
            machine.set(busy=step * 37 % 100, power_mw=90_000 + step * 7919 % 150_000)
            time.sleep(0.1)
        seconds = time.monotonic() - start
        return {name: (cpu_ns(terminal.pid()) - before[name]) / 1e6 / seconds
                for name, terminal in terminals.items()}


def main(folder):
    nvtop = os.environ.get("NVTOP") or shutil.which("nvtop")
    if not nvtop:
        print("skipped the comparison: needs nvtop, from Debian's contrib")
    is_met = True
    with sleepers(PROCESSES) as pids:
        for clients, period_ms in (32, 1000), (320, 1000), (32, 100):
            place = folder / f"{clients}-{period_ms}"
            place.mkdir()
            ms = measure(place, pids[:clients], period_ms, nvtop)
            text = (f"{clients} of {PROCESSES} processes on each of 2 GPUs, every {period_ms} ms: "
                    f"gputap {ms['gputap']:.2f} ms a second")
            if nvtop:
                text += f", nvtop {ms['nvtop']:.2f}, ratio {ms['gputap'] / ms['nvtop']:.3f}"
                is_met &= ms["gputap"] <= MOST_OF_NVTOPS * ms["nvtop"]
            print(text, flush=True)
    return 0 if is_met else f"gputap took more than {MOST_OF_NVTOPS} of nvtop's time"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(pathlib.Path(scratch)))
