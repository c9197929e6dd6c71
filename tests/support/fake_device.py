"""The test's side of fake_device.h."""
import os
import pathlib
import struct
import time

from support.harness import BUILD


def now_ns():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def _replace(path, data):
    staged = path.with_suffix(".new")
    staged.write_bytes(data)
    staged.replace(path)


class Cells:
    """Numbers shared with a running fake: `cells["load"] = 50`, `cells["reads"]`."""

    def __init__(self, root):
        self._folder = pathlib.Path(root, "cells")
        self._folder.mkdir(parents=True, exist_ok=True)

    def _open(self, name):
        return open(os.open(self._folder / name, os.O_RDWR | os.O_CREAT, 0o666), "r+b", 0)

    def __getitem__(self, name):
        with self._open(name) as file:
            return struct.unpack("q", file.read(8).ljust(8, b"\0"))[0]

    def __setitem__(self, name, value):
        with self._open(name) as file:
            file.write(struct.pack("q", value))


class Workload:
    """Steers fake_work_ns(). The GPU starts out idle."""

    def __init__(self, root):
        self._path = pathlib.Path(root, "work")
        self._load = (0, 0, 0)
        self.set(0)

    def _done_ns(self, time_ns):
        since_ns, done_ns, percent = self._load
        return done_ns + (time_ns - since_ns) // 100 * percent

    def set(self, percent):
        time_ns = now_ns()
        self._load = (time_ns, self._done_ns(time_ns), percent)
        _replace(self._path, struct.pack("3q", *self._load))

    def seconds(self):
        return self._done_ns(now_ns()) / 1e9


def rising(per_work_ns=0, per_ns=0, start=0):
    """A number in a text file, for tests/fakes/totals.c, that rises with work and with time."""
    return f"{{{per_work_ns} {per_ns} {start}}}"


def refuse(root, *globs):
    """Closes these paths of the tree, and opens all others, to programs that run `refusing`."""
    lines = "".join(f"/{glob.lstrip('/')}\n" for glob in globs)
    _replace(pathlib.Path(root, "refused"), lines.encode())


def refusing(root, *globs, env=None):
    """Returns `env` with tests/fakes/refusals.c preloaded, which refuses these paths for now."""
    refuse(root, *globs)
    env = env or os.environ
    preload = f"{BUILD}/tests/fakes/refusals.so {env.get('LD_PRELOAD', '')}"
    return {**env, "FAKE_ROOT": str(root), "LD_PRELOAD": preload.strip()}
