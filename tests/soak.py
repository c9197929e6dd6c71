"""`make soak`: records at 1 kHz, into a file and a flight recorder, and checks for growth."""
import os
import pathlib
import sys
import tempfile
import time

from support.board import usage
from support.fake_adreno import FakeKgsl
from support.harness import Daemon, summary

SECONDS = int(os.environ.get("SOAK_SECONDS", 600))
ALLOWED_GROWTH_KIB = 128

with tempfile.TemporaryDirectory() as name:
    folder = pathlib.Path(name)
    gpu = FakeKgsl(folder / "root")
    with Daemon(folder, "--root", gpu.root, "--quota", "100G", env=gpu.env) as daemon:
        daemon.run("watch", "--period", "1ms", "--keep", "5s", "--after", "1s")
        path = daemon.query("start", "--period", "1ms")[0]["path"]
        readings = []
        for tenth in range(1, 11):
            daemon.run("trigger")
            time.sleep(SECONDS / 10)
            readings.append(usage(daemon.process.pid))
            print(f"{tenth * SECONDS // 10:4} s: %d descriptors, %d threads, %d KiB" % readings[-1],
                  flush=True)
        daemon.run("stop")
    print(summary(path)["recording"])

early, late = readings[:3], readings[-3:]
descriptors, threads, kib = (min(r[i] for r in late) - max(r[i] for r in early) for i in range(3))
if descriptors > 0 or threads > 0 or kib > ALLOWED_GROWTH_KIB:
    sys.exit("the daemon grew")
