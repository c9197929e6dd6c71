"""CPU time of `gputap top` beside nvtop's, each in a terminal of 120x50, on the fake NVML."""
import contextlib
import os
import pathlib
import shutil
import subprocess
import tempfile
import time

from support.board import cpu_ns
from support.harness import BUILD
from support.nvidia import FIRST, MIB, SECOND, Machine, Process
from support.terminal import Terminal

SECONDS = int(os.environ.get("BENCH_SECONDS", 20))
PROCESSES = 2000
# How many of them use each NVIDIA GPU, the period in ms, and whether there is an Intel GPU too.
CASES = [(32, 1000, False), (320, 1000, False), (32, 100, False), (32, 1000, True)]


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


def add_intel_gpu(machine):
    """With the links that libsystemd follows for nvtop. Both tools then search /proc."""
    device = "sys/devices/pci0000:00/0000:00:02.0"
    card = f"{device}/drm/card0"
    machine.write({
        f"{device}/uevent": "DRIVER=i915\nPCI_ID=8086:46A6\nPCI_SLOT_NAME=0000:00:02.0",
        f"{device}/vendor": "0x8086", f"{device}/enable": 1, f"{card}/gt_act_freq_mhz": 900,
        f"{card}/uevent": "DEVNAME=dri/card0", f"{device}/drm/renderD128/dev": "226:128"})
    for folder in "sys/class/drm", "sys/bus/pci/drivers/i915":
        (machine.root / folder).mkdir(parents=True)
    for link, target in {f"{device}/driver": "sys/bus/pci/drivers/i915", f"{card}/device": device,
                         f"{device}/subsystem": "sys/bus/pci", "sys/class/drm/card0": card,
                         f"{card}/subsystem": "sys/class/drm"}.items():
        path = machine.root / link
        path.symlink_to(os.path.relpath(machine.root / target, path.parent))


def measure(folder, pids, period_ms, has_intel, nvtop):
    """Runs both at once, under a load that changes. Returns each one's ms of CPU a second."""
    machine = Machine(folder, gpus=(FIRST, SECOND), gpm=1)
    machine.set_processes(*(Process("CG"[pid % 2], pid, (1 + pid % 97) * MIB, sm=1 + pid % 5)
                            for pid in pids))
    shutil.rmtree(machine.root / "proc")
    (machine.root / "proc").symlink_to("/proc")
    commands = {"gputap": [BUILD / "gputap", "top", "--root", machine.root, f"-p{period_ms}ms"]}
    if has_intel:
        add_intel_gpu(machine)
    if nvtop:
        (folder / "nvtop.ini").write_text("[GeneralOption]\nShowInfoMessages = false\n")
        commands["nvtop"] = [
            "unshare", "--map-root-user", "--mount", "sh", "-c",
            'mount --bind "$0" /sys && SYSTEMD_DEVICE_VERIFY_SYSFS=0 exec "$@"',
            machine.root / "sys", nvtop, "--delay", period_ms // 100,
            "--config-file", folder / "nvtop.ini"]

    with contextlib.ExitStack() as stack:
        terminals = {}
        for name, command in commands.items():
            (folder / name).mkdir()
            terminals[name] = stack.enter_context(
                Terminal(folder / name, *command, env=machine.env, size=(120, 50)))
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
    print(f"2 NVIDIA GPUs among {PROCESSES} processes; ms of CPU a second (goal: a ratio of 0.25)")
    with sleepers(PROCESSES) as pids:
        for number, (clients, period_ms, has_intel) in enumerate(CASES):
            (folder / str(number)).mkdir()
            ms = measure(folder / str(number), pids[:clients], period_ms, has_intel, nvtop)
            text = (f"  {clients} on each, every {period_ms} ms"
                    f"{', and an Intel GPU' if has_intel else ''}: gputap {ms['gputap']:.2f}")
            if nvtop:
                text += f", nvtop {ms['nvtop']:.2f}, ratio {ms['gputap'] / ms['nvtop']:.3f}"
            print(text, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(pathlib.Path(scratch))
