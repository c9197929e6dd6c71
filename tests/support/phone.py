"""Debian's adbd in a root that passes for a phone's, and a computer that talks to it.

That adbd lets anyone in. So it and adb's server run only here: not as root, in network and pid
namespaces of their own, and without vsock.
"""
import os
import pathlib
import shlex
import shutil
import subprocess

from support.harness import BUILD, REPO, wait_until, write_files
from support.system import need_namespaces, need_programs, need_tool

SHELL, DEVELOPER, GRAPHICS = 2000, 2001, 1003
PORT = 5599
SERIAL = f"127.0.0.1:{PORT}"
MACHINE = os.uname().machine
NAMESPACES = ["--net", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc"]
GPU = "sys/class/drm/card0/device"
DEVFREQ = f"{GPU}/devfreq/gpu"


class Phone:
    """`gpu` is a fake whose root is `folder`. The tracer has `sources`; with None there is none."""

    def __init__(self, folder, gpu=None, sources=None, **properties):
        need_namespaces(*NAMESPACES)
        need_programs("ip", "nsenter", "setpriv", "mksh", "toybox")
        tools = [need_tool("adb"), *([] if sources is None else [need_tool("perfetto")])]
        self.gpu, self.has_tracer = gpu, sources is not None
        self.tracer_files = folder / "data/misc/perfetto-traces"
        write_files(folder / "data/properties", {
            "machine": MACHINE, "sources": " ".join(sources or ()), **properties})
        self.folder, self.data, self.work = folder, folder / "data", folder / "work"
        self.pushed = self.data / f"local/tmp/gputap-{SHELL}"
        self._fill_folders()
        self.variables = {
            "PATH": "/adb/usr/lib/android-sdk/platform-tools:/usr/bin:/usr/sbin:/bin:/sbin",
            "LD_LIBRARY_PATH": f"/adb/usr/lib/{MACHINE}-linux-gnu/android",
            "HOME": "/work", "GPUTAP_DEVICE_DIR": "/work/device", "ADBD_PORT": str(PORT),
            "ADB_MDNS": "0", "ADB_USB": "0", "ADB_EMU": "0",
            "PERFETTO_PRODUCER_SOCK_NAME": "/dev/socket/traced_producer",
            "PERFETTO_CONSUMER_SOCK_NAME": "/dev/socket/traced_consumer",
        }
        with open(folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                ["unshare", *NAMESPACES, BUILD / "tests/system/programs/no_vsock",
                 REPO / "tests/system/phone/boot", folder, BUILD, *tools],
                env=self.variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _fill_folders(self):
        for name in ("root", "data/local/tmp", "data/settings", "data/user/0/com.example.game",
                     "data/misc/perfetto-traces"):
            (self.folder / name).mkdir(parents=True)
        self.products = self.work / "device" / MACHINE
        self.products.mkdir(parents=True)
        shutil.copy(BUILD / "gputapd", self.products)
        owned = self.folder if self.gpu else self.data
        for path in owned, *owned.rglob("*"):
            os.chown(path, SHELL, SHELL, follow_symlinks=False)
        os.chown(self.work, DEVELOPER, DEVELOPER)
        if self.gpu:
            self._load_driver()
        else:
            write_files(self.folder, {f"{GPU}/uevent": "DRIVER=lima\nOF_FULLNAME=/gpu",
                                      f"{DEVFREQ}/cur_freq": 500000000})

    def _load_driver(self):
        """What is pushed becomes a script, which preloads the driver and the policy."""
        variables = [f"{name}={value}".replace(str(BUILD), "/build")
                     for name, value in {**self.gpu.env, "FAKE_ROOT": "/gpu"}.items()
                     if name.startswith(("FAKE_", "LD_PRELOAD"))]
        for name, built in ("gputapd", "gputapd"), ("gputap", "gputap-recorder"):
            (self.products / name).write_text(
                f'#!/bin/sh\nexec env {shlex.join(variables)} /build/{built} --root /gpu "$@"\n')

    def _has_booted(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        for status in pathlib.Path("/proc").glob("[0-9]*/status"):
            try:
                if f"\nPPid:\t{self.process.pid}\n" in status.read_text():
                    self.init_pid = status.parent.name
                    self.root = status.parent / "root"
                    return (self.root / "system/bin/init.py").exists() and (
                        not self.has_tracer or (self.data / "producers.ready").exists())
            except OSError:
                continue

    def spawn(self, *command):
        """On the computer, in self.work."""
        return subprocess.Popen(
            ["nsenter", "--target", self.init_pid, "--net", "--pid", "--mount", "--root",
             "--wdns=/work", "/build/tests/system/programs/no_vsock", "setpriv",
             f"--reuid={DEVELOPER}", f"--regid={DEVELOPER}", "--clear-groups",
             "sh", "-c", 'echo $$ >pid && exec "$@"', "sh", *map(str, command)],
            env=self.variables, text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE)

    def run(self, *command, status=0):
        process = self.spawn(*command)
        output, errors = process.communicate()
        assert status in (None, process.returncode), f"exit {process.returncode}\n{errors}"
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def gputap(self, *arguments, status=0):
        return self.run("/build/gputap", "--adb", *arguments, status=status)

    def plug_in(self, serial=SERIAL):
        wait_until(lambda: "connected" in self.run("adb", "connect", serial, status=None).stdout)
        self.run("adb", "-s", serial, "wait-for-device")

    def unplug(self):
        self.run("adb", "disconnect")

    def restart_adbd(self):
        request = self.data / "properties/ctl.restart"
        request.write_text("adbd")
        wait_until(lambda: not request.exists())

    def __enter__(self):
        try:
            wait_until(self._has_booted)
            self.plug_in()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
