"""The library and the layer, in apps on Mesa's software drivers."""
import contextlib
import os
import shutil
import statistics
import subprocess

import pytest

from support.harness import BUILD, REPO, Daemon, environment, gputap, summary, wait_until
from support.streams import streams
from support.trace import Trace

APP = BUILD / "tests/gl/app"
LAYER = BUILD / "libgputap-layer.so"


def on(driver="softpipe", **extra):
    return environment(**{"GALLIUM_DRIVER": driver, "LIBGL_ALWAYS_SOFTWARE": 1,
                          "GPUTAP_FRAMES": "@gputap-test-nobody-listens",
                          # Mesa keeps memory for the life of the process.
                          "LSAN_OPTIONS": "detect_leaks=0", **extra})


def record_command(folder, *command, env=None):
    """Returns the finished recorder, whose output is also the command's, and the trace."""
    path = folder / "t.pftrace"
    result = gputap("record", "--root", folder, "--force", "-o", path, "--", *command,
                    env=env or on())
    return result, Trace(path)


def column(events, name):
    return [event.annotations[name] for event in events if name in event.annotations]


def frame_counts(folder):
    """Of each process, in all its streams."""
    streams = summary(folder / "t.pftrace")["frames"]
    return sorted(sum(stream["count"] for stream in streams if stream["pid"] == pid)
                  for pid in {stream["pid"] for stream in streams})


def test_durations_agree_with_wall_time_and_grow_with_the_work():
    result = subprocess.run([BUILD / "tests/gl/wall_time"], env=on(), text=True,
                            capture_output=True)
    assert result.returncode == 0 and "softpipe" in result.stdout, result.stdout + result.stderr


def test_llvmpipe_gives_cpu_time_only_and_the_reason(tmp_path):
    result, trace = record_command(tmp_path, APP, "with-library", 3, env=on("llvmpipe"))
    rows = [line.split() for line in result.stdout.splitlines()[1:4]]
    assert [row[1] for row in rows] == ["nan"] * 3 and all(int(row[2]) > 0 for row in rows)
    frames = trace.events("frame")
    assert len(frames) == 3 and len(column(frames, "cpu_ns")) == 2 and not column(frames, "gpu_ns")
    assert all("llvmpipe" in frame.annotations["no_gpu_reason"] for frame in frames)


def test_the_demo_records_frames_and_passes_through_the_daemon(tmp_path):
    for name in "gputap", "gputapd", "gputap-demo":
        (tmp_path / name).symlink_to(BUILD / name)
    result = subprocess.run([REPO / "demo/run", tmp_path], env=on(), text=True,
                            capture_output=True)
    assert result.returncode == 0 and "gputap-demo" in result.stdout, result.stderr
    assert "gputap-demo" in (tmp_path / "demo.html").read_text()
    trace = Trace(tmp_path / "demo.pftrace")
    assert len(column(trace.events("frame"), "gpu_ns")) == 240
    assert sorted(p.name for p in trace.events("pass")) == ["Sky"] * 240 + ["Water"] * 240


def test_the_layers_gpu_time_agrees_with_wall_time(tmp_path):
    # A thread often loses the CPU just after its work, and that wait is wall time alone. On a busy
    # machine few frames escape that, so the app runs until enough have.
    ratios = []
    while len(ratios) < 10:
        result, trace = record_command(tmp_path, APP, "timed", 100, 8)
        rows = [map(int, line.split()) for line in result.stdout.splitlines()[:100]]
        ratios += [frame.annotations["gpu_ns"] / wall for frame, (wall, _, switches)
                   in zip(trace.events("frame"), rows, strict=True) if not switches]
    assert 0.9 < statistics.median(ratios) <= 1
    assert trace.events("gpu_work")


def test_an_app_that_sleeps_shows_a_small_gpu_time(tmp_path):
    frames = record_command(tmp_path, APP, "sleepy", 9)[1].events("frame")
    assert min(column(frames, "interval_ns")) > 30e6
    assert statistics.median(column(frames, "gpu_ns")) < 3e6


def test_a_sleep_between_flush_and_swap_is_not_gpu_time(tmp_path):
    frames = record_command(tmp_path, APP, "flushing-and-sleeping", 9)[1].events("frame")
    assert min(column(frames, "cpu_ns")) > 30e6
    assert statistics.median(column(frames, "gpu_ns")) < 15e6


def test_gpu_time_that_holds_a_sleep_is_unknown(tmp_path):
    frames = record_command(tmp_path, APP, "sleeping-in-frame", 5)[1].events("frame")
    assert not column(frames, "gpu_ns")
    assert all("wait" in frame.annotations["no_gpu_reason"] for frame in frames)


@pytest.mark.parametrize("scenario, counts", [
    ("off-screen", [10]), ("finishing-before-swap", [10]), ("own-queries", [10]),
    ("three-threads", [30]), ("two-contexts", [20]), ("forking", [10, 20])])
def test_every_frame_is_counted_and_the_app_notices_nothing(tmp_path, scenario, counts):
    result, trace = record_command(tmp_path, APP, scenario, 10)
    assert frame_counts(tmp_path) == counts
    frames = trace.events("frame")
    reasons = column(frames, "no_gpu_reason")
    assert all("wait for the app" in reason for reason in reasons)
    assert len(reasons) <= result.stderr.count("slept in a frame")
    assert len(column(frames, "gpu_ns")) == len(frames) - len(reasons) > 2 / 3 * len(frames)


def test_child_processes_are_measured(tmp_path):
    record_command(tmp_path, "sh", "-c", '"$0" plain 3 && "$0" plain 4', APP)
    assert frame_counts(tmp_path) == [3, 4]


def test_a_process_is_named_by_its_first_argument_as_the_probes_name_it(tmp_path):
    assert list(record_command(tmp_path, APP, "plain", 1)[1].process_names().values()) == [str(APP)]


def test_frames_timed_by_both_library_and_layer_count_once(tmp_path):
    trace = record_command(tmp_path, APP, "with-library", 25)[1]
    assert frame_counts(tmp_path) == [25]
    assert [p.name for p in trace.events("pass")].count("Shadows") == 25


def test_all_960_named_timers_are_kept_and_so_are_the_frames(tmp_path):
    trace = record_command(tmp_path, APP, "many-timers", 10)[1]
    assert len({p.name for p in trace.events("pass")}) == 960 and len(trace.events("frame")) == 10


def test_a_stream_names_its_renderer_and_driver(tmp_path):
    [stream] = streams(record_command(tmp_path, APP, "plain", 2)[1]).values()
    assert (stream.api, stream.renderer) == ("gl", "softpipe") and "Mesa" in stream.driver


def test_dlsym_answers_as_without_the_layer():
    subprocess.run([APP, "looking-up-symbols"], env=on(LD_PRELOAD=LAYER), check=True)


def test_descriptors_that_the_app_took_over_are_left_alone(tmp_path):
    with Daemon(tmp_path, "--root", tmp_path) as daemon:
        subprocess.run([APP, "closing-descriptors", "1"], check=True,
                       env=on(LD_PRELOAD=LAYER, GPUTAP_FRAMES=f"{daemon.socket}-frames"))


def test_the_layer_is_found_when_installed_under_a_path_with_a_space(tmp_path):
    prefix = tmp_path / "my tools"
    for file, folder in (BUILD / "gputap", "bin"), (LAYER, "lib/gputap"):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(file, prefix / folder)
    subprocess.run([prefix / "bin/gputap", "record", "--root", tmp_path, "-o", "t.pftrace", "--",
                    APP, "plain", "5"], env=on(), cwd=tmp_path, check=True)
    assert frame_counts(tmp_path) == [5]


@contextlib.contextmanager
def running_app(frames_socket):
    with subprocess.Popen([APP, "until-input-ends"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env=on(LD_PRELOAD=LAYER, GPUTAP_FRAMES=frames_socket)) as app:
        assert app.stdout.readline() == b"drawing\n"
        yield app
    assert app.returncode == 0


def test_an_app_joins_a_later_recording_and_outlives_the_recorder(tmp_path):
    socket = f"@gputap-test-{os.urandom(8).hex()}"
    trace = tmp_path / "t.pftrace"

    def sees_frames():
        result = gputap("--socket", socket, "record", "--duration", "300ms", "-o", trace,
                        "--force", status=None)
        return result.returncode == 0 and [p["pid"] for p in summary(trace)["frames"]] == [app.pid]

    with running_app(f"{socket}-frames") as app:
        for _ in range(2):
            with subprocess.Popen([BUILD / "gputapd", "--socket", socket, "--root", tmp_path,
                                   "--trace-dir", tmp_path]) as daemon:
                try:
                    wait_until(sees_frames)
                finally:
                    daemon.kill()


@pytest.mark.parametrize("name, prefixes", [
    ("libgputap-gl.so", ("gputap_gl_",)), ("libgputap-layer-android.so", ("AndroidGLESLayer_",)),
    ("libgputap-layer.so", ("gl", "egl", "dlsym"))])
def test_code_loaded_into_apps_exports_only_its_api_and_never_aborts(name, prefixes):
    def symbols(which):
        return subprocess.check_output(["nm", "-Dj", which, BUILD / name], text=True).split()

    exported = symbols("--defined-only")
    assert exported and all(symbol.startswith(prefixes) for symbol in exported)
    assert not {"abort", "exit", "__assert_fail"} & {s.split("@")[0] for s in symbols("-u")}
