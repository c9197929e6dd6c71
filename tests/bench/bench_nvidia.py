"""CPU time of gputap beside `nvidia-smi --query-gpu ... -lms 100`, for the same fields."""
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import tempfile
import time

from support.board import cpu_ns
from support.harness import BUILD

WARM_UP_S = 2
SECONDS = int(os.environ.get("BENCH_SECONDS", 30))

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


def cpu_ms(process):
    return cpu_ns(process.pid) / 1e6


def measure(commands, folder):
    """Runs them side by side. Returns each one's ms a second once warm, and its ms in all."""
    processes = []
    with open(folder / "output", "w") as output:
        for command in commands:
            processes.append(subprocess.Popen(command, stdout=output, stderr=output))
            time.sleep(0.23)  # so that their ticks do not coincide
    time.sleep(WARM_UP_S)
    before = [cpu_ms(process) for process in processes]
    time.sleep(SECONDS)
    steady = [(cpu_ms(process) - ms) / SECONDS for process, ms in zip(processes, before)]

    totals = []
    for process in processes:
        process.send_signal(signal.SIGINT)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, (folder / "output").read_text()[-2000:]
        totals.append((usage.ru_utime + usage.ru_stime) * 1000)
        time.sleep(0.23)
    return list(zip(steady, totals))


def main(folder):
    def smi(names):
        return ["nvidia-smi", "--format=csv", "-lms=100",
                "--query-gpu=" + ",".join(FIELDS[name] for name in names)]

    def gputap(names):
        return [BUILD / "gputap", "record", "--root", "/", "--period", "100ms",
                "-o", folder / f"{len(names)}.pftrace", "--counters", ",".join(names)]

    subprocess.run(["nvidia-smi", "--format=csv,noheader", "--query-gpu=name,driver_version"])
    run_s = WARM_UP_S + SECONDS
    for names in list(FIELDS)[:5], list(FIELDS):
        theirs, ours = measure([smi(names), gputap([f"device:{name}" for name in names])], folder)
        for column, label in enumerate(["ms a second once started", f"ms in all over {run_s} s"]):
            print(f"{len(names)} fields, {label}: gputap {ours[column]:.2f}, "
                  f"nvidia-smi {theirs[column]:.2f}, ratio {ours[column] / theirs[column]:.2f}")
    [(steady, _)] = measure([gputap(["default"])], folder)
    print(f"default counters, with GPM and processes: {steady:.2f} ms a second")


if __name__ == "__main__":
    if not shutil.which("nvidia-smi"):
        print("skipped: needs nvidia-smi")
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch:
        main(pathlib.Path(scratch))
