"""The script of docs/ci.md, on a test game and the real software drivers."""
import os
import pathlib
import subprocess

import pytest

from support.harness import BUILD, environment
from support.vulkan import SWIFTSHADER

SCRIPT = (pathlib.Path(__file__).parents[2] / "docs/ci.md").read_text().split("```")[1][len("sh"):]
CANNOT_TELL = 4


def run_script(folder, env):
    folder.mkdir()
    status = subprocess.run(["sh", "-ec", SCRIPT], cwd=folder, env=env).returncode
    assert (folder / "compare.html").exists()
    return status, (folder / "compare.md").read_text()


@pytest.mark.idle_machine
@pytest.mark.parametrize("api", ["gl", "vulkan"])
@pytest.mark.parametrize("wrapper, options, words", [
    ("", "", None),
    ("../crash", "", "died of signal 11"),
    ("", "layers=10", r"**FAIL**: frame.gpu.p50 \> +2ms"),
    ("", "hitch_every_s=0.25 sleep_ms=150", "**FAIL**: stutter"),
], ids=["unchanged", "crash", "more work", "hitches"])
def test_the_documented_gate(tmp_path, api, wrapper, options, words):
    if api == "vulkan" and not os.path.exists(SWIFTSHADER):
        pytest.skip("SwiftShader is not installed")
    (tmp_path / "crash").write_text('#!/bin/sh\nulimit -c 0; "$@"; kill -SEGV $$\n')
    (tmp_path / "crash").chmod(0o755)
    game = f"{api}-game fps=60 layers=1 seconds={1.3 if 'hitch' in options else 0.7}"
    env = environment(GALLIUM_DRIVER="softpipe", VK_ICD_FILENAMES=SWIFTSHADER, OLD=game,
                      NEW=f"{wrapper} {game} {options}",
                      PATH=f"{BUILD}:{BUILD}/tests/trial:{os.environ['PATH']}")
    # One disturbed run leaves the verdict open, and the manual then asks for another try.
    for attempt in range(4):
        status, text = run_script(tmp_path / str(attempt), env)
        if status != CANNOT_TELL:
            break
    if words:
        assert status == 3 and words in text, text
    else:
        assert status in (0, CANNOT_TELL) and "FAIL" not in text, text
        if status == CANNOT_TELL:
            pytest.skip(f"the machine is too noisy to tell:\n{text}")
