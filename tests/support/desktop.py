"""Trees of sysfs and procfs for AMD and Intel GPUs, and a watcher of what is read in them."""
import collections
import contextlib
import ctypes
import os
import select
import struct
import threading
import time

from google.protobuf.message import DecodeError

from support.harness import environment, query, record, wait_until, write_files
from support.trace import Trace

CARD = "sys/class/drm/card1"
DEVICE = f"{CARD}/device"
HWMON = f"{DEVICE}/hwmon/hwmon3"
BUS_ID = "0000:03:00.0"
REASONS = "pl1 pl2 pl4 vr_tdc thermal prochot ratl vr_thermalert".split()


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def card(root, driver, pci_id="1002:73bf", bus_id=BUS_ID, **files):
    """`files` go in the device's folder."""
    uevent = f"DRIVER={driver}\nPCI_ID={pci_id}\nPCI_SLOT_NAME={bus_id}"
    return write_files(root, inside(DEVICE, {"uevent": uevent, **files}))


def add_render_node(root, text=""):
    write_files(root, {f"{DEVICE}/drm/renderD128/dev": "226:128", "dev/dri/renderD128": text})


def faked(root, *fakes, **variables):
    return environment(fakes or ["desktop_gpu"], FAKE_ROOT=root, **variables)


def metrics_table(revision, size, fields):
    """`fields` maps offsets to 16-bit values, or to (struct format, value)."""
    table = bytearray(b"\xff" * size)
    struct.pack_into("<HBB", table, 0, size, *revision)
    for offset, value in fields.items():
        form, value = value if isinstance(value, tuple) else ("H", value)
        struct.pack_into(f"<{form}", table, offset, value)
    return bytes(table)


def i915_gt(root, number=0, mhz=900):
    return write_files(root, inside(f"{CARD}/gt/gt{number}", {
        "rps_act_freq_mhz": mhz, "rps_cur_freq_mhz": 1100, "rps_max_freq_mhz": 1500,
        "rc6_residency_ms": 1000, **{f"throttle_reason_{name}": 0 for name in REASONS}}))


def xe_gt(root, number=0, mhz=900):
    return write_files(root, inside(f"{DEVICE}/tile0/gt{number}", {
        "freq0/act_freq": mhz, "freq0/cur_freq": 1100, "freq0/max_freq": 1500,
        "gtidle/idle_residency_ms": 1000, f"engines/{'vcs' if number else 'rcs'}/timeout": 0,
        **{f"freq0/throttle/reason_{name}": 0 for name in REASONS}}))


def client(root, pid, lines, driver="amdgpu", pdev=BUS_ID, name="game"):
    text = f"pos:\t0\ndrm-driver:\t{driver}\ndrm-client-id:\t{pid}\n"
    text += f"drm-pdev:\t{pdev}\n" if pdev else ""
    text += "".join(f"drm-{key}:\t{value}\n" for key, value in lines.items())
    return write_files(root, {f"proc/{pid}/cmdline": f"{name}\0--flag\0".encode(),
                              f"proc/{pid}/fdinfo/5": text})


def with_real_processes(root):
    """For the drm_clients fake: whoever opens the returned node is a client with 64 MiB."""
    card(root, "i915", "8086:56a5")
    add_render_node(root, f"drm-driver:\ti915\ndrm-pdev:\t{BUS_ID}\ndrm-engine-render:\t5 ns\n"
                          "drm-resident-local0:\t64 MiB")
    (root / "proc").symlink_to("/proc")
    return root / "dev/dri/renderD128"


class Reads:
    """Counts the reads of each file in a tree, by its path there, while a `with` block runs."""

    IN_ACCESS, IN_ISDIR = 0x1, 0x40000000

    def __init__(self, root):
        self.counts = collections.Counter()
        self.last = {}
        libc = ctypes.CDLL(None)
        self._fd = libc.inotify_init1(os.O_CLOEXEC)
        self._folders = {
            libc.inotify_add_watch(self._fd, os.fsencode(folder), self.IN_ACCESS):
            os.path.relpath(folder, root) for folder, _, _ in os.walk(root)}
        assert -1 not in self._folders, "out of inotify watches"
        self._is_done = False
        self._thread = threading.Thread(target=self._watch)

    def _watch(self):
        while (ready := select.select([self._fd], [], [], 0.02)[0]) or not self._is_done:
            events = os.read(self._fd, 1 << 16) if ready else b""
            while events:
                watch, mask, _, size = struct.unpack_from("iIII", events)
                name, events = events[16:16 + size].rstrip(b"\0").decode(), events[16 + size:]
                if name and not mask & self.IN_ISDIR:
                    path = f"{self._folders[watch]}/{name}"
                    self.counts[path] += 1
                    self.last[path] = time.monotonic()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._is_done = True
        self._thread.join()
        os.close(self._fd)


def listed(root, env=None, scope="device"):
    """The counters that `gputap list` shows, by name."""
    return {row["name"]: row for row in query("list", "--root", root, env=env)
            if (row["scope"] == "process") == (scope == "process")}


def reasons(root, env=None):
    return " | ".join(row["reason"] or "" for row in query("doctor", "--root", root, env=env))


def essentials(root, env=None):
    """What `doctor` says of the five main quantities, by key."""
    return {row["key"]: row for row in query("doctor", "--root", root, env=env) if row["key"]}


def levels(root, trace, *arguments, duration="20ms", env=None):
    """Records, and returns the last value of each counter that has one, with the clock in MHz."""
    result = Trace(record(root, trace, *arguments, duration=duration, env=env))
    found = {name: result.values(name)[-1] for _, name in result.specs if result.values(name)}
    found.update(("MHz", khz / 1000) for _, khz in result.frequencies_khz())
    return found


def wait_for(trace, condition):
    """Waits until a trace that is being written satisfies `condition`."""
    def holds():
        with contextlib.suppress(KeyError, DecodeError):
            return condition(Trace(trace))
    return wait_until(holds)


def integral(samples):
    """Of a GPU counter over seconds. Each value covers the time before it."""
    return sum((end - start) * value / 1e9
               for (start, _), (end, value) in zip(samples, samples[1:]) if value > 0)
