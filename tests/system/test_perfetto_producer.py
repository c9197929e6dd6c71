"""gputapd --perfetto, with Debian's traced and perfetto."""
import pathlib
import signal
import sys
import time

import pytest

from support import desktop, frames
from support.adreno_expected import expected_counters
from support.board import TEMPERATURE, Board, now_ns, wake_ups
from support.fake_adreno import FakeKgsl
from support.fake_gpu import averages, listed
from support.fake_mali import FakeKbase
from support.harness import BUILD, counters, summary, wait_until
from support.system import need_namespaces, run
from support.trace import Trace
from support.traced import Traced, config, losses, running, serving, ticks, wait_for_recordings
from system import test_perfetto_ui

MS = 10**6

ui = test_perfetto_ui.ui


@pytest.fixture
def gpu(tmp_path):
    return FakeKgsl(tmp_path / "root")


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path)


def record(traced, daemon, text, seconds=0.3):
    with traced.recording(text) as path:
        wait_for_recordings(daemon, seconds=seconds)
    assert not losses(path)
    return path


def names(path):
    return {name for _, name in Trace(path).specs}


def stays_asleep(daemon):
    before = wake_ups(daemon.process.pid)
    time.sleep(2.2)
    return wake_ups(daemon.process.pid) == before


def test_perfetto_lists_the_source_with_every_counter_that_fits(tmp_path, gpu):
    with serving(tmp_path, gpu) as (traced, daemon):
        assert any(line.split()[:2] == [b"gpu.counters", b"gputapd"]
                   for line in traced.query("--query").splitlines())
        descriptor = traced.offered()
        offered = {spec.name: spec.select_by_default for spec in descriptor.specs}
        everything = {name: row["default"] for name, row in listed(gpu).items()}
        # Android's CTS turns on all that is offered, so these twelve are chosen by name.
        others = everything.keys() - offered.keys()
        assert len(others) == 12 and not any(everything[name] for name in others)
        assert names(record(traced, daemon, config(names=others), 0.1)) == others
    assert offered.items() <= everything.items()
    assert descriptor.supports_counter_name_globs


def test_a_trace_has_the_right_values_and_loses_nothing(tmp_path, gpu):
    with serving(tmp_path, gpu) as (traced, daemon):
        text = config(names=["*"], more="duration_ms: 1500 flush_period_ms: 200")
        with traced.recording(text) as path:
            pass
        assert not running(daemon) and gpu.cells["reserved"] == 0
    assert not losses(path)
    expected = {**expected_counters(gpu.chip, 50), "GPU busy": 50, "GPU frequency": 600e6,
                "GPU temperature": 47.3, "GPU memory": 303 << 20}
    measured = averages(path)
    assert {name: measured[name] for name in expected} == pytest.approx(expected, rel=0.01)

    recording = summary(path)["recording"]
    assert recording["finished"] and recording["dropped"] == 0
    assert len(ticks(path)) == pytest.approx(recording["ticks"], rel=0.1)


@pytest.mark.parametrize("page_kb, size_kb", [(4, 4), (32, 128)])
def test_packets_span_chunks_and_outgrow_the_shared_memory(tmp_path, page_kb, size_kb):
    layout = (f'producers {{ producer_name: "gputapd" page_size_kb: {page_kb} '
              f'shm_size_kb: {size_kb} }}')
    with serving(tmp_path, FakeKbase(tmp_path / "root")) as (traced, daemon):
        offered = {spec.name for spec in traced.offered().specs}
        path = record(traced, daemon, config(MS, names=["*"], more=layout))
    assert max(packet.ByteSize() for packet in Trace(path).packets) > 4096
    assert set(averages(path)) == offered
    assert averages(path)["GPU active cycles"] == pytest.approx(760e6, rel=0.01)


def test_the_perfetto_ui_has_the_values(tmp_path, gpu, ui):
    with serving(tmp_path, gpu) as (traced, daemon):
        path = record(traced, daemon, config())
    ui.open(path)
    ui.save_screenshot("through-traced")
    assert not ui.import_errors()
    peaks = dict(ui.query("select name, max(value) from counter "
                          "join gpu_counter_track track on track.id = track_id group by name"))
    assert peaks == pytest.approx({name: row["max"] or 0
                                   for name, row in counters(summary(path)).items()})
    assert {"GPU busy", "Vertices"} <= ui.track_names()


def test_counters_are_chosen_by_id_name_and_glob(tmp_path, gpu):
    with serving(tmp_path, gpu) as (traced, daemon):
        specs = {spec.name: spec for spec in traced.offered().specs}
        for choice, expected in [
                ({}, {name for name, spec in specs.items() if spec.select_by_default}),
                ({"ids": [specs["Vertices"].counter_id]}, {"Vertices"}),
                ({"names": ["gpu BUSY", "Memory * bandwidth", "raw.SP.1"]},
                 {"GPU busy", "Memory read bandwidth", "Memory write bandwidth", "raw.SP.1"})]:
            assert names(record(traced, daemon, config(**choice), 0.1)) == expected


def test_the_trace_names_what_was_asked_for_in_vain(tmp_path, gpu):
    with serving(tmp_path, gpu) as (traced, daemon):
        path = record(traced, daemon, config(ids=[999], names=["GPU busy", "Warp drive"]))
        assert names(path) == {"GPU busy"}
        assert [source["reason"] for source in summary(path)["recording"]["sources_off"]] == [
            'no counter matches id 999, "Warp drive"']

        with traced.recording(config(names=["Tachyons"], more="duration_ms: 300")) as path:
            pass
    assert not ticks(path) and not losses(path)
    assert "Tachyons" in Trace(path).events("obstacle")[0].annotations["reason"]


@pytest.mark.parametrize("asked, taken", [(0, 10 * MS), (1, MS // 10), (2**63, 3600_000 * MS)])
def test_a_period_that_is_absent_or_out_of_range_is_made_usable(tmp_path, board, asked, taken):
    with serving(tmp_path, board) as (traced, daemon):
        path = record(traced, daemon, config(asked), 0.05)
    assert summary(path)["recording"]["period_ns"] == taken


def test_traces_run_at_once_with_their_own_counters_and_periods(tmp_path, gpu):
    with serving(tmp_path, gpu) as (traced, daemon):
        with traced.recording(config(2 * MS, names=["Vertices"]), "quick") as quick:
            with traced.recording(config(50 * MS, names=["Fragments"]), "slow") as slow:
                wait_for_recordings(daemon, 2, 0.6)
                daemon.run("record", "--duration", "200ms", "-o", tmp_path / "own")
            wait_for_recordings(daemon, 1)
    expected = expected_counters(gpu.chip, 50)
    for path, name, period in (quick, "Vertices", 2 * MS), (slow, "Fragments", 50 * MS):
        assert not losses(path)
        assert averages(path) == pytest.approx({name: expected[name]}, rel=0.01)
        times = [packet.timestamp for packet in ticks(path)]
        gaps = sorted(b - a for a, b in zip(times, times[1:]))
        assert gaps[len(gaps) // 2] == pytest.approx(period, rel=0.1)
    assert averages(tmp_path / "own")["Vertices"] == pytest.approx(expected["Vertices"], rel=0.01)


def test_a_gap_is_neither_covered_by_the_next_value_nor_counted_as_zero(tmp_path, board):
    with serving(tmp_path, board) as (traced, daemon), traced.recording(config()) as path:
        wait_for_recordings(daemon, seconds=0.5)
        board.set(TEMPERATURE, "junk")
        time.sleep(0.8)
        board.set(TEMPERATURE, 40000)
        time.sleep(1.5)
    samples = Trace(path).samples("GPU temperature")
    (begin, _), *gap = [samples[i + step] for i, (_, value) in enumerate(samples)
                        for step in (-1, 0) if value == 0]
    assert gap[-1][0] - begin > 500 * MS and samples[-1][1] == 40
    temperature = counters(summary(path))["GPU temperature"]
    assert temperature["min"] == temperature["avg"] == 40
    assert temperature["covered_ns"] == samples[-1][0] - samples[0][0] - (gap[-1][0] - begin)
    assert Trace(path).events("gap")


def test_a_gap_beside_zeros_gives_the_figures_of_our_own_trace(tmp_path, board):
    root = board.root = tmp_path / "radeon"
    desktop.card(root, "amdgpu", gpu_busy_percent=0)
    with serving(tmp_path, board) as (traced, daemon):
        own = daemon.query("start", "--counters", "GPU busy", "--period", "5ms")[0]["path"]
        with traced.recording(config(names=["GPU busy"])) as path:
            wait_for_recordings(daemon)
            for value in 0, "junk", 0, 80, "junk", 0, 40, 0:
                desktop.card(root, "amdgpu", gpu_busy_percent=value)
                time.sleep(0.25)
        daemon.run("stop")

    def lost_and_done(trace):
        busy = counters(summary(trace))["GPU busy"]
        samples = Trace(pathlib.Path(trace)).samples("GPU busy")
        return (samples[-1][0] - samples[0][0] - busy["covered_ns"],
                busy["avg"] * busy["covered_ns"])

    assert lost_and_done(own)[0] > 300 * MS
    assert lost_and_done(path) == pytest.approx(lost_and_done(own), rel=0.1)
    assert [len(p.gpu_info.gpus) for p in Trace(path).packets if p.HasField("gpu_info")] == [1]


def test_a_ring_buffer_that_wraps_keeps_the_names(tmp_path, gpu):
    text = config(MS, buffer_kb=512, more="incremental_state_config { clear_period_ms: 200 }")
    with serving(tmp_path, gpu) as (traced, daemon), traced.recording(text) as path:
        wait_until(lambda: any(r["bytes"] > 800_000 for r in running(daemon)))
    assert set(losses(path)) == {"chunks_overwritten"}
    assert averages(path)["GPU busy"] == pytest.approx(50, rel=0.01)
    assert summary(path)["recording"]["device"]["gpus"][0]["name"] == "Adreno 740"


def test_frames_and_marks_come_along(tmp_path, board):
    with serving(tmp_path, board) as (traced, daemon), traced.recording(config()) as path:
        wait_for_recordings(daemon)
        with frames.Ring(daemon.socket + "-frames") as ring:
            ring.write(frames.frame_record(now_ns(), cpu_ns=1000, gpu_ns=4 * MS))
            wait_until(ring.is_drained)
        daemon.run("mark", "level 2")
    report = summary(path)
    assert [(row["count"], row["gpu_ms"]["max"]) for row in report["frames"]] == [(1, 4)]
    assert [mark["name"] for mark in report["marks"]] == ["level 2"]


def test_a_traced_that_stands_still_costs_samples_which_are_counted(tmp_path, gpu):
    text = config(MS // 10, names=["*"], buffer_kb=65536)
    with serving(tmp_path, gpu) as (traced, daemon), traced.recording(text) as path:
        wait_for_recordings(daemon)
        traced.process.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: (r := running(daemon)[0])["bytes"] > 8 << 20 and r["dropped"], 60)
            time.sleep(0.3)
            stuck_at = running(daemon)[0]["bytes"]
        finally:
            traced.process.send_signal(signal.SIGCONT)
        wait_until(lambda: running(daemon)[0]["bytes"] > stuck_at + 100_000)
    assert stuck_at < 12 << 20 and not losses(path)
    assert summary(path)["recording"]["dropped"] > 0
    assert "samples were dropped" in {gap.name for gap in Trace(path).events("gap")}
    assert averages(path)["GPU busy"] == pytest.approx(50, rel=0.02)


def test_it_sleeps_until_traced_appears_and_again_once_registered(tmp_path, gpu):
    with Traced(tmp_path) as traced, traced.daemon(gpu, "--perfetto=gpu.counters.x") as daemon:
        wait_until(lambda: "waiting for traced" in daemon.log.read_text())
        wait_until(lambda: stays_asleep(daemon))

        traced.start()
        wait_until(lambda: traced.offered("gpu.counters.x"))
        assert not traced.offered("gpu.counters")
        assert "GPU busy" in names(record(traced, daemon, config(source="gpu.counters.x")))
        wait_until(lambda: stays_asleep(daemon))
        process = pathlib.Path(f"/proc/{daemon.process.pid}")
        held = [link.readlink() for link in process.glob("fd/*")]
        assert not [path for path in held if {"dev", "sys"} & set(path.parts[2:])]
        threads = sorted(path.read_text() for path in process.glob("task/*/comm"))
        assert threads == ["gputap-worker\n", "gputapd\n"]


LISTEN_LATER = """
import os, socket, subprocess, sys
os.chdir(sys.argv[1])
for folder in "/run", "/tmp":
    subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)
daemon = subprocess.Popen(["./gputapd", "--socket", "/run/control", "--root", "/run", "--perfetto"],
                          stderr=subprocess.PIPE)
next(line for line in daemon.stderr if b"waiting for traced" in line)
os.makedirs(os.path.dirname(sys.argv[2]), exist_ok=True)
listener = socket.create_server(sys.argv[2], family=socket.AF_UNIX)
assert b"ProducerPort" in listener.accept()[0].recv(100)
"""


@pytest.mark.parametrize("path", ["/run/perfetto/traced-producer.sock", "/tmp/perfetto-producer"])
def test_the_usual_sockets_are_found(path):
    """In a /run and a /tmp of the test's own."""
    isolation = ["--mount", "--pid", "--fork", "--kill-child"]
    need_namespaces(*isolation)
    run("env", "-u", "PERFETTO_PRODUCER_SOCK_NAME", "unshare", *isolation, sys.executable, "-c",
        LISTEN_LATER, BUILD, path, timeout=30)


def test_the_daemon_outlives_traced_and_joins_the_next(tmp_path, gpu):
    with serving(tmp_path, gpu) as (traced, daemon):
        daemon.run("start", "--counters", "GPU busy")
        with traced.recording(config(MS), status=None):
            wait_for_recordings(daemon, seconds=0.3)
            traced.kill()
        wait_for_recordings(daemon, 0)
        own_trace = daemon.query("stop")[0]["path"]
        assert averages(own_trace) == pytest.approx({"GPU busy": 50}, rel=0.01)
        assert gpu.cells["reserved"] == 0

        traced.start()
        wait_until(traced.offered)
        assert averages(record(traced, daemon, config()))["GPU busy"] == pytest.approx(50, rel=0.01)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_a_trace_outlives_the_daemon_and_takes_in_the_next(tmp_path, gpu, how):
    with serving(tmp_path, gpu) as (traced, first), traced.recording(config()) as path:
        wait_until(lambda: any(r["bytes"] > 30_000 for r in running(first)))
        first.process.send_signal(how)
        assert first.process.wait() == (0 if how == signal.SIGTERM else -how)
        between_ns = now_ns()
        with traced.daemon(gpu) as second:
            wait_for_recordings(second, seconds=0.3)
    assert not losses(path)
    assert {time < between_ns for time, _ in Trace(path).samples("GPU busy")} == {True, False}
    assert averages(path)["GPU busy"] == pytest.approx(50, rel=0.01)


def test_a_gpu_that_came_late_is_offered_after_the_next_trace(tmp_path, board):
    with serving(tmp_path, board) as (traced, daemon):
        count = len(traced.offered().specs)
        board.add_gpu(1, "0000:02:00.0", mhz=300)
        report = summary(record(traced, daemon, config()))
        assert len(traced.offered().specs) == 2 * count
    assert [counters(report, gpu_id)["GPU frequency"]["avg"] for gpu_id in (0, 1)] == [500e6, 300e6]


def test_a_trace_that_is_never_triggered_leaves_the_gpu_alone_and_ends_promptly(tmp_path, gpu):
    trigger = """trigger_config { trigger_mode: START_TRACING trigger_timeout_ms: 300
                                  triggers { name: "never" stop_delay_ms: 100 } }"""
    with serving(tmp_path, gpu) as (traced, _):
        with traced.recording(config(more=trigger)):
            pass
    assert gpu.cells["reads"] == 0
    assert "Timeout" not in (tmp_path / "perfetto.log").read_text()
