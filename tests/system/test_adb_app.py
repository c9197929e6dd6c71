"""--adb record --app, with the layers that are built for Android in an app on fake drivers."""
import os
import shutil

import pytest

from support import frames
from support.android_layers import GLES_LAYER, VULKAN_LAYER, VULKAN_LIBRARY, android_layers
from support.harness import summary, wait_until, write_files
from support.phone import DEVFREQ, MACHINE, SHELL, Phone
from support.streams import render_stages, streams
from support.trace import Trace
from system.phone import game
from system.test_adb import APP, start_recording, stop_on_the_device, traces_on

FOLDER = f"user/0/{APP}"


@pytest.fixture
def phone(tmp_path):
    layers = android_layers(MACHINE)
    with Phone(tmp_path, apis="gles vulkan") as booted:
        shutil.copytree(layers, booted.products, dirs_exist_ok=True)
        yield booted


def set_properties(phone, **properties):
    write_files(phone.data / "properties", properties)


def settings_of(phone):
    """The device may be removing one."""
    try:
        return {path.name: path.read_text().strip() for path in phone.data.glob("settings/*")}
    except FileNotFoundError:
        return settings_of(phone)


def wait_for_frames(phone, folder=FOLDER):
    file = phone.data / folder / "gputap.frames"
    for api in frames.GL, frames.VULKAN:
        wait_until(lambda: file.exists() and len(frames.read_batches(file, frames.FRAME, api)) > 15)


def record_some_frames(phone, *arguments, folder=FOLDER):
    """Returns what gputap said."""
    process, pid = start_recording(phone, "--app", APP, *arguments)
    wait_for_frames(phone, folder)
    phone.run("kill", "-INT", pid)
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    check_streams(phone.work / "run.pftrace")
    return errors


def check_streams(trace):
    """Each API has its own."""
    assert sorted(stream.api for stream in streams(Trace(trace)).values()) == ["gl", "vulkan"]
    rows = summary(trace)["frames"]
    assert [row["process"] for row in rows] == [APP, APP]
    assert all(row["count"] > 10 and row["interval_ms"]["p50"] >= 10 for row in rows)
    assert 3 in [row["gpu_ms"]["p50"] for row in rows]


def kill_a_recording(phone):
    process, pid = start_recording(phone, "--app", APP)
    wait_for_frames(phone)
    phone.run("kill", "-KILL", pid)
    process.wait()


def pull(phone):
    phone.gputap("pull", "-o", "pulled")
    return next((phone.work / "pulled").iterdir())


def stages_of(phone):
    return {(stage.name, stage.duration)
            for stage in render_stages(Trace(phone.work / "run.pftrace"))}


def test_both_apis_are_timed_and_the_settings_are_put_back(phone):
    shutil.rmtree(phone.folder / DEVFREQ)
    before = {"gpu_debug_app": "another's app", "gpu_debug_layers": "VK_LAYER_other"}
    for name, value in before.items():
        phone.run("adb", "shell", f'settings put global {name} "{value}"')
    assert f"restarted {APP}/.Main" in record_some_frames(phone)
    assert stages_of(phone) == {("Submission", 3e6)}
    assert settings_of(phone) == before and not list(phone.pushed.glob("*.frames"))
    assert [path.name for path in (phone.data / FOLDER).iterdir()] == [VULKAN_LIBRARY]

    # The app still runs with the layers, and must not pass for the one that is started next.
    (phone.work / "run.pftrace").unlink()
    record_some_frames(phone, "--passes")
    assert stages_of(phone) == {("Submission", 3e6), ("Dispatch 3000x1x1", 3e6)}
    assert [path.name for path in (phone.data / FOLDER).iterdir()] == [VULKAN_LIBRARY]


def test_the_displays_frames_are_a_stream_of_their_own(tmp_path):
    (tmp_path / "data/user/0" / game.PACKAGE).mkdir(parents=True)
    game.change(tmp_path / "data/game.json", vsyncs=2)
    with Phone(tmp_path, sources=["android.surfaceflinger.frame"], apis="vulkan") as phone:
        shutil.copytree(android_layers(MACHINE), phone.products, dirs_exist_ok=True)
        phone.gputap("record", "--app", game.PACKAGE, "-d", "3s", "-o", "run.pftrace")
    rows = summary(phone.work / "run.pftrace")["frames"]
    assert sorted(row["api"] for row in rows) == ["display", "vulkan"]
    row = {row["api"]: row for row in rows}
    assert row["display"]["interval_ms"]["p50"] == pytest.approx(33.3, abs=0.1)
    assert row["vulkan"]["gpu_ms"]["p50"] == 3


def test_the_user_in_the_foreground_and_the_games_own_launcher_are_chosen(phone):
    folder = phone.data / f"user/10/{APP}"
    folder.mkdir(parents=True)
    os.chown(folder, SHELL, SHELL)
    set_properties(phone, user=10, LEANBACK_LAUNCHER=".Main",
                   LAUNCHER="leakcanary.internal.activity.LeakLauncherActivity")
    record_some_frames(phone, folder=f"user/10/{APP}")
    assert not list((phone.data / FOLDER).iterdir())


@pytest.mark.parametrize("launchers, cause", [
    (".Gone$it's .Main", "Error: Activity class {com.example.game/.Gone$it's} does not exist"),
    ("", "it has no launcher activity"),
])
def test_an_app_that_does_not_start_is_said_so_and_replaces_nothing(phone, launchers, cause):
    shutil.rmtree(phone.folder / DEVFREQ)
    set_properties(phone, LAUNCHER=launchers)
    phone.run("sh", "-c", "echo precious >old")
    result = phone.gputap("record", "--app", APP, "-d", "200ms", "--force", "-o", "old", status=1)
    assert cause in result.stderr and "restarted" not in result.stderr
    assert "drew no frame" in result.stderr and (phone.work / "old").read_text() == "precious\n"
    assert settings_of(phone) == {}


@pytest.mark.parametrize("torn_end", [b"", b"\x0a\x7fhalf"], ids=["whole", "torn"])
def test_the_device_undoes_everything_without_the_computer(phone, torn_end):
    kill_a_recording(phone)
    phone.unplug()
    wait_until(lambda: "gpu_debug_layers" not in settings_of(phone))
    phone.plug_in()
    assert "another recording" in phone.gputap("record", "--app", APP, status=1).stderr
    assert settings_of(phone)["gpu_debug_app"] == APP

    undo = (phone.pushed / "undo").read_bytes()
    stop_on_the_device(phone)
    wait_until(lambda: not (phone.pushed / "undo").exists())
    assert settings_of(phone) == {} and not (phone.data / FOLDER / "gputap.frames").exists()

    # As when the device is lost after the script has run, and before it is removed.
    write_files(phone.pushed, {"undo": undo})
    duration_ns = summary(traces_on(phone)[0])["recording"]["duration_ns"]
    with open(traces_on(phone)[0], "ab") as trace:
        trace.write(torn_end)
    if not torn_end:
        pull(phone)
    trace = pull(phone)
    check_streams(trace)
    assert summary(trace)["recording"]["duration_ns"] == duration_ns


def test_what_a_reboot_leaves_is_harmless_and_the_next_gputap_removes_it(phone):
    """A restart of adbd too kills all that could undo a change, and keeps the settings."""
    kill_a_recording(phone)
    wait_until(lambda: "gpu_debug_layers" not in settings_of(phone))
    wait_until(lambda: summary(traces_on(phone)[0])["recording"]["duration_ns"] > 1.5e9)
    phone.restart_adbd()
    phone.unplug()
    phone.plug_in()
    assert settings_of(phone) == {"enable_gpu_debug_layers": "1", "gpu_debug_app": APP,
                                  "gpu_debug_layers_gles": GLES_LAYER}
    check_streams(pull(phone))
    assert settings_of(phone) == {}


def test_a_long_recordings_frames_are_fetched_whole(phone):
    """The file is larger than adb may answer at once, and begins with frames that do not count."""
    kill_a_recording(phone)
    phone.gputap("stop")
    (file,) = phone.pushed.glob("*.frames")
    early = frames.batch(1, b"early", [frames.frame_record(1, origin=frames.LAYER)] * 256)
    file.write_bytes(early * (310 * 2**20 // len(early)) + file.read_bytes())
    check_streams(pull(phone))


def test_a_command_may_start_the_app_again(phone):
    size = f"run-as {APP} stat -c %s gputap.frames"
    script = (f"until [ $({size}) -gt 30000 ]; do sleep 0.1; done; "
              "settings get global gpu_debug_layers")
    result = phone.gputap("record", "--app", APP, "-q", "--", "adb", "shell", script)
    assert result.stdout.strip() == VULKAN_LAYER and settings_of(phone) == {}


def test_an_app_that_cannot_take_the_layers_is_left_alone(phone):
    def refusal(*arguments, status=1):
        return phone.gputap("record", *arguments, status=status).stderr

    assert "has no app com.example.other" in refusal("--app", "com.example.other")
    assert "--passes needs --app" in refusal("--passes", status=2)
    assert "not debuggable" in refusal("--app", "com.example.store", "--passes")
    set_properties(phone, **{"ro.product.cpu.abi": "armeabi-v7a"})
    assert "make device DEVICE_ARCH=armv7l" in refusal("--app", APP)
    set_properties(phone, **{"ro.product.cpu.abi": "x86"})
    assert "none for its ABI" in refusal("--app", APP, "--passes")
    set_properties(phone, **{"ro.build.version.sdk": 28})
    assert "they need Android 10" in refusal("--app", APP, "-d", "200ms", status=0)
    assert settings_of(phone) == {} and not traces_on(phone)
    assert not (phone.data / "app.pid").exists() and not list((phone.data / FOLDER).iterdir())
