"""A store game on retail phones, through the real adb, adbd, traced and perfetto.

Android's services are stand-ins. The game is not debuggable and takes no layer.
tests/system/phone/game.py is what it really did.
"""
import json
import shutil
import sys
import time

import pytest

from support.harness import BUILD, REPO, summary, wait_until, write_files
from support.perfetto_ui import perfetto_ui
from support.phone import DEVFREQ, GPU, Phone
from support.retail import RETAIL
from support.trace import Trace

sys.path.append(str(REPO / "tests/system/phone"))
import game  # noqa: E402

ALL_SOURCES = ("android.surfaceflinger.frame", "linux.ftrace", "android.packages_list")
PHASE_SECONDS = 3


class GamePhone(Phone):
    def __init__(self, folder, model="pixel-9", sources=ALL_SOURCES, sensors="skin gpu", **more):
        gpu = RETAIL[model](folder, load=80)
        (folder / "data").mkdir()
        game.change(folder / "data/game.json", khz=gpu.clock_hz // 1000)
        super().__init__(folder, gpu, sources, sensors=sensors, **more)
        self.trace = self.work / "run.pftrace"

    def change(self, **changes):
        """Returns once it has taken effect, with that time on the trace's clock."""
        since_ns = game.change(self.data / "game.json", **changes)
        time.sleep(max(since_ns - time.monotonic_ns(), 0) / 1e9)
        return since_ns + boot_offset_ns()

    def throttle(self, clock_percent=40):
        """Each frame has the work that it had, and now misses a refresh."""
        hz, busy = self.gpu.clock_hz * clock_percent // 100, 4000 // clock_percent
        time_ns = self.change(vsyncs=2, khz=hz // 1000, busy=busy, status=2, celsius=78)
        self.gpu.set_clock(hz)
        self.gpu.set_load(busy)
        self.gpu.set_temperature(78)
        return time_ns

    def record(self, *arguments):
        process = self.spawn("/build/gputap", "--adb", "record", "-o", "run.pftrace", *arguments)
        wait_until(lambda: process.poll() is not None or self.trace.exists())
        process.inner_pid = (self.work / "pid").read_text().strip()
        return process

    def finish(self, process, status=0):
        self.run("kill", "-INT", process.inner_pid, status=None)
        output, errors = process.communicate(timeout=60)
        assert process.returncode == status, errors
        return output, errors

    def presents_ns(self):
        known = game.phases(self.data / "game.json")
        return [t + boot_offset_ns() for _, t in game.frames(known, time.monotonic_ns())]

    def polls_ns(self):
        """When the game's history was asked for."""
        lines = (self.data / "dumpsys.log").read_text().splitlines()
        return [int(line.split()[0]) for line in lines if "(BLAST)" in line]

    def assert_nothing_is_left(self):
        assert not [*self.tracer_files.iterdir(), *self.pushed.glob("*.tracer"),
                    *self.pushed.glob("traces/*")]
        if self.has_tracer:
            assert "Tracing sessions: 0" in self.run("adb", "shell", "perfetto --query").stdout


def boot_offset_ns():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME) - time.monotonic_ns()


def is_from_tracer(packet):
    """Joining numbers the tracer's sequences above ours."""
    return packet.trusted_packet_sequence_id > 16384


def read_until(process, text):
    while text not in (line := process.stderr.readline()):
        assert line, f"it ended without saying {text!r}"


def polled_ns(trace):
    """(time, interval or None) of the frames that the daemon saw."""
    return [(e.time, e.annotations.get("interval_ns")) for e in Trace(trace).events("frame")]


def check_frames(phone, trace):
    """The game is one stream, and each of its frames counts once. Returns the summary."""
    report = summary(trace)
    (frames,) = report["frames"]
    assert (frames["process"], frames["api"]) == (game.PACKAGE, "display")
    assert frames["pid"] == int((phone.data / "game.pid").read_text())
    start_ns = Trace(trace).events("recording")[0].time
    end_ns = start_ns + report["recording"]["duration_ns"]
    presents_ns = phone.presents_ns()
    # The two halves begin and end a moment apart, and the tracer's last packets follow its frames.
    assert (sum(start_ns + 0.5e9 < t < end_ns - 1e9 for t in presents_ns) <= frames["count"]
            <= sum(start_ns - 0.1e9 < t < end_ns + 0.1e9 for t in presents_ns))
    assert frames["interval_ms"]["max"] < 51
    return report


def check_throttling(phone, trace, time_ns):
    report = check_frames(phone, trace)
    (finding,) = report["findings"]
    assert finding["kind"] == "throttling" and "from 60 to 30 fps" in finding["text"]
    start_ns = Trace(trace).events("recording")[0].time
    assert finding["time_ns"] == pytest.approx(time_ns - start_ns, abs=0.5e9)
    return finding["text"]


@pytest.mark.parametrize("model, version, sensors, closed", [
    ("snapdragon", 11, "skin", "gpuclk, "),
    ("pixel-7", 14, "skin", "cur_freq, utilization"),
    ("pixel-9", 16, "skin gpu", "utilization"),
    ("mediatek", 15, "skin gpu", ""),
])
def test_one_command_gives_the_frame_rate_the_moment_and_the_cause(tmp_path, model, version,
                                                                   sensors, closed):
    with GamePhone(tmp_path, model, sensors=sensors, version=version) as phone:
        process = phone.record()
        time.sleep(PHASE_SECONDS)
        time_ns = phone.throttle(clock_percent=60)
        time.sleep(PHASE_SECONDS)
        output, errors = phone.finish(process)
        assert "heat" in check_throttling(phone, phone.trace, time_ns)
        phone.assert_nothing_is_left()

    assert f"Closed by Android (GPU 0): {closed}" in output and errors.count("closes") == 1
    assert "as root" not in output + errors
    assert ("--unlock, which adds the Adreno counters" in output) == (model == "snapdragon")
    # Only a Pixel 9 opens its clock to us, and only a Snapdragon closes its total of memory.
    trace = Trace(phone.trace)
    events = [(is_from_tracer(p), e) for p in trace.packets for e in p.ftrace_events.event]
    assert {is_tracers for is_tracers, event in events if event.HasField("gpu_frequency")} == {
        model != "pixel-9"}
    report = summary(phone.trace)
    (memory,) = [track for track in report["device_tracks"] if track["key"] == "memory"]
    assert memory["min"] == memory["max"] == (400 if model == "snapdragon" else 303) << 20


def test_without_a_tracer_the_frames_are_polled_and_what_is_closed_is_named(tmp_path):
    with GamePhone(tmp_path, "pixel-7", sources=None, sensors="") as phone:
        process = phone.record()
        time.sleep(PHASE_SECONDS)
        time_ns = phone.throttle()
        time.sleep(PHASE_SECONDS)
        output, errors = phone.finish(process)
        phone.assert_nothing_is_left()
    assert "without Android's tracer: it has no perfetto" in errors
    assert "Closed by Android (GPU 0): cur_freq" in output
    assert "Android's thermal service has no such sensor" in " ".join(output.split())
    (finding,) = check_frames(phone, phone.trace)["findings"]
    assert "from 60 to 30 fps" in finding["text"] and finding["kind"] == "unknown"
    assert "without the GPU's frequency" in finding["text"]

    polled = polled_ns(phone.trace)
    true_ns = [t for t in phone.presents_ns() if polled[0][0] - 1e6 < t < polled[-1][0] + 1e6]
    assert [t for t, _ in polled] == pytest.approx(true_ns, abs=1e6)
    assert polled[0][0] < time_ns < polled[-1][0]
    polls_ns = phone.polls_ns()
    assert len(polls_ns) <= 3 + (polls_ns[-1] - polls_ns[0]) / 0.5e9


def test_a_new_surface_while_unplugged_changes_nothing_and_perfetto_agrees(tmp_path):
    with GamePhone(tmp_path, "pixel-7") as phone:
        process = phone.record()
        phone.unplug()
        read_until(process, "is gone")
        time.sleep(1)
        phone.change(layer_id=0)
        phone.change(layer_id=80)
        time.sleep(PHASE_SECONDS - 1)
        time_ns = phone.throttle()
        time.sleep(PHASE_SECONDS)
        phone.finish(process, status=1)
        phone.plug_in()
        phone.gputap("pull", "-o", "pulled")
        phone.gputap("stop")
        assert "Tracing sessions: 0" in phone.run("adb", "shell", "perfetto --query").stdout
        phone.gputap("pull", "-o", "pulled")
        phone.gputap("pull", "-o", "pulled", "--remove")
        phone.assert_nothing_is_left()
        (trace,) = (phone.work / "pulled").iterdir()
        check_throttling(phone, trace, time_ns)
        presents_ns = phone.presents_ns()

    polled = [t for t, _ in polled_ns(trace)]
    with perfetto_ui() as ui:
        ui.open(trace)
        assert ui.import_errors() == []
        ours = ui.query("select ts from slice where category = 'gputap.frame' order by ts")
        theirs = ui.query("select ts from frame_slice where name = 'PresentFenceSignaled'"
                          "order by ts")
    assert [t for t, in ours] == polled
    first_ns, last_ns = theirs[0][0] - 1e6, theirs[-1][0] + 1e6
    assert last_ns - first_ns > 2 * PHASE_SECONDS * 1e9
    assert [t for t, in theirs] == pytest.approx(
        [t for t in presents_ns if first_ns < t < last_ns], abs=1e6)


@pytest.mark.parametrize("model, is_followed", [("snapdragon", True), ("pixel-9", False)])
def test_the_tracer_outlasts_a_restart_of_adbd(tmp_path, model, is_followed):
    with GamePhone(tmp_path, model, **{"sys.usb.config": "mtp,adb"}) as phone:
        process = phone.record()
        read_until(process, "unplugging may end the counters")
        time.sleep(1.5)
        phone.unplug()
        phone.restart_adbd()
        read_until(process, "is gone")
        if not is_followed:
            phone.finish(process, status=1)
        time.sleep(1)
        time_ns = phone.throttle()
        phone.plug_in()
        if is_followed:
            read_until(process, "only Android's tracer records on")
        time.sleep(PHASE_SECONDS)
        if is_followed:
            assert "the counters end early" in phone.finish(process, status=1)[1]
        else:
            phone.gputap("stop", status=1)
            phone.gputap("pull", "--remove")
        phone.assert_nothing_is_left()
        (trace,) = phone.work.glob("*.pftrace")
        check_throttling(phone, trace, time_ns)


def test_a_daemon_that_died_unseen_is_reported_after_the_duration(tmp_path):
    with GamePhone(tmp_path) as phone:
        process = phone.record("--duration", "3s")
        wait_until(lambda: any(path.stat().st_size for path in phone.pushed.glob("traces/*")))
        phone.unplug()
        phone.restart_adbd()
        time.sleep(3)
        phone.plug_in()
        errors = process.communicate(timeout=60)[1]
        assert process.returncode == 1 and "the counters end early" in errors
        phone.assert_nothing_is_left()


def test_both_halves_stay_on_the_device_until_the_joined_trace_is_whole(tmp_path):
    with GamePhone(tmp_path) as phone:
        phone.run("prlimit", "--fsize=200", "/build/gputap", "--adb", "record", "-d", "1s",
                  status=1)
        (ours,), (tracers,) = phone.pushed.glob("traces/*"), phone.tracer_files.iterdir()
        assert tracers.stat().st_size > 2000
        phone.run("sh", "-c", f"trap '' XFSZ; prlimit --fsize={ours.stat().st_size + 1000} "
                  "/build/gputap --adb pull --remove -o pulled", status=1)
        assert ours.exists() and tracers.exists() and not list(phone.work.glob("pulled/*"))

        # A tracer's half is of no use once somebody has removed ours.
        ours.unlink()
        phone.gputap("pull")
        phone.assert_nothing_is_left()


def test_a_tracer_that_stopped_at_its_limit_of_size_loses_no_frame(tmp_path):
    with GamePhone(tmp_path, tracer_bytes=20000) as phone:
        process = phone.record()
        wait_until(lambda: "Tracing sessions: 1 (started: 0)" in phone.run(
            "adb", "shell", "perfetto --query").stdout)
        time.sleep(PHASE_SECONDS)
        phone.finish(process)
        phone.assert_nothing_is_left()
        check_frames(phone, phone.trace)
    assert any(map(is_from_tracer, Trace(phone.trace).packets))


def test_a_tracer_without_frames_loses_only_those(tmp_path):
    with GamePhone(tmp_path, "mediatek", sources=["linux.ftrace"]) as phone:
        result = phone.gputap("record", "--app", game.PACKAGE, "-d", "2s", "-o", "run.pftrace",
                              "--format", "json")
        assert "restarted" not in result.stderr and not list((phone.data / "settings").iterdir())
        assert "launcher" not in (phone.data / "dumpsys.log").read_text()
        check_frames(phone, phone.trace)
    assert "frequency" in {track["key"] for track in json.loads(result.stdout)["device_tracks"]}


def test_watch_catches_a_game_that_stops_drawing_but_not_one_that_leaves(tmp_path):
    with GamePhone(tmp_path, sources=None) as phone:
        assert "no GPU time" in phone.gputap("watch", "--on", "frame.gpu > 9ms", status=1).stderr
        phone.gputap("watch", "--on", "frame > 250ms", "--after", "2s", "--app", game.PACKAGE)
        time.sleep(0.7)
        phone.change(layer_id=0)
        time.sleep(0.7)
        phone.change(layer_id=80)
        time.sleep(1.5)
        assert not list(phone.pushed.glob("traces/*"))
        time_ns = phone.change(vsyncs=0)
        (incident,) = wait_until(lambda: list(phone.pushed.glob("traces/*")))
        stalled_ns = phone.change(vsyncs=1) - time_ns
        wait_until(lambda: "still" not in phone.gputap("pull", "--list").stdout)
    (trigger,) = Trace(incident).events("trigger")
    assert f"{game.PACKAGE} (" in trigger.name and trigger.time > time_ns
    assert max(interval or 0 for _, interval in polled_ns(incident)) == pytest.approx(
        stalled_ns, abs=2 * game.REFRESH_NS)


def test_a_compositor_that_hangs_loses_only_the_frames(tmp_path):
    with GamePhone(tmp_path, sources=None, compositor="hung") as phone:
        output = phone.gputap("record", "-d", "500ms", "-o", "run.pftrace").stdout
        assert "SurfaceFlinger did not answer in time" in output and "GPU busy" in output
        wait_until(lambda: not phone.run("sh", "-c", "grep -l 'Surface[F]' /proc/[0-9]*/cmdline",
                                         status=None).stdout)


def test_the_installed_service_gets_its_frames_from_the_tracer(tmp_path):
    with GamePhone(tmp_path) as phone:
        shutil.copy(BUILD / "gputapd", phone.root / "system_ext/bin")
        write_files(phone.folder, {f"{GPU}/uevent": "DRIVER=lima", f"{DEVFREQ}/cur_freq": 10**8})
        phone.gputap("--socket", "service", "record", "-d", "1500ms", "-o", "run.pftrace")
        phone.assert_nothing_is_left()
        assert not polled_ns(phone.trace)
        (frames,) = summary(phone.trace)["frames"]
        assert frames["process"] == game.PACKAGE and frames["fps"] == pytest.approx(60, abs=1)
        assert "pushed" in phone.gputap("watch", "--on", "frame > 250ms").stderr


def test_top_shows_the_game_and_the_gpu(tmp_path):
    with GamePhone(tmp_path, sources=None) as phone:
        process = phone.spawn("/build/gputap", "--adb", "top", "-p", "250ms", "-n", "240",
                              "--format", "json")
        for line in process.stdout:
            reading = json.loads(line)
            busy = reading["gpus"][0]["counters"]["busy"]["value"]
            rates = [p["frames"]["fps"] for p in reading["processes"] if p["name"] == game.PACKAGE]
            # The fake Mali is active for 95 % of the time in which it has work.
            if busy == pytest.approx(76, abs=2) and rates == [pytest.approx(60, abs=1)]:
                break
        else:
            pytest.fail(process.stderr.read())
        process.stdout.close()
        assert process.wait() == 0
        process.stderr.close()
