"""The layer in other people's apps, unchanged, under Xvfb on softpipe; and under strace."""
import re
import shutil
import statistics
import subprocess

import pytest

from support.harness import BUILD, environment, gputap, summary
from support.trace import Trace

# Xvfb signals xvfb-run when it resets after its last client. If that falls in xvfb-run's clean-up
# after a command that failed, the command's exit status is replaced with 5.
XVFB = "xvfb-run", "-a", "-s", "-screen 0 1280x1024x24 -noreset"


def record_app(folder, *command, status=0, driver="softpipe"):
    """Returns what the app printed, and the trace's path."""
    for tool in "xvfb-run", command[0]:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    trace = folder / "t.pftrace"
    result = subprocess.run(
        [*XVFB, BUILD / "gputap", "record", "--root", folder, "--force", "-o", trace,
         "--", *command],
        env=environment(GALLIUM_DRIVER=driver, LIBGL_ALWAYS_SOFTWARE=1, HOME=folder),
        text=True, capture_output=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout, trace


def run_scene(folder, program, scene):
    printed, trace = record_app(folder, program, "-s", "160x160", "-b", scene)
    [frames] = summary(trace)["frames"]
    assert frames["process"] == program and frames["discarded"] == 0
    return frames, 1000 / float(re.search(r"FrameTime: (\S+) ms", printed)[1])


@pytest.mark.parametrize("program", ["glmark2-es2", "glmark2"])
def test_glmark2s_own_figures_are_matched(tmp_path, program):
    light, its_fps = run_scene(tmp_path, program, "build:nframes=300:duration=150")
    assert light["count"] == pytest.approx(300, rel=0.02)

    # glmark2 starts its clock within its first frame, and stops it within its last.
    first, second, *_, last = Trace(tmp_path / "t.pftrace").events("frame")
    second_swap, last_swap = (frame.time + frame.annotations["cpu_ns"] for frame in (second, last))
    assert 0.98 * (last.time - second.time) <= 300e9 / its_fps <= 1.02 * (last_swap - first.time)
    swaps_ns = last_swap - second_swap + second.annotations["interval_ns"]
    assert light["fps"] == pytest.approx(1e9 * (light["count"] - 1) / swaps_ns, rel=1e-3)

    heavy, _ = run_scene(tmp_path, program, "build:model=bunny:nframes=15:duration=150")
    assert heavy["gpu_ms"]["p50"] > 2 * light["gpu_ms"]["p50"]


def test_an_app_linked_with_glx_that_uses_display_lists(tmp_path):
    if not shutil.which("glxgears"):
        pytest.skip("glxgears is not installed")
    _, trace = record_app(tmp_path, "timeout", "3", "glxgears", status=124)
    frames = Trace(trace).events("frame")
    times = [frame.annotations.get("gpu_ns") for frame in frames]
    # On a loaded machine, the driver's waits for the X server can fill a frame.
    assert any(times) and all(time or "wait" in frame.annotations["no_gpu_reason"]
                              for time, frame in zip(times, frames))


def test_mpvs_gpu_time_follows_its_pixels_and_not_its_sleep(tmp_path):
    def gpu_ns(size):
        trace = record_app(tmp_path, "mpv", "--no-config", "--vo=gpu", "--gpu-sw=yes",
                           "--gpu-context=x11egl", "--gpu-dumb-mode=yes", f"--geometry={size}",
                           "--frames=15", f"av://lavfi:testsrc=size={size}:rate=10")[1]
        return statistics.median(frame.annotations["gpu_ns"] for frame in
                                 Trace(trace).events("frame") if "gpu_ns" in frame.annotations)

    assert gpu_ns("240x180") > 4 * gpu_ns("60x45")


def test_frames_off_screen_are_those_that_glmark2_counts(tmp_path):
    trace = record_app(tmp_path, "glmark2", "--off-screen", "-s", "64x64", "-b",
                       "build:nframes=30:duration=150")[1]
    assert len(Trace(trace).events("frame")) == 30


# Runs a command until the trace has frames, and then ends it.
UNTIL_FRAMES = """
"$@" &
for i in $(seq 600); do grep -qas gputap.frame "$0"/*t.pftrace* && break; sleep 0.1; done
kill $!
wait
"""


def record_until_frames(folder, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return Trace(record_app(folder, "sh", "-c", UNTIL_FRAMES, folder, *command,
                            driver="llvmpipe")[1])


@pytest.mark.parametrize("options", [[], ["--dlsym"]])
def test_an_app_that_opens_gl_itself_is_seen_beside_an_overlay(tmp_path, options):
    game = shutil.which("neverball") or shutil.which("/usr/games/neverball")
    if not game:
        pytest.skip("neverball is not installed")
    assert record_until_frames(tmp_path, "mangohud", *options, game).events("frame")


def test_chromium_is_named_without_its_arguments(tmp_path):
    trace = record_until_frames(
        tmp_path, "chromium", "--no-sandbox", f"--user-data-dir={tmp_path}/profile",
        "--no-first-run", "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--ignore-gpu-blocklist", "--use-angle=gl", "data:text/html,<marquee>text</marquee>")
    assert trace.events("frame")
    assert {name.rsplit("/", 1)[-1] for name in trace.process_names().values()} == {"chromium"}


def test_an_ordinary_frame_makes_no_system_call_but_for_clocks(tmp_path):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    # The thread's CPU clock always takes one, and the others do where the vDSO cannot read them.
    gputap("record", "--root", tmp_path, "-o", tmp_path / "t.pftrace", "--", "strace", "-o",
           tmp_path / "calls", BUILD / "tests/gl/null_app", 10_000, 1,
           env=environment(LSAN_OPTIONS="detect_leaks=0"))
    assert summary(tmp_path / "t.pftrace")["frames"][0]["count"] == 10_000
    after_first_burst = (tmp_path / "calls").read_text().split("nanosleep(", 1)[1]
    assert after_first_burst.count("\n") - after_first_burst.count("clock_gettime(") < 100
    assert after_first_burst.count("CLOCK_THREAD_CPUTIME_ID") <= 10_000
