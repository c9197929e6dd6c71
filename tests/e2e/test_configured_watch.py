"""The flight recorder of the configuration file, when something that it names is missing."""
import os
import socket
import subprocess

import pytest

from support.board import TEMPERATURE, now_ns
from support.frames import Ring, frame_record
from support.harness import BUILD, Daemon, wait_until
from support.trace import eventually

HOT = "watch-after = 0s\nwatch-on = temperature > 90\n"


def configured(board, text, *arguments, **options):
    config = board.root.parent / "gputapd.conf"
    config.write_text(text, encoding="utf-8")
    return Daemon(*board.daemon_arguments("--config", config, *arguments), **options)


def waiting(daemon):
    watch, = wait_until(lambda: daemon.query("status"))
    return watch["waiting"] or ""


def wait_for_trigger(daemon, name):
    def has_fired():
        path = daemon.query("status")[0]["path"]
        return path and name.encode() in open(path, "rb").read() and path
    eventually(wait_until(has_fired), lambda t: t.events("trigger")[-1].name == name)


def test_other_rules_run_while_status_says_which_wait(board):
    lacking = ["GPU temperture > 90", "GPU frequency > 90W", "reset", "frame > 250ms"]
    text = HOT + "".join(f"watch-on = {rule}\n" for rule in lacking) + "watch-counters = GPU bussy"
    with configured(board, text, "--frames", "no") as daemon:
        said = waiting(daemon)
        assert all(f'"{name}"' in said for name in [*lacking, "GPU bussy"]), said
        assert '"temperature > 90"' not in said and lacking[0] in daemon.log.read_text()
        board.set(TEMPERATURE, 95000)
        wait_for_trigger(daemon, "temperature > 90")


def test_rule_works_once_its_gpu_has_come(board):
    board.remove_gpu(0)
    with configured(board, HOT + "watch-gpu = 0") as daemon:
        assert "no GPU 0" in waiting(daemon) and "temperature > 90" in waiting(daemon)
        board.add_gpu(0, "0000:01:00.0")
        board.set(TEMPERATURE, 95000)
        wait_for_trigger(daemon, "temperature > 90")
        assert not waiting(daemon)


def test_frames_socket_is_taken_once_it_is_free(board):
    name = f"@gputap-test-{os.urandom(8).hex()}"
    holder = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    holder.bind(f"\0{name[1:]}-frames")
    holder.listen()
    with holder, configured(board, HOT + "watch-on = frame > 250ms", socket_name=name) as daemon:
        assert '"frame > 250ms"' in waiting(daemon) and f"{name}-frames" in waiting(daemon)
        board.set(TEMPERATURE, 95000)
        wait_for_trigger(daemon, "temperature > 90")

        holder.close()
        wait_until(lambda: not waiting(daemon))
        with Ring(f"{name}-frames") as ring:
            ring.write(frame_record(now_ns(), interval_ns=10**9))
            wait_for_trigger(daemon, "frame > 250ms")


@pytest.mark.parametrize("line, cause", [
    ("watch-keep = 2h", "at most 1h"), ("watch-period = 1us", "100us"), ("watch-buffer = 2G", "1G"),
    ("watch-on = temperature > 90,5", "comma"), ("watch-on = stall\n" * 64, "64 rules"),
])
def test_setting_that_can_never_work_ends_the_daemon(tmp_path, line, cause):
    config = tmp_path / "gputapd.conf"
    config.write_text(HOT + line)
    result = subprocess.run([BUILD / "gputapd", "--config", config, "--socket", tmp_path / "s"],
                            capture_output=True, text=True, timeout=20)
    assert result.returncode == 2 and cause in result.stderr
    assert f"gputapd.conf:{2 + len(line.splitlines())}:" in result.stderr


def test_no_break_space_is_a_space(board):
    with configured(board, "watch-on = GPU temperature > 90".replace(" ", "\u00a0")) as daemon:
        assert not waiting(daemon)


def test_counters_may_be_named_by_key(daemon):
    assert daemon.query("start", "--counters", "temperature,frequency_limit")[0]["counters"] == 2
