"""Perfetto's services polling files, in a root of their own that has no tracefs."""
import contextlib
import shutil
import subprocess

from support.harness import wait_until, write_files
from support.system import TOOLS

PERFETTO = TOOLS / "perfetto"
GPU_FREQUENCY = "sys/class/kgsl/kgsl-3d0/devfreq/cur_freq"
IS_MISSING = "Perfetto is not measured; .ci/tools/perfetto installs it"


def make_root(root, files):
    shutil.copytree(PERFETTO / "usr", root / "usr", symlinks=True)
    for name in "lib", "lib64":
        (root / name).symlink_to(f"usr/{name}")
    for name in "tmp", "dev", "proc":
        (root / name).mkdir()
    return write_files(root, files)


@contextlib.contextmanager
def polling(root, *data_sources):
    """Gives the pids of traced and traced_probes, and leaves root/tmp/trace."""
    def run(*command):
        process = subprocess.Popen(["unshare", "--map-root-user", f"--root={root}", *command],
                                   stderr=subprocess.DEVNULL)
        running.callback(process.wait)
        running.callback(process.terminate)
        return process.pid

    (root / "config").write_text(
        "buffers { size_kb: 1024 } write_into_file: true file_write_period_ms: 1000\n"
        + "".join(f"data_sources {{ config {{ {source} }} }}\n" for source in data_sources))
    for leftover in (root / "tmp").iterdir():
        leftover.unlink()
    with contextlib.ExitStack() as running:
        traced = run("/usr/sbin/traced")
        wait_until((root / "tmp/perfetto-producer").exists)
        wait_until((root / "tmp/perfetto-consumer").exists)
        probes = run("/usr/sbin/traced_probes")
        run("/usr/bin/perfetto", "--txt", "-c", "/config", "-o", "/tmp/trace")
        wait_until(lambda: (root / "tmp/trace").exists() and (root / "tmp/trace").stat().st_size)
        yield traced, probes
