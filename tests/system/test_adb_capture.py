"""`gputap --adb doctor --capture` on a retail phone, through the real adb and adbd."""
import subprocess

from support.harness import gputap, write_files
from support.phone import SERIAL, Phone
from support.retail import RETAIL


def closed_files(text):
    return [line for line in text.splitlines() if line.startswith("  off") and "denied" in line]


def test_a_phone_is_captured_and_replays_on_the_computer(tmp_path):
    gpu = RETAIL["pixel-9"](tmp_path)
    write_files(tmp_path, {"proc/1/cmdline": b"com.secret.game\0"})
    with Phone(tmp_path, gpu) as phone:
        said = phone.gputap("doctor", "--capture", "phone.tar").stdout
        assert closed_files(said) == closed_files(phone.gputap("doctor").stdout) != []

        (phone.products / "gputap").write_text("#!/bin/sh\necho nonsense\n")
        assert "not a capture" in phone.gputap("doctor", "--capture", "phone.tar", "--force",
                                               status=1).stderr

    data = (phone.work / "phone.tar").read_bytes()
    assert b"secret" not in data and SERIAL.encode() not in data
    subprocess.run(["tar", "xf", "phone.tar"], cwd=phone.work, check=True)
    replay = phone.work / "gputap-capture"
    assert (replay / "doctor.txt").read_text() == said
    assert closed_files(gputap("doctor", "--root", replay).stdout) == closed_files(said)
