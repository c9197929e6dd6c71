"""The Vulkan layer in other people's apps, unchanged, above the Khronos validation layer."""
import re

import pytest

from support.system import need_programs, run
from support.vulkan import LAVAPIPE, SWIFTSHADER, VALIDATION, faults, on_driver, record

XVFB = "xvfb-run", "-a"
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": 1}


def record_validated(folder, *command, env, wrapper=XVFB, known=()):
    """Records with passes. Some apps have faults of their own, which a bare run tells apart."""
    need_programs("xvfb-run", command[0])
    env = {**env, **VALIDATION}
    recorded = record(folder, *command, env=env, passes=True, wrapper=wrapper)
    if found := faults(recorded.printed + recorded.errors) - {*known}:
        (folder / "bare").mkdir()  # so that it overwrites no file of the recorded run
        bare = run(*wrapper, *command, env=env, cwd=folder / "bare")
        assert found <= faults(bare.stdout + bare.stderr), recorded.printed
    return recorded


def total_ns(frames):
    return sum(frame["interval_ns"] for frame in frames)


@pytest.mark.parametrize("driver", [SWIFTSHADER, LAVAPIPE], ids=["swiftshader", "lavapipe"])
def test_vkcube(tmp_path, driver):
    recorded = record_validated(tmp_path, "vkcube", "--c", 60, "--width", 100, "--height", 100,
                                env=on_driver(driver))
    assert len(recorded.frames) == 60 and all(frame["gpu_ns"] > 0 for frame in recorded.frames)
    assert [stage.name for stage in recorded.passes] == 60 * ["Pass 100x100 1 color + depth"]
    if driver == LAVAPIPE:
        assert {stage.extras["primitives"] for stage in recorded.passes} == {"12"}


@pytest.mark.parametrize("without_gl_layer", [(), ("env", "-u", "LD_PRELOAD")], ids=["both", "own"])
def test_glmark2_on_zink_counts_once(tmp_path, without_gl_layer):
    need_programs("glmark2")
    recorded = record_validated(tmp_path, *without_gl_layer, "glmark2", "-s", "100x100", "-b",
                                "shadow:nframes=150:duration=150", env=on_driver(LAVAPIPE, **ZINK))
    assert "zink" in recorded.printed and len(recorded.frames) == 150
    assert sum(stage.name == "Pass 200x200 depth" for stage in recorded.passes) == 150

    # glmark2 also counts its first frame, whose start the layer cannot see, and stops its clock
    # before its last swap.
    its_ns = 150e6 * float(re.search(r"FrameTime: (\S+) ms", recorded.printed)[1])
    ours_ns = total_ns(recorded.frames[1:])
    last = recorded.submissions[-1]
    span_ns = last.time + last.duration - recorded.submissions[0].time
    assert 0.98 * total_ns(recorded.frames[1:-1]) <= its_ns <= 1.02 * max(ours_ns, span_ns)


def test_mpv(tmp_path):
    need_programs("vulkaninfo")
    env = on_driver(LAVAPIPE)
    device = re.search(r"deviceName *= (.*)", run("vulkaninfo", "--summary", env=env).stdout)[1]
    recorded = record_validated(
        tmp_path, "mpv", "--no-config", "--quiet", "--vo=gpu-next", "--gpu-api=vulkan",
        "--gpu-context=x11vk", f"--vulkan-device={device}", "--framedrop=no", "--dump-stats=stats",
        "av://lavfi:testsrc=size=160x120:rate=25:duration=2", env=env,
        known=["VUID-vkDestroySemaphore-semaphore-01137"])  # in about half of its bare runs too
    stats = (tmp_path / "stats").read_text()
    # mpv may also redraw a frame, and logs no flip for that. Each drawing has two subtitle tracks.
    drawn_us = [int(us) for us in re.findall(r"^(\d+) start sub-render", stats, re.M)][::2]
    assert stats.count("start video-flip") == 50 and len(recorded.frames) == len(drawn_us) >= 50

    # Each present lies between the start of its own drawing and that of the next.
    ours_us = total_ns(recorded.frames[2:-1]) / 1000
    assert drawn_us[-2] - drawn_us[2] < ours_us < drawn_us[-1] - drawn_us[1]
    assert all(frame["gpu_ns"] > 0 for frame in recorded.frames)


@pytest.mark.parametrize("driver", [SWIFTSHADER, LAVAPIPE], ids=["swiftshader", "lavapipe"])
def test_an_ffmpeg_filter_that_never_presents(tmp_path, driver):
    command = ("ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "vulkan=v",
               "-filter_hw_device", "v", "-f", "lavfi", "-i", "testsrc=size=64x64:r=10:d=1", "-vf",
               "format=yuv420p,hwupload,avgblur_vulkan,hwdownload,format=yuv420p", "-f", "md5", "-")
    recorded = record_validated(tmp_path, *command, env=on_driver(driver), wrapper=())
    if driver == LAVAPIPE:  # on SwiftShader, no two bare runs agree
        assert run(*command, env=on_driver(driver)).stdout in recorded.printed
    assert recorded.frames == [] and len(recorded.passes) == 2 * 10
    assert all(submission.duration is not None for submission in recorded.submissions)
