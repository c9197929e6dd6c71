"""`doctor` accounts for five quantities of each GPU. A refused file is closed, and not absent."""
import pytest

from support.desktop import DEVICE, HWMON, card, client, essentials, inside, listed, reasons
from support.fake_device import refusing
from support.fake_mali import FakePanfrost
from support.harness import gputap, write_files

ZONE = "sys/class/thermal/thermal_zone0"
DEVFREQ = f"{DEVICE}/devfreq/gpu"


def radeon(root):
    card(root, "amdgpu", gpu_busy_percent=5, mem_info_vram_used=1)
    return write_files(root, inside(HWMON, {
        "temp1_input": 40000, "freq1_label": "sclk", "freq1_input": 10**9, "power1_input": 10**7}))


def board(root):
    return write_files(root, {f"{DEVICE}/uevent": "DRIVER=lima", f"{DEVFREQ}/cur_freq": 10**8,
                              f"{ZONE}/type": "gpu", f"{ZONE}/temp": 40000})


def missing(root, env=None):
    return {key: row["reason"] for key, row in essentials(root, env).items()
            if row["state"] == "missing"}


def test_each_quantity_has_its_source(root):
    found = essentials(radeon(root))
    assert {key: (row["state"], row["source"]) for key, row in found.items()} == {
        "busy": ("present", "amdgpu busy"), "frequency": ("present", "hwmon clocks"),
        "memory": ("present", "amdgpu memory"), "temperature": ("present", "hwmon"),
        "power": ("present", "hwmon")}


@pytest.mark.parametrize("path, keys", [
    (f"{DEVICE}/gpu_busy_percent", ["busy"]), (f"{DEVICE}/mem_info_vram_used", ["memory"]),
    (f"{HWMON}/temp1_input", ["temperature"]), (f"{HWMON}/freq1_input", ["frequency"]),
    (f"{HWMON}/power1_input", ["power"]), (HWMON, ["frequency", "temperature", "power"]),
    (f"{DEVICE}/hwmon", ["frequency", "temperature", "power"])])
def test_a_refused_file_explains_what_it_would_give_and_no_more(root, path, keys):
    env = refusing(radeon(root), path)
    assert missing(root, env) == {key: f"/{path}: Permission denied" for key in keys}
    assert all("as root" in essentials(root, env)[key]["fix"] for key in keys)


@pytest.mark.parametrize("path, key, reason", [
    (f"{ZONE}/temp", "temperature", "temp: Permission denied"),
    (f"{ZONE}/type", "temperature", "closed"), (ZONE, "temperature", "closed"),
    ("sys/class/thermal", "temperature", "closed"),
    (f"{DEVFREQ}/cur_freq", "frequency", "cur_freq: Permission denied"),
    (DEVFREQ, "frequency", "gpu: Permission denied")])
def test_a_boards_closed_files(root, path, key, reason):
    assert key not in missing(board(root))
    assert reason in missing(root, refusing(root, path))[key]


def test_a_closed_label_does_not_make_another_sensor_the_cores(root):
    write_files(card(root, "amdgpu"), inside(HWMON, {"temp1_label": "mem", "temp1_input": 70000}))
    assert "GPU temperature" not in listed(root, refusing(root, f"{HWMON}/temp1_label"))


def test_what_is_measured_only_in_part_is_explained(root):
    write_files(client(card(root, "amdgpu"), 40, {}), inside(HWMON, {
        "in1_label": "vddnb", "in1_input": 1, "power1_label": "PPT", "power1_input": 10**7}))
    assert "includes the CPU" in reasons(root) and "only by process" in missing(root)["memory"]


def test_busy_time_behind_a_switch_is_missing(root):
    mali = FakePanfrost(root, driver="panthor")
    write_files(root, {f"{mali.device}/profiling": 0, "proc/1/comm": "init"})
    assert "profiling switch is off" in missing(root, mali.env)["busy"]
    write_files(root, {f"{mali.device}/profiling": 3})
    assert "busy" not in missing(root, mali.env)


def test_only_doctor_speaks_of_what_a_gpu_lacks(root, trace):
    env = refusing(board(root), ZONE)
    lines = gputap("doctor", "--root", root, env=env).stdout.splitlines()
    assert "  frequency    from devfreq" in lines
    assert "  power        missing: the driver does not report it" in lines
    errors = gputap("record", "--root", root, "--duration", "20ms", "-o", trace, env=env).stderr
    assert "GPU 0," not in errors and "thermal" not in errors
