"""gputap selftest on the first NVIDIA GPU. It must be otherwise idle."""
import json
import shutil

import pytest

from support import harness
from support.selftest import verdicts


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs nvidia-smi")
def test_an_nvidia_gpu_passes():
    gpu_id = min(row["gpu_id"] for row in harness.query("list") if row["source"] == "NVML")
    result = harness.gputap("selftest", "--gpu", gpu_id, "--format", "json", status=None)
    print(result.stdout, result.stderr)
    report = json.loads(result.stdout)
    if "pipe" in report["renderer"]:
        pytest.skip("needs a GPU: EGL has only a software renderer")
    assert result.returncode == 0 and "NVIDIA" in report["renderer"]
    assert report["no_counters_reason"] is None
    assert verdicts(report) == dict.fromkeys(("gpu_time", "busy", "recorded_frame_rate"), "right")
