"""Clock, load and memory from the files that chip makers add to Arm's driver."""
import mmap
import time

import pytest

from support.desktop import Reads
from support.fake_device import Workload, refusing
from support.fake_gpu import averages, obstacles, record_until, recording, wait_for
from support.fake_mali import CLOCK_HZ, JM_KINSTR, JM_VINSTR, FakeKbase, rate
from support.harness import capture, query, record, write_files
from support.retail import RETAIL
from support.trace import Trace

PIXEL_CLOCK_INFO = """BASIC STATUS
 Power status            : {}
 gpu0 clock (top level)  : 603000 kHz
 gpu1 clock (shaders)    : 572000 kHz

LEVEL LOCK STATUS
 Type            | Min (kHz) | Max (kHz)
 ----------------+-----------+-----------
 sysfs           | -         | 848000
 thermal         | -         | 701000
 Effective Range | 151000    | 701000
"""


@pytest.fixture
def mali(tmp_path):
    return FakeKbase(tmp_path, "G78", pixel=False)


def record_files(mali, files):
    """Names without a slash in front are in the device's folder."""
    write_files(mali.root, {name if name[0] == "/" else f"{mali.device}/{name}": text
                            for name, text in files.items()})
    return Trace(record(mali.root, mali.root / "t", duration="60ms", env=mali.env))


def levels(samples):
    return {value for _, value in samples}


@pytest.mark.parametrize("files, khz, busy, limit_hz", [
    pytest.param({"cur_freq": 572000, "utilization": 47, "scaling_max_freq": 848000,
                  "clock_info": PIXEL_CLOCK_INFO.format("on")}, 572000, 47, 701e6, id="pixel"),
    pytest.param({"cur_freq": 572000, "utilization": 47,
                  "clock_info": PIXEL_CLOCK_INFO.format("off")}, 0, 0, 701e6, id="pixel-off"),
    pytest.param({"clock": 403000, "utilization": 9, "/sys/kernel/gpu/gpu_max_clock": 858000},
                 403000, 9, 858e6, id="exynos"),
    pytest.param({"/sys/kernel/gpu/gpu_clock": 546, "/sys/kernel/gpu/gpu_busy": " 31%"},
                 546000, 31, None, id="exynos-in-mhz"),
    pytest.param({"/sys/kernel/gpu/gpu_clock": 0, "/sys/kernel/gpu/gpu_busy": " 31%"},
                 0, 0, None, id="exynos-off"),
    pytest.param({"/sys/kernel/ged/hal/current_freqency": "12 471000",
                  "/sys/kernel/ged/hal/gpu_utilization": "62 0 38"},
                 471000, 62, None, id="mediatek"),
    pytest.param({"/sys/kernel/debug/ged/hal/current_freqency": "31 299000",
                  "/sys/kernel/debug/ged/hal/gpu_utilization": "41 0 59"},
                 299000, 41, None, id="mediatek-debugfs"),
    pytest.param({"cur_freq": 572000000, "utilization": 47}, 572000, 47, None, id="clock-in-hz"),
])
def test_governor_files(mali, files, khz, busy, limit_hz):
    trace = record_files(mali, files)
    assert levels(trace.frequencies_khz()) == {khz}
    assert set(trace.values("GPU busy")) == {busy}
    if limit_hz:
        assert set(trace.values("GPU frequency limit")) == {limit_hz}


def test_a_cap_of_zero_is_no_cap(mali):
    assert not record_files(mali, {"clock": 403000, "/sys/kernel/gpu/gpu_max_clock": 0}).values(
        "GPU frequency limit")


def test_a_file_that_gives_two_readings_and_fails_is_one_obstacle(mali):
    mali.write({"cur_freq": 572000, "clock_info/unreadable": ""})
    rows = query("doctor", "--root", mali.root, env=mali.env)
    assert sum("clock_info" in row["reason"] for row in rows if row["state"] == "off") == 1


def test_no_load_is_made_up_from_the_clock(mali):
    trace = record_files(mali, {"cur_freq": 572000})
    assert levels(trace.frequencies_khz()) == {572000}
    assert (0, "GPU busy") not in trace.specs


@pytest.mark.parametrize("phone, busy", [("pixel-7", 40), ("pixel-9", 38), ("mediatek", 40)])
def test_busy_is_estimated_where_the_load_is_closed_whatever_the_clock(tmp_path, phone, busy):
    gpu = RETAIL[phone](tmp_path, load=40)
    gpu.set_clock(gpu.clock_hz / 2)
    assert averages(record_until(gpu, "mali_dumps", 10))["GPU busy"] == pytest.approx(busy, abs=1)
    assert "GPU busy is estimated" in obstacles(gpu)["Mali governor"]["reason"]


def close_the_load(mali):
    mali.env = refusing(mali.root, f"{mali.device}/utilization", env=mali.env)


@pytest.mark.parametrize("version", [JM_VINSTR, JM_KINSTR])
def test_the_estimate_counts_the_time_without_power_as_idle(tmp_path, version):
    mali = FakeKbase(tmp_path, "G78", version)
    close_the_load(mali)
    work = Workload(mali.root)
    mali.cells["mali_has_workload"] = mali.cells["mali_is_off_without_work"] = 1
    with recording(mali, "--period", "5ms", "--counters", "GPU busy") as path:
        wait_for(mali, "mali_dumps", 3)
        for _ in range(12):
            work.set(100)
            wait_for(mali, "mali_dumps", 3)
            work.set(0)
            wait_for(mali, "mali_dumps", 5)
    samples = Trace(path).samples("GPU busy")
    share = work.seconds() * 1e9 / (samples[-1][0] - samples[0][0])
    assert averages(path)["GPU busy"] == pytest.approx(
        100 * share * rate("FRONTEND", 6) / CLOCK_HZ, rel=0.15)


@pytest.mark.parametrize("version", [JM_VINSTR, JM_KINSTR])
def test_no_estimate_is_made_without_a_count_of_the_clock(tmp_path, version):
    mali = FakeKbase(tmp_path, "G78", version)
    close_the_load(mali)
    mali.cells["mali_clock_hz"] = 0
    assert not Trace(record_until(mali, "mali_dumps", 5)).values("GPU busy")


def test_rockchip_captures(mali):
    devfreq = "/sys/class/devfreq/1f000000.mali"
    trace = record_files(mali, {
        f"{devfreq}/cur_freq": 200000000,
        f"{devfreq}/load": capture("mobile/rockchip-devfreq-load.txt").read_bytes(),
        f"{devfreq}/trans_stat": capture("mobile/rockchip-devfreq-trans_stat.txt").read_bytes(),
    })
    assert levels(trace.frequencies_khz()) == {200000}
    assert set(trace.values("GPU busy")) == {47}


def test_rockchip_load_is_read_seldom_since_that_disturbs_the_governor(mali):
    load = "sys/class/devfreq/1f000000.mali/load"
    write_files(mali.root, {load: "47@200000000Hz"})
    start = time.monotonic()
    with Reads(mali.root) as reads:
        record(mali.root, mali.root / "t", "--period", "1ms", duration="300ms", env=mali.env)
    assert 0 < reads.counts[load] <= 3 + 5 * (time.monotonic() - start)


def test_pixel_memory_by_process_may_exceed_the_total(mali):
    trace = record_files(mali, {
        "total_gpu_mem": 5 << 30, "kprcs/70/total_gpu_mem": 5 << 30,
        "kprcs/71/total_gpu_mem": 4096, "kprcs/72/gone": "", "/proc/70/cmdline": b"com.game\0"})
    assert [levels(trace.memory(pid)) for pid in (0, 70, 71, 72)] == [
        {5 << 30}, {5 << 30}, {4096}, set()]
    assert trace.process_names()[70] == "com.game"


def test_mediatek_memory_adds_up_a_processs_contexts(mali):
    contexts = [(100, 70), (7, 71)] + [(1, 70)] * 200
    table = "mali0                    500\n" + "".join(
        f"  kctx-0x00000000c0ffee00 {pages:10} {pid:10}\n" for pages, pid in contexts)
    trace = record_files(mali, {"/proc/mtk_mali/gpu_memory": table.encode()})
    assert [levels(trace.memory(pid)) for pid in (0, 70, 71)] == [
        {pages * mmap.PAGESIZE} for pages in (500, 300, 7)]


def test_mediatek_memory_is_not_zero_while_the_table_is_locked(mali):
    assert not record_files(mali, {"/proc/mtk_mali/gpu_memory": b"<INVALID>"}).memory()


def test_debugfs_memory_has_only_a_total(mali):
    table = "mali0                  12345\n  kctx-0x0000000000000000      12000"
    trace = record_files(mali, {"/sys/kernel/debug/mali0/gpu_memory": table})
    assert levels(trace.memory()) == {12345 * mmap.PAGESIZE}
    assert not trace.memory(12000)


def test_the_device_node_alone_is_enough(mali):
    (mali.root / "sys/class/misc/mali0/device").unlink()
    rows = query("list", "--root", mali.root, env=mali.env)
    assert {row["gpu"] for row in rows} == {"Mali-G78 MC3"}


@pytest.mark.parametrize("layout, cores, gpuinfo, name", [
    ("G715", 6, "Mali-G615", "Mali-G615"), ("G715", 6, None, "Mali-G615"),
    ("G715", 7, None, "Mali-G715"), ("G720", 5, None, "Mali-G620"),
    ("G720", 12, "Mali-G720-Immortalis", "Mali-G720-Immortalis"),
    ("G725", 12, "(Unknown Mali GPU)", "Mali-G725"),
])
def test_the_driver_names_the_products_that_share_an_id(tmp_path, layout, cores, gpuinfo, name):
    mali = FakeKbase(tmp_path, layout, core_mask=2**cores - 1)
    if gpuinfo:
        mali.write({"gpuinfo": f"{gpuinfo} {cores} cores r0p0 0x0B080A02"})
    rows = query("list", "--root", mali.root, env=mali.env)
    assert {row["gpu"] for row in rows} == {f"{name} MC{cores}"}


def test_closed_folders_are_neither_more_gpus_nor_obstacles(mali):
    env = refusing(mali.root, "sys/class/misc", "sys/kernel/debug", env=mali.env)
    (mali.root / "sys/kernel/debug").mkdir(parents=True)
    rows = query("doctor", "--root", mali.root, env=env)
    assert {row["gpu"] for row in rows if row["gpu"]} == {"Mali-G78 MC3"}
    assert not any("/sys/kernel/debug" in (row["reason"] or "") for row in rows)
