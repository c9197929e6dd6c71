"""What Android's init does for us: runs adbd as the shell user, the tracer, and gputapd.rc."""
import contextlib
import os
import pathlib
import signal
import socket
import subprocess
import time

import game

SHELL, NOBODY, GRAPHICS = 2000, 9999, 1003
PROPERTIES = pathlib.Path("/data/properties")

# adbd's commands get mksh for a shell, and nothing on their path but Android's own.
ADBD = f"""mount --bind /bin/mksh /bin/sh && exec setpriv --reuid={SHELL} --regid={SHELL} \
--clear-groups env PATH=/system/bin /adb/usr/lib/android-sdk/platform-tools/adbd"""


def start_service():
    traces = pathlib.Path("/data/misc/gputapd")
    traces.mkdir(0o750, parents=True)
    os.chown(traces, NOBODY, SHELL)
    with socket.socket(socket.AF_UNIX) as control:
        control.bind("/dev/socket/gputapd")
        os.chown("/dev/socket/gputapd", 0, SHELL)
        os.chmod("/dev/socket/gputapd", 0o660)
        subprocess.Popen(
            ["/system_ext/bin/gputapd", "--group", str(SHELL), "--trace-dir", traces,
             "--frames", "no"], user=NOBODY, group=NOBODY, extra_groups=[GRAPHICS, SHELL],
            pass_fds=[control.fileno()], env={"ANDROID_SOCKET_gputapd": str(control.fileno())})


def start_adbd():
    subprocess.Popen(["unshare", "--mount", "--propagation=unchanged", "sh", "-c", ADBD])


def restart_adbd():
    """init kills a service's whole cgroup, which no process that the shell starts can leave."""
    for process in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"\nUid:\t{SHELL}\t" in (process / "status").read_text():
                os.kill(int(process.name), signal.SIGKILL)
    time.sleep(0.2)
    start_adbd()


def start_game():
    process = subprocess.Popen([game.PACKAGE, "infinity"], executable="/bin/sleep", user=game.UID)
    pathlib.Path("/data/game.pid").write_text(str(process.pid))


def start_tracer(sources):
    subprocess.Popen(["traced"], umask=0)
    subprocess.Popen(["/usr/bin/python3", "-B", "/system/bin/producer.py", *sources])


if os.path.exists("/data/game.json"):
    start_game()
if os.path.exists("/system/bin/traced"):
    start_tracer((PROPERTIES / "sources").read_text().split())
start_adbd()
while True:
    time.sleep(0.05)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    if (PROPERTIES / "gputapd.start").exists() and not os.path.exists("/dev/socket/gputapd"):
        start_service()
    if (PROPERTIES / "ctl.restart").exists():
        restart_adbd()
        (PROPERTIES / "ctl.restart").unlink()
