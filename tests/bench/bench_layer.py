"""What the GL layer costs an app. Arguments may name parts: null, driver, mangohud, glmark2."""
import glob
import json
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import sys
import tempfile

BUILD = pathlib.Path(os.environ.get("BUILD", "build")).resolve()
NO_RECORDER = ["env", f"LD_PRELOAD={BUILD}/libgputap-layer.so",
               "GPUTAP_FRAMES=@gputap-bench-nobody-listens"]


def run(*command):
    return subprocess.run(list(map(str, command)), text=True, capture_output=True,
                          check=True).stdout


def record(*command, wrapper=()):
    """Returns what was printed, and the summary of the command's frames."""
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/t.pftrace"
        printed = run(*wrapper, BUILD / "gputap", "record", "--root", folder, "-o", trace, "--",
                      *command)
        report = json.loads(run(BUILD / "gputap", "--format", "json", "summary", trace))
    return printed, report["frames"][0]


def null():
    def median_ns(printed, word="burst"):
        return statistics.median(map(float, re.findall(rf"\b{word} (\S+)", printed)))

    print("The layer's own cost, on a driver that does nothing (median of bursts of 1,000 frames):")
    for draws in 1, 1000:
        app = BUILD / "tests/gl/null_app", 40_000, draws
        bare = median_ns(run(*app))
        idle = median_ns(run(*NO_RECORDER, *app))
        printed, frames = record(*app)
        assert frames["count"] == 40_000 and not frames["discarded"], frames
        print(f"  {draws:4} draws a frame: {median_ns(printed) - bare:.0f} ns a frame while "
              f"recording, {idle - bare:.0f} ns with no recorder")
    print(f"  the floor, a reading of the thread's CPU clock: {median_ns(printed, 'clock'):.0f} ns")


def medians(printed):
    """Of `app timed`: the time of a frame's work, and that of its GL calls."""
    rows = [tuple(map(int, row)) for row in re.findall(r"^(\d+) (\d+) \d+$", printed, re.M)]
    return [statistics.median(column) for column in zip(*rows)]


def driver():
    app = BUILD / "tests/gl/app"
    renderer = subprocess.run([app, "plain", "0"], text=True, capture_output=True).stderr
    print(f"With the driver's query calls, {renderer.strip().splitlines()[-1]} (medians):")
    light = app, "timed", 5000, 1, 8
    bare_ns, layer_ns = medians(run(*light))[1], medians(record(*light)[0])[1]
    print(f"  calls of a tiny frame: {bare_ns:.0f} ns bare, {layer_ns:.0f} ns while recording")
    for steps in 64, 256:
        printed, frames = record(app, "timed", 40, steps, 48 if "softpipe" in renderer else 2048)
        wall_ms, gpu_ms = medians(printed)[0] / 1e6, frames["gpu_ms"]["p50"]
        print(f"  {steps} steps: GPU time {gpu_ms:.3f} ms, {gpu_ms / wall_ms:.4f} of wall time "
              f"around glFinish; {frames['count']} of 40 frames, {frames['discarded']} discarded")


def mangohud():
    libraries = glob.glob("/usr/lib/*/mangohud/libMangoHud.so")
    if not libraries:
        print("mangohud: skipped, since it needs mangohud")
        return
    app = "env", "GALLIUM_DRIVER=softpipe", BUILD / "tests/gl/app", "timed", 2000, 1, 8
    with tempfile.TemporaryDirectory() as home:
        hud = "env", f"HOME={home}", f"LD_PRELOAD={libraries[0]}"
        turns = [[medians(printed)[1] for printed in (
            run(*app), run(*NO_RECORDER, *app), record(*app)[0],
            run(*hud, "MANGOHUD_CONFIG=no_display", *app), run(*hud, *app))] for _ in range(5)]
    bare, *costs = map(min, zip(*turns))
    print(f"Time added to the {bare:.0f} ns of a tiny frame's calls on softpipe (best of 5 turns):")
    for name, ns in zip(("gputap, no recorder", "gputap, recording", "MangoHud, hidden",
                         "MangoHud, shown"), costs):
        print(f"  {name:22}{ns - bare:8.0f} ns")


def glmark2():
    def fps(printed):
        return 1000 / float(re.search(r"FrameTime: (\S+) ms", printed)[1])

    if not all(map(shutil.which, ["xvfb-run", "glmark2-es2"])):
        print("glmark2: skipped, since it needs xvfb and glmark2-es2-x11")
        return
    print("glmark2-es2 under Xvfb on softpipe, scene build at 200x200 (median of 7 turns each):")
    wrapper = "xvfb-run", "-a", "env", "GALLIUM_DRIVER=softpipe", "LIBGL_ALWAYS_SOFTWARE=1"
    app = "glmark2-es2", "-s", "200x200", "-b", "build:duration=1"
    turns = [(fps(run(*wrapper, *app)), fps(record(*app, wrapper=wrapper)[0])) for _ in range(7)]
    bare, recorded = map(statistics.median, zip(*turns))
    print(f"  {bare:.1f} fps bare, {recorded:.1f} fps while recording: {recorded / bare:.3f}")


for part in null, driver, mangohud, glmark2:
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        part()
