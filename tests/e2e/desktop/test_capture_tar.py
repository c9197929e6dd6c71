"""`doctor --capture` writes a tar that replays with --root, and that names nobody."""
import os
import resource
import shutil
import signal
import subprocess
import tarfile

import pytest

from support.desktop import (CARD, DEVICE, HWMON, Reads, add_render_node, card, client, faked,
                             inside, metrics_table, with_real_processes)
from support.fake_device import refusing
from support.harness import (BUILD, capture, environment, gputap, query, record, summary,
                             write_files)
from support.retail import RETAIL

REAL_TREES = """
amd-blob-v1.3 amd-blob-v2.2 amd-phoenix amd-rx580 amd-rx6900xt amd-rx7600s amd-rx7800xt amd-rx9070
amd-strixpoint amd-vangogh amd-vega56 fdinfo-amdgpu-legacy fdinfo-amdgpu-mid fdinfo-amdgpu-new
fdinfo-i915-dg2 fdinfo-i915-doc fdinfo-panfrost-doc fdinfo-panthor-doc fdinfo-v3d fdinfo-xe-dgpu
intel-a380-i915 intel-a380-xe intel-b580-xe intel-cometlake-i915 intel-tigerlake-xe""".split()
UUID = "5ec2e7aa-1234-4abc-9def-0123456789ab"


def captured(root, folder, env=None):
    """The unpacked capture. The tar stays beside it."""
    gputap("doctor", "--root", root, "--capture", folder / "gpu.tar", env=env)
    subprocess.run(["tar", "xf", "gpu.tar"], cwd=folder, check=True)
    return folder / "gputap-capture"


def doctor(root, env=None):
    return gputap("doctor", "--root", root, env=env).stdout


def figures(root, trace, env=None):
    """All of a summary that does not depend on when its samples were taken."""
    report = summary(record(root, trace, "--counters", "*", duration="250ms", env=env))
    gpu = report["android_gpu"]
    return {"clocks": [(row["freq_min"], row["freq_max"]) for row in gpu.get("freq_metrics", [])],
            "memory": [row.get("mem_max") for row in (gpu, *gpu.get("processes", []))],
            "findings": [finding["kind"] for finding in report["findings"]],
            **{(part, row.get("gpu_id"), row.get("pid"), row["name"]): (row["min"], row["max"])
               for part in ("counters", "device_tracks", "process_counters")
               for row in report[part] if row["samples"]}}


def assert_same_figures(root, replay, trace, env=None):
    """A recorder that is held up may get too few samples for a rate, so it has several tries."""
    for _ in range(5):
        expected, found = figures(root, trace, env), figures(replay, trace)
        if found == expected:
            break
    assert found == expected


def assert_replays(root, tmp_path):
    replay = captured(root, tmp_path)
    assert (replay / "doctor.txt").read_text() == doctor(root) == doctor(replay)
    assert_same_figures(root, replay, tmp_path / "trace")
    return replay


def radeon(root):
    card(root, "amdgpu", gpu_busy_percent=37, mem_info_vram_used=1 << 30,
         mem_info_vram_total=8 << 30, gpu_metrics=metrics_table((1, 3), 120, {6: 71}))
    return write_files(root, inside(HWMON, {"temp1_input": 55000, "temp1_label": "edge"}))


@pytest.mark.parametrize("name", REAL_TREES)
def test_a_real_tree_replays(name, tmp_path):
    assert_replays(capture(f"desktop/{name}"), tmp_path)


def test_a_card_and_its_clients_replay(root, tmp_path):
    radeon(root)
    client(root, 1, {"resident-vram": "8 MiB"}, name="/lib/systemd/systemd")
    shutil.copytree(root / "proc/1", root / "proc/70")  # the compositor, with the same client
    write_files(root, {"proc/70/cmdline": b"sway\0", "sys/class/kfd/kfd/proc/70/pasid": 1,
                       **inside("sys/devices/system/cpu/cpufreq/policy0", {
                           "related_cpus": "0 1", "cpuinfo_max_freq": 3000000,
                           "scaling_cur_freq": 1200000, "scaling_max_freq": 3000000})})
    replay = assert_replays(root, tmp_path)
    assert (replay / "versions.txt").read_text() == gputap("--version").stdout
    assert "no serial numbers" in (replay / "README.txt").read_text()


def test_names_that_come_from_links_replay(root, tmp_path):
    device = root / "sys/devices/secret-board/fb000000.gpu"
    write_files(device, {"uevent": "OF_COMPATIBLE_0=arm,mali-400", "devfreq/gpu/cur_freq": 10**8})
    (device / "driver").symlink_to("../../../bus/platform/drivers/lima")
    (root / CARD).mkdir(parents=True)
    (root / DEVICE).symlink_to(device)
    replay = assert_replays(root, tmp_path)
    assert "(lima, fb000000.gpu)" in doctor(replay)
    assert b"secret" not in (tmp_path / "gpu.tar").read_bytes()


def test_refusals_replay_without_the_policy(root, tmp_path):
    env = refusing(radeon(root), f"{DEVICE}/gpu_busy_percent", f"{DEVICE}/hwmon")
    replay = captured(root, tmp_path, env)
    assert f"open 13 /{DEVICE}/gpu_busy_percent\n" in (replay / "refusals.txt").read_text()
    assert "Permission denied" in doctor(replay) == doctor(root, env)
    assert_same_figures(root, replay, tmp_path / "trace", env)


@pytest.mark.parametrize("model", RETAIL)
def test_a_retail_phone_replays_what_policy_closes(model, root, tmp_path):
    gpu = RETAIL[model](root)
    write_files(root, {"system/bin/getprop": ""})
    replay = captured(root, tmp_path, gpu.env)

    def closed(root, env=None):
        return [row["reason"] for row in query("doctor", "--root", root, env=env)
                if row["state"] == "off" and "retail phone" in (row["fix"] or "")]
    assert closed(replay) == closed(root, gpu.env) != []
    assert (replay / "doctor.txt").read_text() == doctor(root, gpu.env)


def test_a_replay_opens_no_perf_event_of_its_own_machine(root, tmp_path):
    pmu = "sys/bus/event_source/devices/i915_0000_03_00.0"
    write_files(card(root, "i915", "8086:56a5"),
                inside(pmu, {"type": 20, "cpumask": 0, "events/rcs0-busy": "config=0x0"}))
    replay = captured(root, tmp_path, faked(root, FAKE_DRIVER="i915"))
    assert "on  engine PMU" in (replay / "doctor.txt").read_text()
    assert "engine PMU" not in doctor(replay, faked(replay, FAKE_DRIVER="i915"))


def test_a_damaged_list_of_refusals_is_an_error(root):
    write_files(radeon(root), {"refusals.txt": "\ufeffopen 13 /sys/none\r\n\r\n"})
    assert "amdgpu busy" in doctor(root)
    write_files(root, {"refusals.txt": b"open EACCES /sys/none\n"})
    assert "refusals.txt: a line is not" in gputap("doctor", "--root", root, status=1).stderr


def assert_names_nobody(tar):
    data = tar.read_bytes()
    assert b"secret" not in data.lower() and UUID.encode() not in data
    with tarfile.open(tar) as archive:
        assert {(m.uid, m.gid, m.uname, m.gname) for m in archive} == {(0, 0, "", "")}


@pytest.mark.parametrize("driver", ["amdgpu", "i915"])
def test_planted_names_are_nowhere(driver, root, tmp_path):
    root = radeon(root.with_name("secret-folder"))
    client(root, 42, {"resident-vram": "8 MiB", "client-name": "secret", "owner": "9 secret"},
           driver=driver, name="/home/secret/game")
    client(root, 43, {"client-name": "7531975319"}, driver=driver, name="")
    write_files(root, {
        f"{DEVICE}/uevent": f"DRIVER={driver}\nPCI_ID=1002:73bf\nPCI_SLOT_NAME=0000:03:00.0\n"
                            "ID_SERIAL=secret",
        f"{DEVICE}/unique_id": "secret", f"{DEVICE}/serial_number": "secret",
        f"{DEVICE}/driver/module/version": f"6.1 {UUID}",
        f"{CARD}/error": "GPU HANG: ecode 9:1:85dffffb, in secret [42]\nKernel: secret",
        "proc/42/fdinfo/6": "pos:\t0\ninotify wd:1 f_handle:secret", "proc/43/comm": "secret",
        "proc/42/status": "Name:\tsecret\nUid:\t1000", "proc/42/stat": "42 (secret) S 1",
        "proc/42/cgroup": "0::/user.slice/secret", "proc/44/cmdline": "secret",
        "proc/sys/kernel/hostname": "secret", "etc/passwd": "secret:x:1000:1000::/:"})
    replay = captured(root, tmp_path)
    assert_names_nobody(tmp_path / "gpu.tar")
    assert b"7531975319" not in (tmp_path / "gpu.tar").read_bytes()
    assert [(path.name, path.read_text()) for path in sorted(replay.glob("proc/4*/c*"))] == [
        ("cmdline", "process-42"), ("cmdline", ""), ("comm", "process-43")]
    assert "drm-resident-vram:\t8 MiB" in (replay / "proc/42/fdinfo/5").read_text()


def test_names_in_a_mali_table_are_nowhere(root, tmp_path):
    gpu = RETAIL["mediatek"](root)
    table = "mali0     300\n  kctx-0xffffff80secret   200   42   secret 5\nsecret 1\n"
    write_files(root, {"refused": b"", "proc/mtk_mali/gpu_memory": table.encode()})
    (root / gpu.device.lstrip("/") / "total_gpu_mem").unlink()
    replay = captured(root, tmp_path, gpu.env)
    assert_names_nobody(tmp_path / "gpu.tar")
    assert (replay / "proc/mtk_mali/gpu_memory").read_text().split() == [
        "mali0", "300", "kctx", "200", "42"]


def test_a_live_client_is_held_without_its_name(root, tmp_path):
    node = with_real_processes(root)
    env = faked(root, "drm_clients")
    with open(node, "rb") as file, subprocess.Popen(
            ["secret"], executable=shutil.which("cat"), stdin=subprocess.PIPE,
            pass_fds=[file.fileno()]) as game:
        fd = file.fileno()
        file.close()
        replay = captured(root, tmp_path, env)
    assert_names_nobody(tmp_path / "gpu.tar")
    assert "64 MiB" in (replay / f"proc/{game.pid}/fdinfo/{fd}").read_text()
    assert {path.name for path in (replay / "proc").glob("[0-9]*")} == {str(game.pid)}
    assert doctor(replay) == (replay / "doctor.txt").read_text()


def test_a_suspended_gpu_is_left_asleep(root, tmp_path):
    add_render_node(radeon(root))
    write_files(root, inside(f"{DEVICE}/power", {
        "runtime_status": "suspended", "control": "auto", "autosuspend_delay_ms": 5000}))
    with Reads(root) as recorded:
        record(root, tmp_path / "trace")
    with Reads(root) as reads:
        replay = captured(root, tmp_path)
    assert set(reads.counts) <= set(recorded.counts)
    assert not {f"{DEVICE}/gpu_metrics", f"{HWMON}/temp1_input"} & set(reads.counts)
    assert doctor(replay) == doctor(root)


def test_a_file_is_replaced_only_by_force_and_only_by_a_whole_one(root, tmp_path):
    tar = tmp_path / "gpu.tar.gz"
    tar.write_text("old")
    call = ["doctor", "--root", radeon(root), "--capture", tar]
    assert "--force" in gputap(*call, status=1).stderr

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    assert "too large" in gputap(*call, "--force", status=1, preexec_fn=limit_files).stderr
    assert tar.read_text() == "old" and sorted(os.listdir(tmp_path)) == [tar.name, "root"]

    assert gputap(*call, "--force").stdout == doctor(root)
    with tarfile.open(tar, "r:gz") as archive:
        assert f"gputap-capture/{DEVICE}/gpu_metrics" in archive.getnames()


def test_a_system_with_no_gpu_is_captured_to_standard_output(tmp_path):
    result = subprocess.run([BUILD / "gputap", "doctor", "--root", tmp_path, "--capture", "-"],
                            env=environment(), capture_output=True, check=True)
    text = subprocess.run(["tar", "xO", "gputap-capture/doctor.txt"], input=result.stdout,
                          capture_output=True, check=True).stdout
    assert b"none was found" in text and text in result.stderr


def test_a_daemon_cannot_be_captured(tmp_path):
    assert "--socket" in gputap("doctor", "--capture", tmp_path / "gpu.tar", "--socket", "@none",
                                status=2).stderr
