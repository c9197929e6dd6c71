"""What `selftest` and `doctor --capture` take, at the usual size and at ten times that."""
import os
import pathlib
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from support.desktop import card, client
from support.fake_gles import drawing_adreno, drawing_mali
from support.harness import BUILD, environment


def measure(label, *arguments, env):
    """The CPU time includes that of the load, whose GL driver is a fake."""
    start = time.monotonic()
    process = subprocess.Popen([BUILD / "gputap", *arguments], env=env,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, label
    return (f"  {label:44} {time.monotonic() - start:6.2f} s, "
            f"{(usage.ru_utime + usage.ru_stime) * 1000:5.0f} ms of CPU")


def selftest(folder, name, make_gpu, period):
    root = folder / f"{name}-{period}"
    root.mkdir()
    gpu = make_gpu(root)
    return measure(f"selftest, {name} every {period}", "selftest", "--root", root,
                   "--period", period, env=gpu.env)


def capture(folder, clients):
    root = card(folder / f"card-{clients}", "amdgpu", gpu_busy_percent=37)
    for pid in range(100, 100 + clients):
        client(root, pid, {"resident-vram": "8 MiB"})
    return measure(f"doctor --capture, {clients} clients", "doctor", "--root", root,
                   "--capture", root / "gpu.tar.gz", env=environment())


def main():
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(4) as pool:
        folder = pathlib.Path(name)
        for clients in 50, 500:
            print(capture(folder, clients))
        # These mostly sleep, so they run side by side.
        runs = [pool.submit(selftest, folder, *gpu, period)
                for gpu in (("Adreno 740", drawing_adreno), ("Mali-G710", drawing_mali))
                for period in ("10ms", "1ms")]
        for run in runs:
            print(run.result())


if __name__ == "__main__":
    main()
