"""Other architectures, under qemu-user."""
import subprocess

import pytest

from support.harness import BUILD, REPO, counters, environment, summary, wait_until, write_files
from support.system import build_lock, make, need_programs, need_tool, run
from support.trace import Trace

UNIT_TESTS = sorted(f"tests/unit/{path.stem}" for path in (REPO / "tests/unit").glob("test_*.c"))
DEVICE = "sys/class/drm/card0/device"


@pytest.mark.timeout(600)
def test_the_unit_tests_pass_as_aarch64(tmp_path):
    need_programs("clang", "ld.lld", "qemu-aarch64")
    sysroot = need_tool("sysroot-arm64")
    with build_lock():
        make("cross", f"TARGETS={' '.join(UNIT_TESTS)}")
    for name in UNIT_TESTS:
        run("qemu-aarch64", "-L", sysroot, BUILD / "cross/aarch64" / name, cwd=REPO,
            env=environment(TMPDIR=tmp_path))


@pytest.mark.timeout(600)
@pytest.mark.parametrize("machine, emulator, debian_name", [
    ("aarch64", "qemu-aarch64", "arm64"),
    ("armv7l", "qemu-arm", "armhf"),
])
def test_the_static_binaries_record(tmp_path, machine, emulator, debian_name):
    need_programs("clang", "ld.lld", "dpkg-shlibdeps", emulator)
    need_tool(f"sysroot-{debian_name}")
    need_tool("sysroot-armel")
    with build_lock():
        make("device", f"DEVICE_ARCH={machine}")
    write_files(tmp_path, {f"{DEVICE}/uevent": "DRIVER=lima",
                           f"{DEVICE}/devfreq/gpu/cur_freq": 500000000,
                           f"{DEVICE}/devfreq/gpu/max_freq": 5000000000})

    programs, socket, trace = BUILD / "device" / machine, tmp_path / "s", tmp_path / "run.pftrace"
    with subprocess.Popen([emulator, programs / "gputapd", "--socket", socket, "--root", tmp_path,
                           "--config", "/dev/null"]) as daemon:
        try:
            wait_until(socket.exists)
            run(emulator, programs / "gputap", "record", "--socket", socket, "--duration", "1s",
                "-o", trace)
        finally:
            daemon.terminate()
    assert daemon.returncode == 0
    assert {khz for _, khz in Trace(trace).frequencies_khz()} == {500000}
    assert counters(summary(trace))["GPU frequency limit"]["max"] == 5e9
