"""Records Vulkan programs and reads what they drew."""
import collections
import json
import os
import pathlib
import platform
import re
import subprocess

import pytest

from support.harness import BUILD, environment
from support.streams import render_stages
from support.trace import Trace

APP = BUILD / "tests/vulkan/app"
PIXELS = 64 * 64
EVERY_KIND = "classic:2", "dynamic:1", "kernel:3", "inherited:1", "suspended:4", "repeated:1"
CHROMIUM = pathlib.Path("/usr/lib/chromium")
SWIFTSHADER = CHROMIUM / "vk_swiftshader_icd.json"
LAVAPIPE = pathlib.Path(os.environ.get(
    "LAVAPIPE", f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"))

# The loader puts layers that are named in the environment below implicit ones, such as ours.
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
                        "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT"}

Recorded = collections.namedtuple("Recorded", "printed errors path frames submissions passes")


def need_file(path):
    if not pathlib.Path(path).exists():
        pytest.skip(f"{path} is not installed")
    return path


def mock_driver(folder):
    """Writes the manifest that Chromium's copy of the Khronos mock driver lacks."""
    library = need_file(CHROMIUM / "libVkICD_mock_icd.so")
    manifest = pathlib.Path(folder, "mock_icd.json")
    manifest.write_text(json.dumps({"file_format_version": "1.0.0",
                                    "ICD": {"library_path": str(library), "api_version": "1.3.0"}}))
    return manifest


def on_driver(manifest, **variables):
    return environment(VK_ICD_FILENAMES=need_file(manifest), **variables)


def faults(printed):
    """The kinds of message that the validation layer gave."""
    return {*re.findall(r"Validation [\w ]+: \[ (\S+)", printed)}


def read(path, printed="", errors=""):
    trace = Trace(path)
    stages = render_stages(trace)
    return Recorded(printed, errors, path, [frame.annotations for frame in trace.events("frame")],
                    [stage for stage in stages if stage.name == "Submission"],
                    [stage for stage in stages if stage.name != "Submission"])


def record(folder, *command, env, passes=False, wrapper=(), program=BUILD / "gputap"):
    path = folder / "vulkan.pftrace"
    result = subprocess.run(
        list(map(str, [*wrapper, program, "record", "--root", folder, "--force", "-q", "-o", path,
                       *["--passes"] * passes, "--", *command])),
        env=env, text=True, errors="replace", capture_output=True, cwd=folder)
    assert result.returncode == 0, result.stdout + result.stderr
    return read(path, result.stdout, result.stderr)


def printed_times(recorded):
    """For each frame, the app's own time from submit to fence, and its time compiling."""
    return [tuple(map(int, row)) for row in re.findall(r"^(\d+) (\d+)$", recorded.printed, re.M)]


def counts(stage):
    names = "vertices", "primitives", "fragments", "compute_invocations"
    return {name: int(stage.extras[name]) for name in names if name in stage.extras}


def drawn(triangles):
    return {"vertices": 3 * triangles, "primitives": triangles, "fragments": triangles * PIXELS}
