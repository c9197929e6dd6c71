"""The full-screen view of `gputap top`, in tmux."""
import os
import pathlib
import re
import signal

import pytest

from support.board import TEMPERATURE, Board
from support.frames import WRITTEN, Ring, frame_record, now_ns
from support.harness import BUILD, Daemon, counters, summary, wait_until
from support.nvidia import MIB, Machine, Process
from support.terminal import Terminal
from support.trace import eventually

COLOR = r"\x1b\[(\d+;)*3[0-7]m"


def top(folder, *arguments, **options):
    return Terminal(folder, BUILD / "gputap", "top", "--period", "100ms", *arguments, **options)


def line(screen, start):
    return next((text for text in screen.splitlines() if text.lstrip().startswith(start)), "")


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path)


def test_all_of_a_gpu_fits_in_80_by_24_and_the_rest_scrolls(tmp_path):
    machine = Machine(tmp_path, gpm=1, reasons=4, corrected_rows=0, uncorrected_rows=0)
    machine.set_processes(*(Process("C", pid, pid * MIB) for pid in range(100, 140)),
                          Process("C", 7, MIB, sm=40))
    machine.write({"/proc/7/cmdline": "a\x1b[2J\x1b]2;title\x07漢\0".encode(),
                   "/proc/7/status": "Name:\ta\nUid:\t1000", "/proc/7/cgroup": "0::/jobs/train"})
    with top(tmp_path, "--root", machine.root, env=machine.env) as terminal:
        wanted = ["NVIDIA Test GPU (nvidia 580.95.05, 0000:01:00.0)", "GPU-5eed0000", "61 %",
                  "1410 MHz", "4.88 / 8 GiB", "120 / 250 W", "64 C", "tensor 5 %", "DRAM 10 %",
                  "throttled by power 100 %", "Uncorrected ECC errors 2", "more below", "q quit"]
        row = ["7", "1000", "40", "%", "1", "MiB", "a?[2J?]2;title?漢", "/jobs/train"]
        terminal.wait_for(lambda screen: all(text in screen for text in wanted) and
                          line(screen, "7 ").split() == row)
        assert re.search(COLOR, terminal.screen("-e"))
        terminal.press("s")
        terminal.wait_for(lambda screen: "139 MiB" in screen and "/jobs/train" not in screen)
        terminal.press("s", "c")
        terminal.wait_for("memory_temperature 71 C")
        terminal.press("NPage", "NPage", "NPage")
        terminal.wait_for(lambda screen: "100 MiB" in screen and "more below" not in screen)
        terminal.press("Up")
        terminal.wait_for("1 more below")


def test_it_follows_the_size_and_gives_many_gpus_a_row_each(tmp_path, board):
    for card in range(1, 8):
        board.add_gpu(card, f"0000:0{card + 1}:00.0", mhz=300 + card)
    with top(tmp_path, "--root", board.root, size=(80, 16)) as terminal:
        terminal.wait_for(lambda screen: "307 MHz" in line(screen, "7 "))
        assert "GPU 7: " not in terminal.screen()
        terminal.resize(80, 24)
        assert not line(terminal.wait_for("GPU 7: "), "Clock")
        for size in (1, 1), (10, 3), (150, 60):
            terminal.resize(*size)
        terminal.wait_for(lambda screen: "GPU 7: " in screen and len(line(screen, "Clock")) == 150
                          and screen.splitlines()[59].startswith("q quit"))


@pytest.mark.parametrize("variables", [{"TERM": "vt100"}, {"NO_COLOR": "1"}])
def test_a_gap_is_blank_in_a_graph_with_no_color_and_only_ascii(tmp_path, board, variables):
    # There is room for only one row of each graph.
    with top(tmp_path, "--root", board.root, LC_ALL="C", size=(80, 12), **variables) as terminal:
        terminal.wait_for(lambda screen: line(screen, "Temp").endswith("-"))
        board.set(TEMPERATURE, 900000)
        screen = terminal.wait_for("gap: the device gave an impossible value")
        assert line(screen, "Temp").split()[1] == "-"
        terminal.wait_for(lambda screen: len(line(screen, "Temp")) < 78)
        board.set(TEMPERATURE, 100000)
        screen = terminal.wait_for(lambda screen: line(screen, "Temp").endswith("#"))
        assert re.search(r" +#+$", line(screen, "Temp")) and screen.isascii()
        assert not re.search(COLOR, terminal.screen("-e"))


def test_an_app_has_graphs_of_its_frames_that_grow_with_the_screen(tmp_path, board):
    with Daemon(*board.daemon_arguments()) as daemon:
        with top(tmp_path, "--socket", daemon.socket, size=(80, 40)) as terminal:
            terminal.wait_for("500 MHz")
            with Ring(f"{daemon.socket}-frames") as ring:
                def shows_frames(screen):
                    ring.write(frame_record(now_ns(), 1, 4 * 10**6, 20 * 10**6,
                                            number=ring[WRITTEN] + 1))
                    return re.search(r"Frames of app.*\n +FPS +50 .*▇\n +mean +50 .*█\n"
                                     r"(.*\n)+ +GPU +4 ms", screen)
                terminal.wait_for(shows_frames)
            terminal.wait_for(lambda screen: "Frames of" not in screen)


@pytest.mark.parametrize("end", ["q", "C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_the_terminal_is_put_back(tmp_path, board, end):
    with top(tmp_path, "--root", board.root) as terminal:
        terminal.wait_for("500 MHz")
        if isinstance(end, str):
            terminal.press(end)
        else:
            os.kill(terminal.pid(), end)
        assert "MHz" not in terminal.wait_for("exit 0") and terminal.is_as_before()


def test_a_terminal_that_cannot_move_its_cursor_gets_text(tmp_path, board):
    with top(tmp_path, "--root", board.root, TERM="dumb") as terminal:
        assert "q quit" not in terminal.wait_for(lambda screen: screen.count("500 MHz") > 1)


def test_the_loss_of_the_daemon_is_told_after_the_view(tmp_path, board):
    with Daemon(*board.daemon_arguments()) as daemon:
        with top(tmp_path, "--socket", daemon.socket) as terminal:
            terminal.wait_for("500 MHz")
            daemon.process.terminate()
            assert "gputapd has stopped" in terminal.wait_for("exit 1")
            assert terminal.is_as_before()


def start_recording(terminal):
    """Returns the trace once it has samples."""
    known = set(terminal.folder.glob("*.pftrace"))
    terminal.wait_for("r record")
    terminal.press("r")
    terminal.wait_for("RECORDING")
    [trace] = wait_until(lambda: set(terminal.folder.glob("*.pftrace")) - known)
    eventually(trace, lambda so_far: len(so_far.values("GPU temperature")) > 1)
    return trace


def assert_whole(trace):
    report = summary(trace)
    assert report["recording"]["finished"] and counters(report)["GPU temperature"]["avg"] == 40


@pytest.mark.parametrize("has_daemon", [False, True])
def test_a_key_starts_and_stops_a_recording(tmp_path, board, has_daemon):
    with Daemon(*board.daemon_arguments()) as daemon:
        place = ["--socket", daemon.socket] if has_daemon else ["--root", board.root]
        with top(tmp_path, *place) as terminal:
            first = start_recording(terminal)
            terminal.press("r")
            terminal.wait_for(f"wrote {first.name}")
            second = start_recording(terminal)
            terminal.press("q")
            assert f"wrote {second.name}" in terminal.wait_for("exit 0")
    assert_whole(first)
    assert_whole(second)


def test_a_recording_ends_with_a_view_that_is_killed(tmp_path, board):
    with Daemon(*board.daemon_arguments()) as daemon:
        with top(tmp_path, "--socket", daemon.socket) as terminal:
            trace = start_recording(terminal)
            os.kill(terminal.pid(), signal.SIGKILL)
            wait_until(lambda: not daemon.query("status"))
    wait_until(lambda: summary(trace)["recording"]["finished"])


def test_it_ends_when_its_terminal_is_closed(tmp_path, board):
    with top(tmp_path, "--root", board.root) as terminal:
        terminal.wait_for("500 MHz")
        name = pathlib.Path(f"/proc/{terminal.pid()}/exe")
    wait_until(lambda: not name.exists())
