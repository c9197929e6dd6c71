"""What `summary` makes of Android's own data sources."""
import json

import pytest
from pytest import approx

from support.android_answers import EXAMPLE, EXAMPLE_ANSWERS, of_gputap
from support.android_trace import (GAME, GAME_PID, VSYNC, AndroidTrace, steady,
                                   surface_view, window)
from support.harness import counters, gputap, summary
from support.trace_builder import TraceBuilder

LAUNCHER = "com.android.launcher3"


@pytest.fixture
def trace():
    trace = AndroidTrace()
    trace.app()
    trace.ftrace(0, 3, {2: "C|4100|started|1"})
    return trace


@pytest.fixture
def read(tmp_path):
    """Joins traces, and returns their summary."""
    def read(*traces, arguments=()):
        path = tmp_path / "android.pftrace"
        path.write_bytes(b"".join(trace.bytes() for trace in traces))
        return summary(path, *arguments)
    return read


def polled(times, app=None):
    """What gputap's daemon records of the game. Its clock differs a little from the tracer's."""
    builder = TraceBuilder()
    builder.event(0, "recording", "Recording", format=1, app=app)
    builder.process(GAME_PID, GAME)
    track = builder._child_track(GAME_PID, "Frames", gputap_stream={"id": 1, "api": "display"})
    for before, shown in zip([None, *times], times):
        builder.event(shown + 20e-6, "frame", "Frame", track, type=1,
                      interval_ns=before and round((shown - before) * 1e9))
    return builder


def system_tracks(report):
    return {track["name"]: track for track in report["system_counters"]}


def shares(report):
    return {(c["process"], c["pid"]): c["avg"] for c in report["process_counters"]}


def test_frames_and_stages_equal_the_trace_processors():
    assert of_gputap(EXAMPLE) == json.loads(EXAMPLE_ANSWERS.read_text())


def test_the_game_is_the_layer_that_drew_most(trace, read):
    trace.app(LAUNCHER, 900, 10090)
    trace.buffers(window(LAUNCHER), steady(1, 3))
    trace.buffers(window(), steady(1, 11, fps=10))
    trace.buffers(surface_view(), steady(1, 11))
    game, its_window, launcher = read(trace)["frames"]
    assert (game["process"], game["pid"], game["judged"]) == (GAME, GAME_PID, True)
    assert (game["api"], game["layer"]) == ("display", f"SurfaceView[{GAME}/{GAME}.Main](BLAST)")
    assert (game["count"], game["fps"]) == (597, approx(60))
    assert (its_window["count"], its_window["pid"]) == (97, GAME_PID)
    assert (launcher["process"], launcher["judged"]) == (LAUNCHER, False)


def test_a_frame_that_was_never_shown_leaves_a_longer_interval(trace, read):
    trace.buffers(surface_view(), steady(1, 3), dropped={50, 51, 90})
    [game] = read(trace)["frames"]
    assert (game["count"], game["dropped"]) == (120 - 3 - 3, 3)
    assert game["interval_ms"]["max"] == approx(50)


def test_the_order_of_packets_does_not_matter(trace, read):
    trace.buffers(surface_view(), steady(1, 3), dropped={50})
    for shown in steady(1, 2):
        trace.timeline(window(), GAME_PID, shown)
    expected = read(trace)["frames"]
    trace.packets[3:] = reversed(trace.packets[3:])
    assert read(trace)["frames"] == expected


@pytest.mark.parametrize("first, second", [
    (surface_view(number=12), surface_view(number=15)),
    (f"SurfaceView - {GAME}/Main#0", f"SurfaceView - {GAME}/Main#0"),
    (f"1a2b3c {surface_view(number=12)}", f"4d5e6f {surface_view(number=15)}")])
def test_a_surface_that_is_made_again_is_one_stream(trace, read, first, second):
    trace.buffers(window(), steady(0.1, 0.9))
    trace.buffers(first, steady(1, 3))
    trace.buffers(second, steady(8, 10))
    game, its_window = read(trace)["frames"]
    assert (game["count"], its_window["count"]) == (2 * 117, 45)
    assert game["interval_ms"]["max"] == approx(1000 / 60)


def test_two_surfaces_of_one_name_are_not_pooled(trace, read):
    trace.buffers(surface_view(number=12), steady(1, 3))
    trace.buffers(surface_view(number=13), steady(1, 3, fps=30))
    assert [stream["fps"] for stream in read(trace)["frames"]] == approx([60, 30])


@pytest.mark.parametrize("layer, lost, longest_ms", [
    (surface_view(), 0, 1000 + 1000 / 60), (surface_view(), 60, 1000 / 60),
    (window(), 0, 1000 / 60)])
def test_only_a_games_pause_is_a_stall(trace, read, layer, lost, longest_ms):
    trace.buffers(layer, steady(1, 2 + 3 * VSYNC))
    trace.buffers(layer, steady(3, 4), first_number=61 + lost)
    assert read(trace)["frames"][0]["interval_ms"]["max"] == approx(longest_ms)


def test_the_frame_timeline_gives_when_each_frame_was_shown(trace, read):
    for shown in steady(1, 2):
        trace.timeline(window(), GAME_PID, shown)
    trace.timeline(window(), GAME_PID, 2, jank=1024, is_dropped=True)
    trace.timeline(window(), GAME_PID, 2.1, is_buffer=False)
    trace.timeline(window(), GAME_PID, 2.3 - VSYNC, took=0.3, jank=64 | 128)
    trace.timeline(window(), GAME_PID, 5)  # after the app was idle
    [app] = read(trace)["frames"]
    assert (app["process"], app["count"], app["dropped"]) == (GAME, 62, 1)
    assert {name: count for name, count in app["jank_types"].items() if count} == {
        "none": 61, "dropped": 1, "app_deadline_missed": 1, "buffer_stuffing": 1}
    assert app["interval_ms"]["max"] == approx(300)


def test_a_frame_in_both_of_surfaceflingers_sources_counts_once(trace, read):
    trace.buffers(window(), steady(1, 5))
    for shown in steady(1, 5):
        trace.timeline(window(), GAME_PID, shown)
    [app] = read(trace)["frames"]
    assert (app["count"], app["jank_types"]["none"]) == (237, 240)


@pytest.mark.parametrize("ours, theirs, count", [
    ((1, 11), (1.2, 11), 585),  # the tracer's alone
    ((1, 5), (1, 11), 597),
    ((1, 11), (3, 6), 600),     # ours alone
    ((1, 8), (5, 11), 597),     # each has a part
    ((1, 6), (4, 11), 597)])
def test_a_frame_that_was_polled_and_traced_counts_once(trace, read, ours, theirs, count):
    trace.buffers(surface_view(), steady(*theirs))
    [game] = read(polled(steady(*ours)), trace)["frames"]
    assert (game["count"], game["fps"], game["pid"]) == (count, approx(60), GAME_PID)


def test_a_recording_of_one_app_leaves_out_the_others(trace, read):
    trace.buffers(window(LAUNCHER), steady(1, 9))
    trace.buffers(surface_view(), steady(1, 3))
    assert [app["process"] for app in read(polled([], app=GAME), trace)["frames"]] == [GAME]


def test_a_window_cuts_frames_and_shares(trace, read):
    trace.buffers(surface_view(), steady(0, 5) + steady(5, 10, fps=30))
    for second in range(10):
        trace.work(second, second + 1, 0.4 if second < 5 else 0.8)
    report = read(trace, arguments=["--from", "6s"])
    assert report["frames"][0]["fps"] == approx(30)
    assert shares(report) == {(GAME, GAME_PID): approx(80)}


@pytest.mark.parametrize("is_generic", [False, True])
def test_work_periods_give_each_apps_share(trace, read, is_generic):
    trace.app(LAUNCHER, None, 10090)
    for second in range(1, 11):
        trace.work(second, second + 0.75, 0.8, gpu_id=1, is_generic=is_generic)
        trace.work(second, second + 1, 0.04, uid=1000, gpu_id=1, late=1.9, is_generic=is_generic)
        trace.work(second, second + 1, 0.01, uid=1010090, gpu_id=1, is_generic=is_generic)
    report = read(trace)
    assert shares(report) == approx({(GAME, GAME_PID): 60, (None, -1000): 4, (LAUNCHER, -10090): 1})
    assert counters(report)["GPU busy"]["avg"] == approx(65)


def test_shares_that_may_overlap_give_no_busy_time(trace, read):
    for second in range(1, 11):
        trace.work(second, second + 1, 0.5)
        trace.work(second, second + 1, 0.4, uid=1000)
    report = read(trace)
    assert "GPU busy" not in counters(report) and len(shares(report)) == 2


def test_a_restarted_app_has_the_shares_of_its_own_time(trace, read):
    trace.app(pid=5000, seconds=5.5)
    for second in range(1, 9):
        trace.work(second, second + 1, 0.3 if second < 5 else 0.7)
    assert shares(read(trace)) == approx({(GAME, GAME_PID): 30, (GAME, 5000): 70})


def test_what_gputap_measured_itself_comes_first(trace, read):
    ours = TraceBuilder()
    ours.counter("GPU busy", [(0, 0), (10, 33)], "%")
    ours.counter("GPU temperature", [(0, 0), (10, 44)], "C")
    ours.system_counter("Skin temperature", [(2, 35)], "C")
    trace.work(1, 2, 0.9)
    trace.zone(1, "gpuss-0", 90)
    trace.zone(1, "skin-therm", 50)
    report = read(ours, trace)
    assert [(c["name"], c["avg"]) for c in report["counters"] + report["system_counters"]] == [
        ("GPU busy", 33), ("GPU temperature", 44), ("Skin temperature", 35)]


@pytest.mark.parametrize("has_info", [False, True])
def test_cpu_clocks_are_by_cluster(trace, read, has_info):
    if has_info:
        trace.cpu_info([1800] * 4 + [2400] * 3 + [3000])
    trace.cpu_clock(0, range(4), 1800)
    trace.cpu_clock(0, range(4, 7), 2000)
    trace.cpu_clock(0, [7], 1000)
    trace.cpu_limit(0, 7, 3000)
    trace.cpu_limit(1, 7, 1500)
    trace.cpu_limit(2, 4, 2400)
    trace.cpu_clock(3, [7], 1400)
    trace.gpu_clock(4, 100)
    tracks = system_tracks(read(trace))
    assert {name: track["avg"] / 1e6 for name, track in tracks.items()} == approx({
        "CPU frequency": 1100, "CPU frequency limit": 1875,
        "CPU frequency (cluster of CPU 0)": 1800, "CPU frequency (cluster of CPU 4)": 2000,
        "CPU frequency limit (cluster of CPU 4)": 2400,
        **({"CPU top frequency": 3000} if has_info else {})})
    assert tracks["CPU frequency limit"]["key"] == "cpu_frequency_limit"


def test_polled_clocks_and_zones(trace, read):
    for second, big_khz in enumerate([2000000, 0, 1000000, 1000000]):
        trace.packet(second, {7: {11: [500000, 500000, big_khz],
                                  15: {1: "thermal_zone3", 2: 61, 3: "G3D"}}})
    report = read(trace)
    assert system_tracks(report)["CPU frequency"]["avg"] == 1500e6
    assert counters(report)["GPU temperature"]["avg"] == 61


def test_each_kind_of_zone_gives_its_hottest(trace, read):
    for name, celsius in {"gpuss-0": 60, "gpuss-1": 70, "gpuss-2": -273, "cpu-1-0": 80, "vbat": 4,
                          "skin-msm-therm": 41}.items():
        trace.zone(0, name, celsius)
    trace.cooling(0, "thermal-gpufreq-0", 0)
    trace.zone(3, "gpuss-1", 50)
    trace.cooling(3, "thermal-gpufreq-0", 2)
    trace.cooling(4, "panel0-backlight", 1)
    report = read(trace)
    assert {c["key"]: c["avg"] for c in report["counters"] + report["system_counters"]} == {
        "temperature": 67.5, "thermal_throttling": 25, "cpu_temperature": 80,
        "skin_temperature": 41}


@pytest.mark.parametrize("current", [-1500000, 1500000, -1500], ids=["plain", "reversed", "mA"])
def test_battery_power(trace, read, current):
    for second in range(11):
        trace.battery(second, current, 4000000 - 400 * second, 4000000)
    assert system_tracks(read(trace))["Battery power"]["avg"] == approx(6)


@pytest.mark.parametrize("currents, filling", [
    ([900000], 250), ([-900000], 250), ([4375, -91250, -80000], 0)])
def test_a_battery_on_a_charger_gives_no_power(trace, read, currents, filling):
    for second in range(30):
        trace.battery(second, currents[second % len(currents)], 4000000 + filling * second, 4000000)
    assert read(trace)["system_counters"] == []


def test_energy_is_of_the_frames_that_were_drawn_off_the_charger(trace, read):
    trace.buffers(surface_view(), steady(0, 19) + steady(19, 60, fps=30))
    for second in range(61):
        trace.battery(second, 500000 if second < 12 else -1500000, voltage_uv=4000000)
    assert read(trace)["frames"][0]["energy_mj"] == approx(6 * 1000 / 30)


def test_without_a_voltage_the_battery_gives_only_its_current(trace, read):
    trace.buffers(surface_view(), steady(0, 2))
    trace.battery(0, -1500000)
    report = read(trace)
    assert [(c["key"], c["avg"]) for c in report["system_counters"]] == [("battery_current", 1.5)]
    assert report["frames"][0]["energy_mj"] is None


def test_the_text_of_a_busy_phone_stays_short(trace, tmp_path):
    for i, shown in enumerate(steady(1, 3)):
        trace.timeline(window(), GAME_PID, shown, jank=64 if i == 70 else 1, is_dropped=i == 9)
    trace.battery(0, -1500000, voltage_uv=4000000)
    for i in range(100):
        trace.app(f"com.example.app{i}", 5000 + i, 10200 + i)
        trace.buffers(window(f"com.example.app{i}"), steady(1, 1.2))
        trace.work(1, 2, 0.001, uid=10200 + i)
        trace.zone(1, f"cpu-{i}", 50)
    text = gputap("summary", trace.write(tmp_path / "busy.pftrace")).stdout
    assert len(text.splitlines()) < 60
    for words in ("Drawn and never shown: 1", "reason: app deadline missed 1", "101 mJ a frame",
                  "com.example.app0 (5000), not the main app: 9 at 60 fps"):
        assert words in text


def test_what_is_past_a_limit_is_counted_as_skipped(trace, read):
    for uid in range(1030):
        trace.work(1, 2, 0.001, uid=20000 + uid)
    trace.work(-20, 2, 0.5, uid=20000)
    report = read(trace)
    assert (len(shares(report)), report["recording"]["skipped_packets"]) == (1024, 7)


def test_rails_are_summed_by_subsystem(trace, read):
    trace.rails([0, 1, 1, 2.5, 3], {"GPU": 2, "CPU(BIG)": 1.5, "CPU(LITTLE)": 0.25, "DDR": 0.5})
    trace.gpu_clock(9, 100)
    report = read(trace)
    assert {c["key"]: c["avg"] for c in report["counters"] + report["system_counters"]} == approx({
        "power": 2, "cpu_power": 1.75, "power_of_all_rails": 4.25})


@pytest.mark.parametrize("is_old", [False, True])
def test_a_drivers_render_stages_are_passes(trace, read, is_old):
    trace.describe_stages(["Binning", "Render"], GAME_PID, is_old)
    trace.buffers(surface_view(), steady(1, 3))
    for shown in steady(1, 3)[:117]:
        trace.stage(shown - 0.014, 1, 2, is_old)
        trace.stage(shown - 0.012, 2, 3, is_old)
        trace.stage(shown - 0.009, 2, 5, is_old)
    assert [(p["process"], p["name"], p["count"], p["gpu_ms"]["avg"])
            for p in read(trace)["passes"]] == [(GAME, "Render", 234, 4), (GAME, "Binning", 117, 2)]


def test_values_end_with_the_recorder_though_the_tracer_goes_on(trace, read):
    ours = TraceBuilder()
    ours.start_recording()
    for second in range(6):
        ours.frequency(second, 800 if second < 4 else 200)
    ours.system_counter("Thermal status", [(0, 0), (4, 1), (5, 1)], "")
    ours.event(5, "cost", "Cost", ticks=500)
    trace.cpu_limit(0, 0, 2000)
    trace.cpu_limit(4.5, 0, 1000)
    trace.zone(45, "gpuss-0", 50)
    report = read(ours, trace)
    assert {track["key"]: track["avg"] for track in
            report["device_tracks"] + report["system_counters"]} == approx({
                "frequency": 680e6, "thermal_status": 0.2, "cpu_frequency_limit": 1100e6})


def test_the_time_between_two_recordings_has_no_share(trace, read):
    ours = TraceBuilder()
    for start, share in (0, 0.2), (100, 0.6):
        ours.start_recording(start)
        for second in range(start, start + 4):
            trace.work(second, second + 1, share)
        ours.finish_recording(start + 4.5)
    assert shares(read(ours, trace)) == {(GAME, GAME_PID): approx(40)}


@pytest.mark.parametrize("stops_clock", [False, True])
def test_a_game_that_throttles(trace, read, stops_clock):
    phases = [(0, 850, 60, 60), (20, 425, 88, 30)]
    for start, mhz, celsius, fps in phases:
        gpu_seconds = 13.6 / mhz
        trace.gpu_clock(start, mhz)
        for shown in steady(start, start + 20, fps) if stops_clock else []:
            trace.gpu_clock(shown, mhz)
            trace.gpu_clock(shown + gpu_seconds, 0)
        for second in range(start, start + 20):
            trace.work(second, second + 1, gpu_seconds * fps)
            trace.zone(second, "gpuss-0", celsius)
    trace.buffers(surface_view(), steady(0, 15))
    trace.buffers(surface_view(number=13), steady(16, 20) + steady(20, 40, 30))
    [finding] = read(trace)["findings"]
    assert (finding["kind"], finding["time_ns"]) == ("throttling", approx(20e9, abs=1e9))
    for words in "from 850 to 425 MHz", "from 60 to 30 fps", "for heat":
        assert words in finding["text"]
