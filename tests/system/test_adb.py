"""--adb with the real adb and adbd. The GPU is a folder, and Android's commands are a script."""
import fcntl
import json
import os
import shutil

import pytest

from support.harness import BUILD, summary, wait_until, write_files
from support.phone import DEVELOPER, DEVFREQ, GPU, GRAPHICS, MACHINE, PORT, SERIAL, SHELL, Phone
from support.trace import Trace

APP = "com.example.game"


@pytest.fixture
def phone(tmp_path):
    with Phone(tmp_path) as booted:
        yield booted


def traces_on(phone):
    return list(phone.pushed.glob("traces/*"))


def start_recording(phone, *arguments):
    """Returns the process, and its pid as the computer sees it."""
    process = phone.spawn("/build/gputap", "--adb", "record", "-o", "run.pftrace", *arguments)
    wait_until(lambda: process.poll() is not None or (phone.work / "run.pftrace").exists())
    return process, (phone.work / "pid").read_text().strip()


def read_until(process, text):
    while text not in (line := process.stderr.readline()):
        assert line, f"it ended without saying {text!r}"


def record_a_new_frequency(phone, hz):
    """Waits until the trace on the device has it."""
    write_files(phone.folder, {f"{DEVFREQ}/cur_freq": hz})
    wait_until(lambda: hz // 1000 in frequencies(traces_on(phone)[0]))


def frequencies(trace):
    return {khz for _, khz in Trace(trace).frequencies_khz()}


def stop_on_the_device(phone):
    """Behind gputap's back, as the end of the duration would."""
    socket = (phone.pushed / "socket").read_text().strip()
    phone.run("adb", "shell", "/build/gputap-recorder", "stop", "--socket", socket)


def signal_daemon(phone, name):
    """The phone's pid namespace has no gputapd but its own."""
    phone.run("adb", "shell", "for comm in $(grep -lx gputapd /proc/[0-9]*/comm); do "
              f"kill -{name} $(echo $comm | cut -d/ -f3); done")


def install_service(phone):
    shutil.copy(BUILD / "gputapd", phone.root / "system_ext/bin")


def test_one_command_pushes_records_pulls_and_summarizes(phone):
    name = "it's a \"run\" $(id).pftrace"
    result = phone.gputap("record", "--duration", "500ms", "-o", name, "--format", "json")
    assert "using a pushed gputapd, as the shell user" in result.stderr
    report = json.loads(result.stdout)
    assert report["recording"]["duration_ns"] >= 490e6
    assert report == {**summary(phone.work / name), "file": name}
    assert frequencies(phone.work / name) == {500000}
    assert not traces_on(phone)
    assert phone.run("adb", "forward", "--list").stdout.strip() == ""


def test_several_may_be_the_first_to_use_a_device(phone):
    for _ in range(5):
        phone.run("sh", "-c", "seq 4 | xargs -P 4 -I N /build/gputap --adb list")
        shutil.rmtree(phone.pushed)


def test_a_stuck_fetch_can_be_terminated(phone):
    os.mkfifo(phone.work / "pipe")
    os.chown(phone.work / "pipe", DEVELOPER, DEVELOPER)
    assert "be a file" in phone.gputap("record", "--app", APP, "-o", "pipe", status=2).stderr

    with open(phone.work / "pipe", "r+b", buffering=0) as pipe:
        pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        process = phone.spawn("/build/gputap", "--adb", "record", "--duration", "100ms", "-o",
                              "pipe", "--force")
        wait_until(lambda: traces_on(phone))
        pid = (phone.work / "pid").read_text().strip()
        wait_until(lambda: phone.run("kill", pid, status=None) and process.poll() is not None)
    assert traces_on(phone)


def test_a_recording_goes_on_while_unplugged_and_is_fetched_after(phone):
    process, pid = start_recording(phone)
    phone.unplug()
    read_until(process, "is gone")
    record_a_new_frequency(phone, 700000000)
    phone.plug_in()
    read_until(process, "is back")
    phone.run("kill", "-INT", pid)
    assert process.wait() == 0, process.stderr.read()
    assert frequencies(phone.work / "run.pftrace") == {500000, 700000}


def test_pull_fetches_a_recording_that_was_left_behind(phone):
    process, pid = start_recording(phone)
    phone.unplug()
    read_until(process, "is gone")
    phone.run("kill", "-INT", pid)
    assert process.wait() == 1
    assert "gputap --adb pull" in process.stderr.read()
    assert not (phone.work / "run.pftrace").exists()

    record_a_new_frequency(phone, 700000000)
    phone.plug_in()
    phone.gputap("mark", "it's; `late`")
    phone.gputap("stop")
    phone.gputap("pull", "--remove", "-o", "my traces")
    (trace,) = (phone.work / "my traces").iterdir()
    assert frequencies(trace) == {500000, 700000}
    assert [mark.name for mark in Trace(trace).events("mark")] == ["it's; `late`"]
    assert not traces_on(phone)


def test_what_a_killed_daemon_wrote_is_fetched(phone):
    process, _ = start_recording(phone)
    record_a_new_frequency(phone, 700000000)
    signal_daemon(phone, "KILL")
    assert process.wait() == 1
    errors = process.stderr.read()
    assert "gputapd has exited" in errors and "run.pftrace holds" in errors
    assert 700000 in frequencies(phone.work / "run.pftrace")


@pytest.mark.parametrize("mishap", ["daemon dead", "daemon hung", "killed", "disk full"])
def test_old_file_outlasts_a_recording_that_fails(phone, mishap):
    phone.run("sh", "-c", "echo precious >run.pftrace")
    limit = ["prlimit", "--fsize=200"] if mishap == "disk full" else []
    process = phone.spawn(*limit, "/build/gputap", "--adb", "record", "--force", "-o",
                          "run.pftrace")
    partial = wait_until(lambda: list(phone.work.glob("*.partial")))[0]
    pid = (phone.work / "pid").read_text().strip()
    record_a_new_frequency(phone, 700000000)
    if mishap.startswith("daemon"):
        signal_daemon(phone, "KILL" if mishap == "daemon dead" else "STOP")
    else:
        phone.run("kill", "-KILL" if mishap == "killed" else "-INT", pid)
    errors = process.communicate(timeout=40)[1]
    assert process.returncode != 0 and (phone.work / "run.pftrace").read_text() == "precious\n"
    assert 700000 in frequencies(partial if mishap == "daemon dead" else traces_on(phone)[0])
    assert ("does not answer" in errors) == (mishap == "daemon hung")


def test_a_file_that_is_removed_while_recording_is_saved_again(phone):
    phone.gputap("record", "-o", "run.pftrace", "--", "sh", "-c", "sleep 0.1; rm run.pftrace")
    assert frequencies(phone.work / "run.pftrace") == {500000}


def test_pull_refuses_the_daemons_folder_on_a_device_that_shares_our_disk(phone):
    phone.gputap("start")
    phone.gputap("stop")
    for folder in phone.pushed, phone.pushed / "traces":
        folder.chmod(0o777)
    folder = f"/{phone.pushed.relative_to(phone.folder)}/traces"
    assert "daemon's own" in phone.gputap("pull", "--remove", "-o", folder, status=1).stderr
    assert len(traces_on(phone)) == 1


def test_a_command_on_the_computer_bounds_the_recording(phone):
    phone.gputap("record", "-o", "run.pftrace", "--", "sh", "-c",
                 "/build/gputap --adb mark here; exit 7", status=7)
    assert [mark.name for mark in Trace(phone.work / "run.pftrace").events("mark")] == ["here"]


def test_an_existing_file_is_kept_and_nothing_is_left_running(phone):
    write_files(phone.work, {"run.pftrace": "mine"})
    assert "--force" in phone.gputap("record", "-o", "run.pftrace", status=1).stderr
    assert (phone.work / "run.pftrace").read_text() == "mine\n"
    assert not traces_on(phone)


@pytest.mark.parametrize("owner, chosen", [
    ((0, GRAPHICS), "the installed service; it reads 2 sources, and a pushed gputapd 2"),
    ((SHELL, 0), "a pushed gputapd, as the shell user; it reads 3 sources, and the installed"),
])
def test_the_daemon_that_reads_more_is_used(phone, owner, chosen):
    install_service(phone)
    limit = write_files(phone.folder, {f"{DEVFREQ}/max_freq": 800000000}) / DEVFREQ / "max_freq"
    os.chown(limit, *owner)
    limit.chmod(0o440)
    assert chosen in phone.gputap("record", "--duration", "200ms", "-o", "run.pftrace").stderr
    assert set(Trace(phone.work / "run.pftrace").values("GPU frequency limit")) == {800e6}


def test_stop_and_pull_go_to_the_daemon_that_has_the_recording(phone):
    install_service(phone)
    phone.gputap("--socket", "pushed", "start")
    limit = write_files(phone.folder, {f"{DEVFREQ}/max_freq": 800000000}) / DEVFREQ / "max_freq"
    os.chown(limit, 0, GRAPHICS)
    limit.chmod(0o440)
    assert "using the installed service" in phone.gputap("list").stderr
    assert "pushed" in phone.gputap("stop").stderr
    assert "copied" in phone.gputap("pull").stdout


def test_unlock_sets_a_switch_while_recording_if_the_shell_may(phone):
    write_files(phone.folder, {f"{GPU}/uevent": "DRIVER=panthor", f"{GPU}/profiling": 0})
    assert "adb root" in phone.gputap("record", "--unlock", status=1).stderr

    switch = phone.folder / GPU / "profiling"
    os.chown(switch, SHELL, SHELL)
    result = phone.gputap("record", "--unlock", "-q", "--", "cat", f"/{GPU}/profiling")
    assert (result.stdout, switch.read_text()) == ("3\n", "0\n")


def test_the_device_puts_a_switch_back_by_itself(phone):
    write_files(phone.folder, {f"{GPU}/uevent": "DRIVER=panthor", f"{GPU}/profiling": 0})
    switch = phone.folder / GPU / "profiling"
    os.chown(switch, SHELL, SHELL)
    process = phone.spawn("/build/gputap", "--adb", "record", "--unlock", "--",
                          "sh", "-c", "kill -KILL $PPID")
    assert process.wait() != 0 and switch.read_text() == "3\n"
    stop_on_the_device(phone)
    wait_until(lambda: switch.read_text() == "0\n")


def test_each_unusable_device_gets_its_own_message(phone):
    write_files(phone.data, {"properties/machine": "riscv64"})
    assert "the device is riscv64" in phone.gputap("list", status=1).stderr
    write_files(phone.data, {"properties/machine": MACHINE})

    phone.plug_in(f"localhost:{PORT}")
    assert "several devices" in phone.gputap("list", status=1).stderr
    assert "GPU frequency" in phone.gputap(f"--adb={SERIAL}", "list").stdout
    assert f"no device other, only {SERIAL}" in phone.gputap("--adb=other", "list", status=1).stderr
    phone.unplug()
    assert "adb sees no device;" in phone.gputap("list", status=1).stderr


# Answers adb's greeting, and its signature, with a challenge, as a locked phone does.
LOCKED_PHONE = """
import socket, struct
server = socket.create_server(("127.0.0.1", 5601))
print(flush=True)
connection = server.accept()[0]
code = int.from_bytes(b"AUTH", "little")
while header := connection.recv(24, socket.MSG_WAITALL):
    command, kind, _, size = struct.unpack_from("<4s3I", header)
    connection.recv(size, socket.MSG_WAITALL)
    if (command, kind) != (b"AUTH", 3):
        connection.sendall(struct.pack("<6I20x", code, 1, 0, 20, 0, code ^ 0xffffffff))
"""


def test_an_unauthorized_device_is_named(phone):
    phone.unplug()
    phone.spawn("python3", "-c", LOCKED_PHONE).stdout.readline()
    phone.spawn("adb", "connect", "127.0.0.1:5601")
    wait_until(lambda: "unauthorized" in phone.run("adb", "devices").stdout)
    assert "allow USB debugging" in phone.gputap("list", status=1).stderr
