"""The Vulkan layer under an app whose work is known, on the first Vulkan device if it is a GPU."""
import re
import statistics
import subprocess

import pytest

from support.streams import streams
from support.trace import Trace
from support.vulkan import APP, EVERY_KIND, PIXELS, counts, drawn, printed_times, record


@pytest.fixture(scope="module", autouse=True)
def real_gpu(tmp_path_factory):
    if subprocess.run([APP, "kernel:1"], capture_output=True).returncode:
        pytest.skip("needs a Vulkan 1.3 driver")
    recorded = record(tmp_path_factory.mktemp("device"), APP, "kernel:1", env=None)
    [stream] = streams(Trace(recorded.path)).values()
    print(stream.renderer, stream.driver)
    if re.search("llvmpipe|SwiftShader", stream.renderer):
        pytest.skip("needs a GPU: Vulkan has only a software device")


@pytest.mark.parametrize("step", ["classic:128", "kernel:4096"])
def test_a_submission_takes_the_wall_time_around_its_fence(tmp_path, step):
    recorded = record(tmp_path, APP, "frames=30", "steps=2000", "sleep_ms=20", step, env=None)
    shares = [submission.duration / wall_ns for submission, (wall_ns, _)
              in zip(recorded.submissions, printed_times(recorded), strict=True)]
    print(f"{step}: {statistics.median(shares):.4f} of wall time")
    assert statistics.median(shares) > 0.95 and max(shares) <= 1


@pytest.mark.parametrize("steps", [["classic:256", "dynamic:16", "suspended:256", "inherited:64"],
                                   ["kernel:8192", "kernel:512", "kernel:8192", "kernel:2048"]])
def test_passes_read_as_their_true_costs(tmp_path, steps):
    recorded = record(tmp_path, APP, "frames=20", "steps=2000", "reuse=1", *steps, env=None,
                      passes=True)
    assert len(recorded.passes) == 4 * 20
    times = [statistics.median(stage.duration for stage in recorded.passes[i::4]) for i in range(4)]
    costs = [16 * time / times[0] for time in times]
    print(steps, [f"{cost:.2f}" for cost in costs])
    assert costs == pytest.approx([16, 1, 16, 4], rel=0.15)


def test_pipeline_statistics_are_exact(tmp_path):
    recorded = record(tmp_path, APP, "frames=3", "copies=2", "reuse=1", *EVERY_KIND, env=None,
                      passes=True)
    assert [counts(stage) for stage in recorded.passes] == 6 * [
        drawn(2), drawn(1), {"compute_invocations": 3 * PIXELS}, drawn(1), {},
        *3 * [{"compute_invocations": PIXELS}, drawn(1)]]


@pytest.mark.parametrize("options", [["submit2=1"], ["threads=3"], ["reuse=1", "copies=2"]])
def test_results_are_unchanged(tmp_path, options):
    command = APP, "frames=10", *options, *EVERY_KIND, "multiview:1"
    recorded = record(tmp_path, *command, env=None, passes=True)
    assert recorded.passes and all(stage.duration for stage in recorded.passes)
    bare = subprocess.check_output(command, text=True)
    assert recorded.printed.splitlines()[-1] == bare.splitlines()[-1]
