"""Two jobs that run one program through one daemon."""
import subprocess

import pytest

from support.harness import BUILD, Daemon, environment, gputap, query, spawn, summary
from support.trace import eventually

APP = BUILD / "tests/gl/app"
ENV = environment(GALLIUM_DRIVER="softpipe", LIBGL_ALWAYS_SOFTWARE=1, LSAN_OPTIONS="detect_leaks=0")


def run_job(daemon, trace):
    """Through a launcher. Returns the app's pid."""
    script = f"'{APP}' sleepy 8 >/dev/null 2>&1 & echo $!"
    return int(daemon.run("record", "-q", "-o", trace, "--", "sh", "-c", script, env=ENV).stdout)


def test_the_commands_own_frames_are_the_ones_judged(tmp_path):
    with Daemon(tmp_path, "--root", tmp_path) as daemon:
        alone, beside, other = tmp_path / "alone", tmp_path / "beside", tmp_path / "other"
        run_job(daemon, alone)
        job = spawn("--socket", daemon.socket, "record", "-q", "-o", other, "--", APP,
                    "until-input-ends", env=ENV, stdin=subprocess.PIPE)
        eventually(other, lambda t: t.events("frame"))
        pid = run_job(daemon, beside)
        job.communicate()
        assert job.returncode == 0

    own, others = summary(beside)["frames"]
    assert (own["pid"], own["count"]) == (pid, 8) and own["process"] == others["process"]
    assert (own["judged"], others["judged"]) == (True, False)
    text = gputap("summary", beside).stdout
    assert text.index(f"({pid})") < text.index(f"({others['pid']})")
    assert summary(other)["frames"][0]["pid"] == others["pid"]

    for old, new, expected in (alone, beside, own), (alone, other, summary(other)["frames"][0]):
        fps, = [m for m in query("compare", old, new)["metrics"] if m["metric"] == "frame.fps"]
        assert fps["new"] == pytest.approx(expected["fps"])
