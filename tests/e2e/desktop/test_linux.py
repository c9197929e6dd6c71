"""Discovery, devfreq, hwmon, thermal zones and fdinfo."""
import os
import subprocess
import time

import pytest

from support.desktop import (
    BUS_ID, DEVICE, HWMON, Reads, card, client, faked, i915_gt, inside, integral, levels, listed,
    reasons, wait_for, with_real_processes)
from support.fake_device import Cells
from support.harness import capture, query, record, recording, summary, wait_until, write_files
from support.trace import Trace

MIB = 1 << 20
DEVFREQ = f"{DEVICE}/devfreq/fb000000.gpu"


def platform_gpu(root, driver="lima"):
    return write_files(root, {f"{DEVICE}/uevent": f"DRIVER={driver}",
                              f"{DEVFREQ}/cur_freq": 600000000})


def test_only_gpus_are_found(root, trace):
    for number, name, driver, node in ((0, "display", "vc4-drm", "card0"),
                                       (2, "vgem", "faux_driver", "renderD129"),
                                       (10, "fb000000.gpu", "lima", "renderD128")):
        write_files(root, inside(f"sys/devices/{name}", {
            "uevent": f"DRIVER={driver}\nOF_COMPATIBLE_0=arm,mali-450", f"drm/{node}/dev": "",
            "devfreq/x/cur_freq": 5000000}))
        for folder in (f"card{number}", f"card{number}-HDMI-A-1"):
            (root / "sys/class/drm" / folder).mkdir(parents=True)
            (root / "sys/class/drm" / folder / "device").symlink_to(root / "sys/devices" / name)
    gpus = Trace(record(root, trace)).events("gpu")
    assert [(gpu.name, gpu.annotations["bus_id"]) for gpu in gpus] == [
        ("arm,mali-450", "fb000000.gpu")]


def test_an_amd_card_has_the_name_it_is_sold_under(root):
    card(root, "amdgpu", "1002:67DF", revision="0xe7", gpu_busy_percent=1)
    assert "Radeon RX 580" in query("list", "--root", root)[0]["gpu"]


def test_devfreq_gives_the_clock_and_its_cap_and_invents_no_load(root, trace):
    write_files(platform_gpu(root), {f"{DEVFREQ}/max_freq": 2400000000})
    assert levels(root, trace, "--counters", "*") == {"MHz": 600, "GPU frequency limit": 2.4e9}


def table_of_our_own():
    return ("  From : To\n  :200000000600000000 time(ms)\n*200000000: 0 3 59866\n"
            " 600000000: 3 0 29833\nTotal transition : 6")


@pytest.mark.parametrize("make_table", [
    table_of_our_own, lambda: capture("mobile/rockchip-devfreq-trans_stat.txt").read_text()],
    ids=["ours", "rockchip"])
def test_devfreq_residency_gives_the_mean_clock(root, trace, make_table):
    table, path = make_table(), f"{DEVFREQ}/trans_stat"
    write_files(platform_gpu(root), {path: table})
    with Reads(root) as reads, recording(root, trace, "--counters", "Average*"):
        wait_until(lambda: reads.counts[path] >= 4)
        write_files(root, {path: table.replace("59866", "59941").replace("29833", "29858")})
        assert wait_for(trace, lambda t: t.values("Average GPU frequency")) == [3e8]


def test_the_mean_clocks_cycles_and_time_come_from_one_read(root, trace):
    """The kernel adds to the table at each read, so two would not match."""
    write_files(platform_gpu(root), {f"{DEVFREQ}/trans_stat": table_of_our_own()})
    cells, start = Cells(root), time.monotonic()
    with recording(root, trace, "--counters", "default,Average*",
                   env=faked(root, "faults", FAULTY_FILE="trans_stat")):
        wait_until(lambda: cells["reads"] >= 20)
    assert cells["reads"] <= 4 + (time.monotonic() - start) / 0.1


def test_the_hottest_gpu_zone_is_the_temperature(root, trace):
    for number, (kind, value) in enumerate([("cpu-thermal", 90000), ("gpuss-0", 51000),
                                            ("GPU-therm", 53500)]):
        write_files(root, inside(f"sys/class/thermal/thermal_zone{number}",
                                 {"type": kind, "temp": value}))
    assert levels(platform_gpu(root), trace)["GPU temperature"] == 53.5
    assert "GPU temperature" not in listed(card(root, "nouveau"))


def test_sensors_are_chosen_by_label_and_an_unfitted_one_is_absent(root, trace):
    write_files(card(root, "nouveau"), inside(HWMON, {
        "temp1_label": "mem", "temp1_input": 0, "temp2_label": "edge", "temp2_input": 61000,
        "freq1_label": "sclk", "freq1_input": 2900000000}))
    assert levels(root, trace) == {"GPU temperature": 61, "MHz": 2900}


def test_memory_is_by_region_and_in_total(root, trace):
    client(card(root, "amdgpu"), 40, {"resident-vram": "4 MiB", "resident-gtt": "2048 MiB"})
    write_files(root, {"proc/40/cmdline": b"/opt/google/chrome/chrome --type=gpu-process\0\0"})
    [process] = summary(record(root, trace))["android_gpu"]["processes"]
    assert (process["name"], process["mem_max"]) == ("/opt/google/chrome/chrome", 2052 * MIB)
    regions = [Trace(trace).process_samples(40, name)[0][1] for name in ("VRAM used", "GTT used")]
    assert regions == [4 * MIB, 2048 * MIB]


@pytest.mark.parametrize("driver", ["i915", "a-driver-of-the-future"])
def test_the_busy_time_of_clients_adds_up(root, trace, driver):
    def advance(ms):
        for pid in (40, 41):
            client(root, pid, {"engine-render": f"{ms}000000 ns", "engine-video": "0 ns"}, driver)
    card(root, driver)
    advance(500)
    with Reads(root) as reads, recording(root, trace):
        def wait_for_reads():
            before = reads.counts["proc/41/fdinfo/5"]
            wait_until(lambda: reads.counts["proc/41/fdinfo/5"] >= before + 4)
        wait_for_reads()
        advance(515)
        wait_for_reads()
    assert integral(Trace(trace).samples("GPU busy")) == pytest.approx(100 * 0.030)
    assert max(value for _, value in Trace(trace).process_samples(41, "GPU busy")) > 0


def test_busy_time_that_the_driver_does_not_count_is_a_gap(root, trace):
    client(platform_gpu(root, "panfrost"), 40, {"resident-memory": "1 MiB"}, "panfrost", pdev="")
    result = Trace(record(root, trace, duration="250ms"))
    assert result.values("GPU busy") == [] and result.memory(40)
    assert "the driver does not report busy time" in [gap.name for gap in result.events("gap")]


def test_a_sum_without_every_process_is_not_called_the_devices(root):
    client(card(root, "i915"), 40, {"engine-render": "5 ns"}, "i915")
    assert "GPU busy" in listed(root)
    write_files(root, {"proc/self/ns/pid": "that of a container"})
    assert "GPU busy" not in listed(root) and "GPU busy (visible processes)" in listed(root)
    assert "GPU busy" in listed(root, scope="process")
    assert "processes cannot be read" in reasons(root)


def test_a_process_that_refuses_mid_run_makes_a_gap(root, trace):
    client(card(root, "i915"), 40, {"engine-render": "5 ns"}, "i915")
    env = faked(root, "drm_clients", FAKE_REFUSED="proc/41/fdinfo")
    with recording(root, trace, env=env):
        wait_for(trace, lambda t: t.values("GPU busy"))
        client(root, 41, {"engine-render": "5 ns"}, "i915")
        wait_for(trace, lambda t: "some processes cannot be read" in
                 [gap.name for gap in t.events("gap")])
    assert "GPU busy (visible processes)" in listed(root, env)


def test_a_tick_reads_the_clients_and_not_the_other_processes(root, trace):
    write_files(card(root, "i915"), {f"proc/{pid}/fdinfo/{fd}": "pos:\t0"
                                     for pid in range(100, 600) for fd in range(6)})
    for pid in (40, 41):
        client(root, pid, {"engine-render": "5 ns"}, "i915")
    with Reads(root) as reads, recording(root, trace):
        wait_until(lambda: reads.counts["proc/40/fdinfo/5"] > 10)
    scans = {reads.counts[f"proc/{pid}/fdinfo/3"] for pid in range(100, 600)}
    events = Trace(trace).events
    seconds = (events("cost")[-1].time - events("recording")[0].time) / 1e9
    assert min(scans) >= 1 and max(scans) <= 1 + seconds / 5


def test_another_gpu_that_fdinfo_wakes_is_not_read_again(root, trace):
    i915_gt(card(root, "i915", bus_id="0000:00:02.0"))
    with Reads(client(root, 40, {"cycles-rcs": 1}, "xe", pdev=BUS_ID)) as reads:
        record(root, trace, duration="500ms")
    assert 0 < reads.counts["proc/40/fdinfo/5"] <= 2


def test_real_processes_are_followed_as_they_open_and_close_the_gpu(root, trace):
    node = with_real_processes(root)
    script = f"read line; exec 7<{node}; read line; exec 7<&-; read line"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE) as early:
        # With CAP_SYS_PTRACE alone, another user's fd/ is closed but fdinfo/ is not.
        env = faked(root, "drm_clients", FAKE_REFUSED=f"proc/{early.pid}/fd")
        with recording(root, trace, env=env):
            with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE) as late:
                for process in (early, late):
                    os.write(process.stdin.fileno(), b"\n")
                wait_for(trace, lambda t: t.memory(early.pid) and t.memory(late.pid))
                os.write(late.stdin.fileno(), b"\n")
                wait_for(trace, lambda t: t.memory(late.pid)[-1][1] == 0)
    result = Trace(trace)
    assert result.memory(early.pid)[-1][1] == 64 * MIB
    assert result.process_names()[late.pid] == "sh"
