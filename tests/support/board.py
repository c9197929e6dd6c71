"""A plain GPU on a system on a chip, for tests of the recorder rather than of a probe."""
import pathlib
import shutil
import time

import pytest

from support.fake_device import Cells
from support.harness import environment, write_files

FREQUENCY = "devfreq/gpu/cur_freq"
LIMIT = "devfreq/gpu/max_freq"
TEMPERATURE = "hwmon/hwmon0/temp1_input"
ENERGY = "hwmon/hwmon0/energy1_input"


def now_ns():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


class Board:
    def __init__(self, folder, faulty_file="nothing"):
        self.root = folder / "root"
        self.cells = Cells(self.root)
        self.env = environment(["faults"], FAKE_ROOT=self.root, FAULTY_FILE=faulty_file)
        self.add_gpu(0, "0000:01:00.0")

    def add_gpu(self, card, bus_id, mhz=500):
        """Appears all at once, as a device does."""
        staged = write_files(self.root / "staged", {
            "device/uevent": f"DRIVER=lima\nPCI_SLOT_NAME={bus_id}",
            f"device/{FREQUENCY}": mhz * 10**6, f"device/{LIMIT}": 800 * 10**6,
            "device/devfreq/gpu/available_frequencies": "200000000 800000000",
            "device/hwmon/hwmon0/name": "gpu", f"device/{TEMPERATURE}": 40000})
        (self.root / "sys/class/drm").mkdir(parents=True, exist_ok=True)
        staged.rename(self.root / f"sys/class/drm/card{card}")

    def remove_gpu(self, card):
        (self.root / f"sys/class/drm/card{card}").rename(self.root / "staged")
        shutil.rmtree(self.root / "staged")

    def path(self, name):
        return self.root / f"sys/class/drm/card0/device/{name}"

    def set(self, name, value, card=0):
        write_files(self.root, {f"sys/class/drm/card{card}/device/{name}": value})

    def daemon_arguments(self, *more):
        return (self.root.parent, "--root", self.root, *more)


def usage(pid):
    """What a process holds: descriptors, threads and resident KiB."""
    folder = pathlib.Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    return (len(list((folder / "fd").iterdir())), int(status["Threads"]),
            int(status["VmRSS"].split()[0]))


def cpu_ns(pid):
    """User and system time of all its threads; the id is what clock_getcpuclockid returns."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def cpu_ms_a_second(seconds, *groups):
    """Of each group of pids, over the same time, since the cost of a wake-up drifts."""
    def used_ns():
        return [sum(map(cpu_ns, pids)) for pids in groups]
    before, start_ns = used_ns(), now_ns()
    time.sleep(seconds)
    return [1000 * (b - a) / (now_ns() - start_ns) for a, b in zip(before, used_ns())]


def wake_ups(pid):
    if "libtsan" in pathlib.Path(f"/proc/{pid}/maps").read_text():
        pytest.skip("ThreadSanitizer has a thread of its own that wakes")
    return sum(int(line.split()[1]) for status in pathlib.Path(f"/proc/{pid}/task").glob("*/status")
               for line in status.read_text().splitlines() if "ctxt_switches" in line)
