"""The figures that `summary` prints, their window, and its three formats."""
import csv
import io
import json
import math

import pytest

from support.harness import counters, gputap, summary
from support.trace_builder import GAME, MIB, Phase, TraceBuilder, game_run


@pytest.fixture
def builder():
    return TraceBuilder()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.pftrace"


def test_frame_rate_is_frames_over_time_not_a_mean_of_rates(builder, path):
    builder.frame(GAME, 0.009, cpu_ms=1, interval_ms=10)
    builder.frame(GAME, 0.049, cpu_ms=1, interval_ms=40)
    assert summary(builder.write(path))["frames"][0]["fps"] == 40


def test_a_thinned_idle_run_keeps_its_weight(builder, path):
    builder.counter("Load", [(0, math.nan), (0.001, 0), (0.999, 0), (1, 500)])
    load = counters(summary(builder.write(path)))["Load"]
    assert (load["avg"], load["p99"], load["max"]) == (0.5, 0, 500)


def test_percentiles_are_values_that_occurred(builder, path):
    builder.counter("Limit", [(0, 0), (90, 850e6), (98, 510e6), (100, 933.5e6)], "Hz")
    limit = counters(summary(builder.write(path)))["Limit"]
    assert (limit["p50"], limit["p95"], limit["p99"]) == (850e6, 850e6, 933.5e6)


def test_a_gap_is_left_out_but_android_gpu_stays_as_perfetto_has_it(builder, path):
    builder.frequency(0, 800)
    builder.gap(1, None, "the read failed", frequency=1)
    builder.gap(2, 9, "the read failed", frequency=1)  # as restated for a ring buffer
    builder.frequency(9, 200)
    builder.counter("Heat", [(0, 40), (1, 40), (9, math.nan), (10, 60)], "C")
    report = summary(builder.write(path))
    assert report["android_gpu"]["freq_metrics"][0]["freq_avg"] == 740000
    assert (report["device_tracks"][0]["avg"], counters(report)["Heat"]["avg"]) == (500e6, 50)
    assert report["gaps"] == [{"gpu_id": 0, "source": "devfreq", "reason": "the read failed",
                               "sleep": False, "count": 1, "time_ns": 1e9, "duration_ns": 8e9}]
    text = gputap("summary", path).stdout
    assert "devfreq (GPU 0), 8 s from 0:01.0: the read failed" in text
    assert "(20 % of the time)" in text


@pytest.mark.parametrize("sources", [("devfreq", "hwmon"), ()], ids=["with gaps", "clock alone"])
def test_a_sleep_is_told_with_the_mean_clock_while_awake(builder, path, sources):
    for seconds, mhz in ((0, 600), (0.5, 0), (3.5, 1000)):
        builder.frequency(seconds, mhz)
    for source in sources:
        builder.gap(0.5, 3.5, "the GPU is asleep", source)
    builder.mark(4, "end")
    report = summary(builder.write(path))
    assert report["sleep"] == [{"gpu_id": 0, "duration_ns": 3e9, "awake_frequency_hz": 800e6}]
    assert report["device_tracks"][0]["avg"] == 200e6
    assert summary(path, "--from", "2.5s")["sleep"] == [
        {"gpu_id": 0, "duration_ns": 1e9, "awake_frequency_hz": 1000e6}]
    text = " ".join(gputap("summary", path).stdout.split())
    assert "slept for 3 s, 75 % of the time" in text and "mean clock was 800 MHz" in text
    assert "left out" not in text


def test_a_sleep_of_a_gpu_with_no_clock_counts_once_for_all_sources(builder, path):
    builder.counter("GPU busy", [(0, 0), (4, 10)], "%")
    builder.gap(1, 3, "the GPU is asleep", "hwmon")
    builder.gap(2, 4, "the GPU is asleep", "gpu_metrics")
    assert summary(builder.write(path))["sleep"] == [
        {"gpu_id": 0, "duration_ns": 3e9, "awake_frequency_hz": None}]


@pytest.mark.parametrize("is_rate, lost, average", [(True, 0.2, 5), (True, 0.4, None),
                                                    (False, 0.4, 5)])
def test_a_rate_has_no_mean_if_its_gaps_could_hide_much(builder, path, is_rate, lost, average):
    builder.counter("Reads", [(0, math.nan), (5, 5), (5 + lost, math.nan), (10 + lost, 5)], "/s",
                    gputap_is_rate=is_rate)
    reads = counters(summary(builder.write(path)))["Reads"]
    assert (reads["avg"], reads["max"], bool(reads["no_mean_reason"])) == (average, 5, not average)
    assert ("has no mean" in gputap("summary", path).stdout) == (not average)


@pytest.mark.parametrize("lost, average", [(0.2, 0), (0.4, None)])
def test_a_rate_that_only_read_zero_may_have_worked_in_its_gaps(builder, path, lost, average):
    builder.counter("Reads", [(0, math.nan), (5, 0), (5 + lost, math.nan), (10 + lost, 0)], "/s",
                    gputap_is_rate=True)
    assert counters(summary(builder.write(path)))["Reads"]["avg"] == average


def test_the_commands_processes_come_first_and_others_are_told_apart(builder, path):
    builder.start_recording()
    for annotations in ({}, {"pid": 200}, {"signal": 11}):
        builder.event(0, "command", "game", **annotations)
    for pid, count in ((100, 3), (200, 2)):
        builder.process(pid, "game")
        for i in range(count):
            builder.frame(pid, i, 1)
    for pid in (7, 8, 7):
        builder.event(0, "app_refused", "one user has too many apps", pid=pid)
    report = summary(builder.write(path))
    recording = report["recording"]
    assert [(row["pid"], row["judged"]) for row in report["frames"]] == [(200, True), (100, False)]
    assert [recording[key] for key in ("program", "exit_status", "signal")] == ["game", None, 11]
    assert [app["pid"] for app in recording["apps_refused"]] == [7, 8]
    text = gputap("summary", path).stdout
    assert "game (200): 2" in text and "game (100), not started by the command: 3" in text
    assert "pid 7 and 1 more: one user has too many apps" in text and "by signal 11" in text


def test_counters_of_the_system_a_process_and_its_threads(builder, path):
    builder.process(GAME, "game")
    builder.system_counter("CPU clock", [(0, 1e9), (1, 3e9)], "Hz")
    builder.system_counter("Running", [(0, 90)], pid=GAME)
    for tid, share in ((102, 20), (101, 70)):
        builder.system_counter("Running", [(0, share), (1, math.nan)], pid=GAME, tid=tid)
    builder.mark(2, "end")
    report = summary(builder.write(path))
    assert [(row.get("process"), row.get("thread"), row["key"], row["avg"], row["covered_ns"])
            for row in report["system_counters"]] == [
        (None, None, "cpu_clock", 2e9, 2e9), ("game", None, "running", 90, 2e9),
        ("game", "worker 101", "running", 70, 1e9), ("game", "worker 102", "running", 20, 1e9)]
    assert report["counters"] == report["process_counters"] == []
    assert "worker 101 (101): Running" in gputap("summary", path).stdout
    assert "thread,,game,100,worker 102 (102),Running" in gputap(
        "--format", "csv", "summary", path).stdout


def test_gpu_info_names_the_gpus_that_gputap_did_not(builder, path):
    builder.trace.packet.add(gpu_info={"gpus": [{"name": "A #0", "pci_bdf": "0000:01:00.0"}, {},
                                                {"name": "B"}]})
    text = gputap("summary", builder.write(path)).stdout
    assert "GPU 0: A #0 (0000:01:00.0)\n" in text and "GPU 2: B\n" in text
    builder.start_recording()
    gpus = summary(builder.write(path))["recording"]["device"]["gpus"]
    assert [(gpu["gpu_id"], gpu["name"]) for gpu in gpus] == [(0, "Example GPU"), (2, "B")]


@pytest.mark.parametrize("header, average", [("first", 60), ("last", 60), (None, 30)])
def test_minus_zero_is_a_gap_only_in_our_own_traces(builder, path, header, average):
    if header == "first":
        builder.start_recording()
    builder.counter("Heat", [(0, 60), (1, 60), (2, -0.0)], "C")
    if header == "last":
        builder.start_recording(2)
    assert counters(summary(builder.write(path)))["Heat"]["avg"] == average


def test_a_process_counter_lasts_until_its_process_exits(builder, path):
    builder.process(GAME, "first")
    builder.process_counter(GAME, "GPU busy", [(0, 10), (1, 40)], gpu_id=1)
    builder.exit(3, GAME)
    builder.process(GAME, "second", seconds=8)
    builder.process_counter(GAME, "GPU busy", [(8, 70), (10, 70)], gpu_id=1)
    rows = summary(builder.write(path))["process_counters"]
    assert [(r["process"], r["pid"], r["gpu_id"], r["name"], r["avg"]) for r in rows] == [
        ("first", GAME, 1, "GPU busy", 30), ("second", GAME, 1, "GPU busy", 70)]


def test_a_process_that_renames_itself_stays_one_and_a_reused_pid_does_not(builder, path):
    builder.process(GAME, "zygote")
    builder.frame(GAME, 0, 1)
    builder.rename(1, GAME, "game")
    builder.frame(GAME, 2, 1)
    builder.exit(3, GAME)
    builder.process(GAME, "viewer", seconds=4)
    builder.frame(GAME, 5, 1)
    frames = summary(builder.write(path))["frames"]
    assert [(row["process"], row["count"]) for row in frames] == [("game", 2), ("viewer", 1)]


def test_passes_are_apart_from_frames_and_discards_are_counted(builder, path):
    builder.process(GAME, "game")
    builder.frame(GAME, 0, 2, 8)
    builder.frame(GAME, 0.1, 4, discarded=1, no_gpu_reason="disjoint")
    builder.frame(GAME, 0, 1, 3, pass_name="shadows")
    report = summary(builder.write(path))
    [frames], [shadows] = report["frames"], report["passes"]
    assert (frames["count"], frames["discarded"], frames["gpu_ms"]["avg"],
            frames["cpu_ms"]["avg"]) == (2, 1, 8, 3)
    assert (shadows["process"], shadows["name"], shadows["gpu_ms"]["max"]) == ("game", "shadows", 3)
    assert "shadows: GPU time" in gputap("summary", path).stdout


def test_the_recorder_and_its_sources_are_named(builder, path):
    for _ in range(2):  # a header is repeated for ring buffers
        builder.start_recording()
        builder.event(0, "obstacle", "kgsl", gpu_id=0, reason="counters are off", fix="echo 1 > x")
    builder.frequency(0, 300)
    builder.finish_recording(2, ticks=200)
    recording = summary(builder.write(path))["recording"]
    assert (recording["ticks"], recording["cpu_ns"], recording["finished"]) == (200, 4e6, True)
    assert [gpu["name"] for gpu in recording["device"]["gpus"]] == ["Example GPU"]
    assert [source["fix"] for source in recording["sources_off"]] == ["echo 1 > x"]
    assert "kgsl (GPU 0): counters are off\n    Fix: echo 1 > x" in gputap("summary", path).stdout


@pytest.fixture
def level(builder, path):
    """A loading screen for 100 s, play for 100 s and a menu for 100 s."""
    builder.counter("Busy", [(0, 0), (100, 5), (200, 80), (300, 10)], "%")
    builder.frequency(0, 100)
    builder.frequency(100, 800)
    builder.frequency(200, 200)
    builder.process(GAME, "game")
    builder.memory(50, 7 * MIB, GAME)
    builder.frame(GAME, 100, 1, 99, interval_ms=100000)
    builder.frame(GAME, 150, 1, 1, interval_ms=10)
    builder.frame(GAME, 250, 1, 99, interval_ms=100)
    for seconds, name in ((20, "menu"), (100, "play"), (100, "5s"), (200, "menu"), (200, "play")):
        builder.mark(seconds, name)
    return builder.write(path)


@pytest.mark.parametrize("start, end", [
    ("100s", "200s"), ("1:40", "0:03:20.0"), ("-200s", "-1:40"), ("play", "menu"),
    ("play", "play"), ("mark:5s", "200s"), ("100s", "menu")])
def test_from_and_to(level, start, end):
    report = summary(level, "--from", start, "--to", end)
    busy = counters(report)["Busy"]
    assert (busy["min"], busy["avg"], busy["max"]) == (80, 80, 80)
    assert report["android_gpu"]["freq_metrics"][0]["used_freqs"] == [
        {"freq": 800000, "dur_ms": 100000, "percentage": 100}]
    assert report["android_gpu"]["processes"][0]["mem_avg"] == 7 * MIB
    assert (report["frames"][0]["count"], report["frames"][0]["fps"]) == (2, 100)
    assert (report["recording"]["from_ns"], report["recording"]["duration_ns"]) == (100e9, 100e9)


def test_a_window_cuts_through_a_sample(level):
    assert counters(summary(level, "--from", "175s", "--to", "1h"))["Busy"]["avg"] == 24


@pytest.mark.parametrize("arguments, status, complaint", [
    (("--from", "boss"), 1, "has no mark named 'boss'"),
    (("--from", "250s", "--to", "play"), 1, "has no mark named 'play' after --from"),
    (("--from", "1h"), 1, "has nothing between --from and --to; it lasts 5 min"),
    (("--from", "9s", "--to", "8s"), 1, "has nothing between"),
    (("--to", "90"), 2, "--to takes a time such as 90s"),
])
def test_a_window_that_is_not_there(level, arguments, status, complaint):
    assert complaint in gputap("summary", level, *arguments, status=status).stderr


def test_names_stay_text_in_every_format(builder, path):
    names = ["<script>", "=1+1", 'a"b\n\x1b[2J,c', "BADUTF"]
    for pid, name in enumerate(names, 1):
        builder.process(pid, name)
        builder.memory(0, MIB, pid)
        builder.frame(pid, 0, 1, 1, pass_name=name)
        builder.counter(name, [(0, 0), (1, 1)])
        builder.mark(0, name)
    builder.memory(0, MIB, pid=99)
    path.write_bytes(builder.bytes().replace(b"BADUTF", b"BAD\xff\xc0F"))

    def output(format):
        return gputap("--format", format, "summary", path).stdout

    report = json.loads(output("json"))
    assert [row["process"] for row in report["process_counters"]] == names[:3] + ["BAD??F", None]
    rows = list(csv.DictReader(io.StringIO(output("csv"))))
    assert [row["process"] for row in rows if row["kind"] == "process"] == [
        "<script>", "'=1+1", 'a"b??[2J,c', "BAD??F", ""]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    for format in ("text", "json", "csv"):
        assert "\x1b" not in output(format) and "\ufffd" not in output(format)


@pytest.mark.parametrize("control", "\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2066", ids=ascii)
def test_no_output_holds_a_character_that_a_terminal_acts_on(builder, path, control):
    name = f"é{control}2J"
    builder.process(GAME, name)
    builder.frame(GAME, 0, 1, 1, pass_name=name)
    builder.counter(name, [(0, 0), (1, 1)], description=name)
    builder.mark(0, name)
    builder.write(path)
    commands = [("--format", format, *verb) for format in ("text", "json", "csv")
                for verb in (("summary", path), ("compare", path, path))]
    for command in (*commands, ("report", path, "-o", "-")):
        output = gputap(*command).stdout
        assert "é" in output and control not in output, command
    assert summary(path)["counters"][0]["name"] == name


def test_keys_are_unique_on_a_gpu_and_a_role_needs_its_unit(builder, path):
    samples = [(0, 1), (1, 1)]
    builder.frequency(0, 300)
    for name, unit in (("GPU % Utilization", "%"), ("GPU busy", "%"), ("GPU power", ""),
                       ("L1 hits", ""), ("L1/hits", ""), ("L1 hits 2", ""), ("温度", "")):
        builder.counter(name, samples, unit)
    builder.counter("GPU % Utilization", samples, "%", gpu_id=1)
    builder.counter("Heat", samples, "C", gpu_id=1, gputap_key="temperature")
    builder.process_counter(GAME, "GPU busy", samples)
    report = summary(builder.write(path))
    assert [row["key"] for row in report["counters"]] == [
        "gpu_utilization", "busy", "power_2", "l1_hits", "l1_hits_2", "l1_hits_2_2", "counter",
        "busy", "temperature"]
    assert [report[rows][0]["key"] for rows in ("device_tracks", "process_counters")] == [
        "frequency", "busy"]


def test_csv_of_many_files_is_one_table_with_the_json_figures(tmp_path):
    paths = [game_run(Phase(seconds=1), seed=seed).write(tmp_path / f"{seed}") for seed in (1, 2)]
    rows = list(csv.DictReader(io.StringIO(gputap("--format", "csv", "summary", *paths).stdout)))
    for path in paths:
        report = summary(path)
        averages = {(row["kind"], row["name"]): float(row["avg"])
                    for row in rows if row["file"] == str(path)}
        assert averages["frame", "fps"] == pytest.approx(report["frames"][0]["fps"])
        assert averages["residency", "850000 kHz"] == 100
        assert averages["device", "GPU busy"] == pytest.approx(counters(report)["GPU busy"]["avg"])


def test_text_stays_short_with_a_hundred_counters(builder, path):
    for i in range(100):
        builder.counter(f"Counter {i}", [(0, 0), (1, i % 2 * 2.5e9)], "B/s")
    builder.counter("GPU temperature", [(0, 44), (1, 44)], "C")
    for i in range(200):
        builder.frequency(i / 200, 300 + i * 3.21)
        builder.memory(0, i * MIB, pid=1 + i)
    lines = [line.split() for line in gputap("summary", builder.write(path)).stdout.splitlines()]
    assert len(lines) < 55
    assert lines[7] == "GPU temperature 44 44 44 44 44 44 C".split()
    assert lines[8] == "Counter 1 2.5 2.5 2.5 2.5 2.5 2.5 GB/s".split()
    everything = gputap("summary", "--all", path).stdout
    assert (everything.count("Counter "), everything.count("pid ")) == (100, 200)
