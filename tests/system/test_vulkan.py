"""The Vulkan layer on real drivers, under an app whose work is known (tests/vulkan/app.c)."""
import os
import re
import subprocess

import pytest

from support import vulkan
from support.harness import BUILD, Daemon, gputap
from support.streams import streams
from support.system import build_lock, make, run
from support.trace import Trace
from support.vulkan import (APP, EVERY_KIND, LAVAPIPE, PIXELS, SWIFTSHADER, VALIDATION, counts,
                            drawn, on_driver, printed_times, record)
from system import test_perfetto_ui

ui = test_perfetto_ui.ui


@pytest.mark.parametrize("steps, options", [
    (["classic:16", "dynamic:1", "kernel:16", "inherited:4"], ["reuse=1"]),
    (["suspended:16", "classic:1", "kernel:16", "dynamic:4"], ["submit2=1"]),
])
def test_passes_read_as_their_true_costs(tmp_path, steps, options):
    # Other processes only ever lengthen a pass, so its shortest time is its cost. Where it may,
    # the app also takes precedence over them.
    (tmp_path / "SwiftShader.ini").write_text("[Processor]\nThreadCount=1\n")
    shortest = {}

    def is_in_proportion():
        recorded = record(tmp_path, "nice", "-n", "-20", APP, "frames=40", "steps=8", *options,
                          *(f"{step}:{step}" for step in steps), env=on_driver(SWIFTSHADER),
                          passes=True)
        assert [stage.name for stage in recorded.passes] == steps * 40
        for stage in recorded.passes:
            shortest[stage.name] = min(stage.duration, shortest.get(stage.name, stage.duration))
        print(shortest)
        return [16 * shortest[step] / shortest[steps[0]] for step in steps] == pytest.approx(
            [16, 1, 16, 4], rel=0.15)

    assert any(is_in_proportion() for _ in range(30))


def share_of_wall_time(gpu_times, recorded):
    """The best of the frames, since the app's own time grows whenever it is kept waiting."""
    shares = [gpu_ns / wall_ns
              for gpu_ns, (wall_ns, _) in zip(gpu_times, printed_times(recorded), strict=True)]
    assert max(shares) <= 1
    return sorted(shares)[-3]


def test_a_frames_gpu_time_is_wall_time_around_its_fence_and_not_its_sleep(tmp_path):
    recorded = record(tmp_path, APP, "frames=20", "windows=1", "steps=60", "sleep_ms=20",
                      "classic:8", "kernel:8", env=on_driver(SWIFTSHADER))
    assert share_of_wall_time([frame["gpu_ns"] for frame in recorded.frames], recorded) > 0.95
    assert recorded.passes == [] and "cpu_ns" not in recorded.frames[0]
    for frame in recorded.frames[1:]:
        assert 0 < frame["thread_cpu_ns"] <= frame["interval_ns"] - 20e6
        assert 20e6 <= frame["cpu_ns"] <= frame["interval_ns"]
    # The wait for the fence is not the CPU's time.
    assert max((f["interval_ns"] - f["cpu_ns"]) / f["gpu_ns"] for f in recorded.frames[1:]) > 0.9

    [stream] = streams(Trace(recorded.path)).values()
    assert stream.api == "vulkan" and "SwiftShader" in stream.renderer
    assert re.fullmatch(r"SwiftShader driver [\d.]+", stream.driver)


@pytest.mark.parametrize("step", ["classic:16", "kernel:16"])
def test_lavapipes_submissions_are_true_and_its_passes_are_withheld(tmp_path, step):
    recorded = record(tmp_path, APP, "frames=12", "steps=200", step, env=on_driver(LAVAPIPE),
                      passes=True)
    assert share_of_wall_time([each.duration for each in recorded.submissions], recorded) > 0.95
    assert len(recorded.passes) == 12 and recorded.frames == []
    assert "no frames came" not in recorded.errors
    for stage in recorded.passes:
        assert stage.duration is None and "false durations" in stage.extras["no_gpu_reason"]


def test_pipeline_statistics_are_exact(tmp_path):
    recorded = record(tmp_path, APP, "frames=3", "copies=2", "reuse=1", *EVERY_KIND,
                      env=on_driver(LAVAPIPE), passes=True)
    a_pass, dispatch = "Pass 64x64 1 color", {"compute_invocations": PIXELS}
    assert [(stage.name, counts(stage)) for stage in recorded.passes] == 6 * [
        (a_pass, drawn(2)), (a_pass, drawn(1)),
        ("Dispatch 8x8x3", {"compute_invocations": 3 * PIXELS}),
        (a_pass, {}),  # lavapipe cannot count in secondary buffers
        (a_pass, {}),  # no query can span a suspended pass
        *3 * [("Dispatch 8x8x1", dispatch), (a_pass, drawn(1))]]


def test_an_app_that_counts_for_itself_keeps_its_counts(tmp_path):
    recorded = record(tmp_path, APP, "statistics=1", "frames=2", "classic:1", "query:5",
                      env=on_driver(LAVAPIPE, **VALIDATION), passes=True)
    assert "vertices 15" in recorded.printed and "Validation" not in recorded.printed
    assert [counts(stage) for stage in recorded.passes] == [drawn(1), {}, {}, {}]


def test_labels_name_passes(tmp_path):
    recorded = record(tmp_path, APP, "repeated:1:Hair", "kernel:1:" + "é" * 40, "dynamic:1",
                      env=on_driver(SWIFTSHADER), passes=True)
    assert [stage.name for stage in recorded.passes] == [
        *6 * ["Hair"], "é" * 31, "Pass 64x64 1 color"]


@pytest.mark.parametrize("driver, options, passes", [
    (SWIFTSHADER, ["windows=2", "compile_at=4"], False),
    (SWIFTSHADER, ["windows=1", "submit2=1"], True),
    (LAVAPIPE, ["reuse=1", "copies=2"], True),
    (LAVAPIPE, ["threads=3"], True),
    ("mock", [], True),  # it alone has inherited queries
], ids=lambda value: getattr(value, "stem", None))
def test_validation_finds_nothing_and_results_are_unchanged(tmp_path, driver, options, passes):
    vulkan.need_file("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json")
    env = on_driver(vulkan.mock_driver(tmp_path) if driver == "mock" else driver,
                    VK_LOADER_DEBUG="layer", **VALIDATION)
    command = APP, "frames=10", *options, *EVERY_KIND, "multiview:1:Eyes"
    recorded = record(tmp_path, *command, env=env, passes=passes)
    assert re.search("vkCreateDevice layer callstack.*GPUTAP.*KHRONOS_validation",
                     recorded.errors, re.S)
    assert len(recorded.submissions) >= 10 and bool(recorded.passes) == passes

    bare = run(*command, env=env).stdout
    assert vulkan.faults(recorded.printed) <= vulkan.faults(bare), recorded.printed
    assert driver == "mock" or bare.splitlines()[-1] == recorded.printed.splitlines()[-1]


def test_windows_are_not_pooled_and_a_compile_is_seen(tmp_path):
    recorded = record(tmp_path, APP, "frames=20", "windows=2", "compile_at=5", "classic:1",
                      env=on_driver(SWIFTSHADER))
    assert len(streams(Trace(recorded.path))) == 2
    assert sorted(frame["frame"] for frame in recorded.frames) == sorted([*range(1, 21), 1, 2])
    [frame] = [frame for frame in recorded.frames if "compile_ns" in frame]
    assert frame["frame"] == 5 and 0 < frame["compile_ns"] <= printed_times(recorded)[4][1]


def test_an_app_that_just_exits_keeps_its_last_frame(tmp_path):
    recorded = record(tmp_path, APP, "frames=5", "windows=1", "no_wait=1", "classic:1",
                      env=on_driver(vulkan.mock_driver(tmp_path)))
    assert len(recorded.frames) == len(recorded.submissions) == 5


def test_the_perfetto_ui_shows_the_stages(ui, tmp_path):
    recorded = record(tmp_path, APP, "frames=10", "windows=1", "classic:4:Sky", "kernel:1:Blur",
                      env=on_driver(SWIFTSHADER), passes=True)
    ui.open(recorded.path)
    ui.save_screenshot("vulkan")
    assert ui.import_errors() == [] and recorded.passes[0].queue in ui.track_names()
    stages = recorded.passes + recorded.submissions
    assert ui.query("select name, count(*), sum(dur) from gpu_slice group by 1 order by 1") == [
        [name, 10, sum(stage.duration for stage in stages if stage.name == name)]
        for name in ("Blur", "Sky", "Submission")]


def test_an_installed_layer_serves_record_and_an_app_that_was_started_earlier(tmp_path):
    prefix = tmp_path / "my prefix"
    with build_lock():
        make("install", f"PREFIX={prefix}")
    env = on_driver(SWIFTSHADER, XDG_DATA_DIRS=f"{prefix}/share:/usr/share")
    recorded = record(tmp_path, APP, "frames=3", "windows=1", "classic:1", env=env,
                      program=prefix / "bin/gputap")
    assert len(recorded.frames) == 3

    with Daemon(tmp_path, "--root", tmp_path) as daemon, subprocess.Popen(
            [APP, "frames=100000", "windows=1", "sleep_ms=2", "classic:1"], stdout=subprocess.PIPE,
            env={**env, "GPUTAP_VULKAN": "1", "GPUTAP_FRAMES": daemon.socket + "-frames"}) as app:
        try:
            app.stdout.readline()
            path = tmp_path / "later.pftrace"
            daemon.run("record", "-o", path, "--", "sh", "-c",
                       f"until grep -qas gpu_ns '{path}'; do sleep 0.1; done")
        finally:
            app.kill()
    assert all(frame["gpu_ns"] > 0 and frame["frame"] > 1 for frame in vulkan.read(path).frames)


def cause_of_no_frames(folder, *command, program=BUILD / "gputap", **options):
    errors = run(program, "record", "--root", folder, "-o", folder / "t.pftrace", "--force", "--",
                 *command, status=None, **options).stderr
    if "Exec format error" in errors:
        pytest.skip("this kernel runs no 32-bit programs")
    return re.search("no frames came: (.*)", errors)[1]


@pytest.mark.parametrize("flags, cause", [
    (["-static"], "is linked statically"),
    (["-static-pie"], "is linked statically"),
    (["-m32", "-static", "-nostdlib", "-emain"], "is a 32-bit program"),
    ([], "drew none with GL or Vulkan"),
])
def test_the_cause_of_no_frames_is_named(tmp_path, flags, cause):
    if run("cc", *flags, "-x", "c", "-", "-o", tmp_path / "game", status=None,
           input="int main(void) { return 0; }").returncode:
        pytest.skip(f"cc cannot build with {flags}")
    env = {**os.environ, "PATH": f"/nowhere:{tmp_path}"}
    assert cause_of_no_frames(tmp_path, "game", env=env).startswith(f"game {cause}")


def test_a_missing_layer_is_named(tmp_path):
    run("cp", BUILD / "gputap", BUILD / "libgputap-layer.so", tmp_path)
    cause = cause_of_no_frames(tmp_path, APP, "classic:1", program=tmp_path / "gputap",
                               env=on_driver(SWIFTSHADER))
    assert cause.startswith("libgputap-vulkan.so is neither beside gputap")


def test_passes_need_a_command(tmp_path):
    assert "GPUTAP_PASSES=1" in gputap("record", "--root", tmp_path, "--passes", status=2,
                                       cwd=tmp_path).stderr
