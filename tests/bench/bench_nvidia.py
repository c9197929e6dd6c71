"""
CPU time of gputap beside a bare loop of the same NVML calls, and beside `nvidia-smi --query-gpu`
for the same fields. Without an NVIDIA GPU it runs on the fake NVML, whose calls cost next to
nothing, so there it is the difference that carries over and not the ratio.
"""
import os
import pathlib
import shutil
import subprocess
import tempfile
import time

from support.board import cpu_ms_a_second
from support.harness import BUILD
from support.nvidia import Machine

WARM_UP_S = 2
SECONDS = int(os.environ.get("BENCH_SECONDS", 20))
IS_REAL = shutil.which("nvidia-smi")

FIELDS = {
    "GPU busy": "utilization.gpu",
    "GPU frequency": "clocks.gr",
    "GPU memory": "memory.used",
    "GPU power": "power.draw",
    "GPU temperature": "temperature.gpu",
    "Memory busy": "utilization.memory",
    "Memory frequency": "clocks.mem",
    "GPU instant power": "power.draw.instant",
    "GPU power limit": "enforced.power.limit",
    "Power throttling": "clocks_throttle_reasons.sw_power_cap",
    "Thermal throttling": "clocks_throttle_reasons.sw_thermal_slowdown",
    "Video encoder busy": "utilization.encoder",
    "Video decoder busy": "utilization.decoder",
}


def measure(commands, folder, env):
    """Runs them side by side. Returns each one's ms a second, once it is warm."""
    processes = []
    try:
        with open(folder / "output", "w") as output:
            for command in commands:
                processes.append(subprocess.Popen(command, stdout=output, stderr=output, env=env))
                time.sleep(0.23)  # so that their ticks do not coincide
        time.sleep(WARM_UP_S)
        costs = cpu_ms_a_second(SECONDS, *([process.pid] for process in processes))
        assert all(process.poll() is None for process in processes), (
            (folder / "output").read_text()[-2000:])
        return costs
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def main(folder):
    def smi(names):
        return ["nvidia-smi", "--format=csv", "--id=0", "-lms=100",
                "--query-gpu=" + ",".join(FIELDS[name] for name in names)]

    def gputap(names):
        return [BUILD / "gputap", "record", "--root", root, "--gpu", "0", "--period", "100ms",
                "-o", folder / f"{len(names)}.pftrace", "--counters", ",".join(names)]

    if IS_REAL:
        root, env = "/", None
        subprocess.run(["nvidia-smi", "--format=csv,noheader", "--query-gpu=name,driver_version"])
    else:
        machine = Machine(folder)
        root, env = machine.root, machine.env
        print("On the fake NVML, since there is no nvidia-smi")

    for names in list(FIELDS)[:5], list(FIELDS):
        commands = [gputap([f"device:{name}" for name in names]),
                    [BUILD / "tests/bench/bare_nvml", str(len(names))]]
        ours, bare, *theirs = measure(commands + ([smi(names)] if IS_REAL else []), folder, env)
        print(f"{len(names)} fields: gputap {ours:.2f} ms a second, bare loop {bare:.2f} ms, which "
              f"is {ours - bare:.2f} ms less; ratio {ours / bare:.2f} (goal: at most 1.1 on a GPU)",
              *(f"\n  nvidia-smi {ms:.2f} ms, ratio {ours / ms:.2f}" for ms in theirs))
    [ours] = measure([gputap(["default"])], folder, env)
    print(f"The default counters: {ours:.2f} ms a second")


with tempfile.TemporaryDirectory() as scratch:
    main(pathlib.Path(scratch))
