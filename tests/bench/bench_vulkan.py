"""What the Vulkan layer costs an app's thread, on the Khronos mock driver, beside MangoHud."""
import os
import pathlib
import re
import shutil
import statistics
import tempfile

from support import vulkan
from support.harness import BUILD
from support.system import run

FRAMES = 10_000
TURNS = 5
APP = vulkan.APP, f"frames={FRAMES}", "windows=1", "reuse=1", "bursts=1"
IDLE = {"GPUTAP_VULKAN": 1, "XDG_DATA_DIRS": f"{BUILD}:/usr/share",
        "GPUTAP_FRAMES": "@gputap-bench-nobody-listens"}


def frame_ns(printed):
    return statistics.median(map(float, re.findall(r"^burst (\S+)", printed, re.M)))


def measure(folder):
    driver = vulkan.mock_driver(folder)

    def alone(*options, **variables):
        env = vulkan.on_driver(driver, HOME=folder, **variables)
        return frame_ns(run(*APP, *options, "classic:1", env=env).stdout)

    def recording(passes):
        recorded = vulkan.record(folder, *APP, "classic:1", env=vulkan.on_driver(driver),
                                 passes=passes)
        assert len(recorded.frames) == len(recorded.submissions) == FRAMES
        return frame_ns(recorded.printed)

    costs = {"bare": alone(), "gputap, no recorder": alone(**IDLE),
             "gputap, recording": recording(False), "gputap, recording a pass": recording(True)}
    if shutil.which("mangohud"):
        costs["MangoHud, hidden"] = alone(MANGOHUD=1, MANGOHUD_CONFIG="no_display")
        costs["MangoHud, shown"] = alone(MANGOHUD=1)
        # Most of the overlay then falls outside the window, and costs nothing.
        costs["MangoHud, at 64x64"] = alone("pixels=64", MANGOHUD=1)
    return costs


def main():
    if not os.path.exists(vulkan.CHROMIUM / "libVkICD_mock_icd.so"):
        print("skipped, since it needs chromium-common")
        return
    with tempfile.TemporaryDirectory() as folder:
        turns = [measure(pathlib.Path(folder)) for _ in range(TURNS)]
    costs = {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}
    bare = costs.pop("bare")
    print(f"CPU time added to a frame of one submit and one present, which takes {bare:.0f} ns "
          f"bare (median of {TURNS} turns):")
    for name, ns in costs.items():
        print(f"  {name:26}{ns - bare:8.0f} ns")
    for ours, theirs, goal in (("no recorder", "hidden", 1), ("recording", "shown", 0.25),
                               ("recording", "at 64x64", 0.25)):
        if f"MangoHud, {theirs}" in costs:
            ratio = (costs[f"gputap, {ours}"] - bare) / (costs[f"MangoHud, {theirs}"] - bare)
            print(f"  {ours} / MangoHud {theirs}: {ratio:.2f} (at most {goal})")


main()
