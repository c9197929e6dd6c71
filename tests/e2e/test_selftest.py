"""gputap selftest, with a fake GL driver whose draws the fake GPUs count."""
import csv
import signal

import pytest

from support.fake_gles import drawing_adreno, drawing_mali, with_gl
from support.harness import Daemon, environment, gputap, spawn, wait_until, write_files
from support.selftest import SHORT, WRONG, conclusive, selftest, verdicts

COMMON = {"gpu_time", "gpu_active_cycles", "vertices", "primitives", "fragments",
          "texture_read_bandwidth", "memory_read_bandwidth", "memory_write_bandwidth",
          "texture_unit_utilization", "arithmetic_unit_utilization", "shader_busy_rate", "busy"}
ADRENO = COMMON | {"vertex_read_bandwidth", "texture_samples_per_fragment", "alu_capacity_used",
                   "fragment_shading_share"}
MALI = COMMON | {"visible_primitive_rate", "pixels", "fragments_per_pixel",
                 "shader_core_utilization", "fragment_queue_utilization"}


@pytest.mark.parametrize("make_gpu, keys", [
    (drawing_adreno, ADRENO),
    (lambda root: drawing_adreno(root, "650"), ADRENO),  # many of its counters are not defaults
    (drawing_mali, MALI),
], ids=["a740", "a650", "mali"])
def test_a_sound_gpu_passes(tmp_path, make_gpu, keys):
    gpu = make_gpu(tmp_path)
    report = conclusive(lambda: selftest(gpu.root, gpu.env), dict.fromkeys(keys, "right"))
    assert verdicts(report).keys() == keys | {"recorded_frame_rate"}
    assert report["result"] == "passed" and report["idle_busy_percent"] < 15


def test_a_scaled_and_a_dead_counter_of_an_adreno_are_named(tmp_path):
    gpu = drawing_adreno(tmp_path, faults={"TSE_INPUT_PRIM": 4, "UCHE_VBIF_READ_BEATS_TP": 0,
                                           "SP_FS_STAGE_FULL_ALU_INSTRUCTIONS": 1 / 4})
    report = conclusive(lambda: selftest(gpu.root, gpu.env), {
        "primitives": "off", "texture_read_bandwidth": "dead", "alu_capacity_used": "off"})
    assert report["judged"]["primitives"]["factor"] == pytest.approx(4, rel=0.4)


@pytest.mark.parametrize("make_gpu, counter", [(drawing_adreno, "TP_BUSY_CYCLES"),
                                               (drawing_mali, "TexFiltIssueCy")])
def test_a_percentage_that_is_scaled_past_100_is_named_through_the_daemon(tmp_path, make_gpu,
                                                                          counter):
    """The trace has only a gap in its place."""
    gpu = make_gpu(tmp_path, faults={counter: 4})
    with Daemon(tmp_path, "--root", gpu.root, env=gpu.env) as daemon:
        report = conclusive(lambda: selftest(daemon, gpu.env), {"texture_unit_utilization": "off"})
    assert "impossible" in report["judged"]["texture_unit_utilization"]["reason"]


def test_a_scaled_and_a_dead_counter_of_a_mali_are_named_beside_other_work(tmp_path):
    """The other work reads memory all the time, and is taken off."""
    gpu = drawing_mali(tmp_path, faults={"SCBusTexExtRdBt": 4, "GeomPosShadTask": 0})
    gpu.set_rates(lambda *counter: 10e6 * (counter == ("MEMORY", 32)))
    report = conclusive(lambda: selftest(gpu.root, gpu.env), {
        "texture_read_bandwidth": "off", "vertices": "dead", "memory_read_bandwidth": "right"})
    reads = report["judged"]["memory_read_bandwidth"]
    assert reads["idle"] == pytest.approx(10e6 * 2 * 16, rel=0.5)


@pytest.mark.parametrize("percent, verdict", [(25, "off"), (400, "off"), (0, "dead")])
def test_a_timer_that_lies_is_named(tmp_path, percent, verdict):
    env = with_gl(environment(), tmp_path, "Fake", timer_percent=percent)
    conclusive(lambda: selftest(tmp_path, env), {"gpu_time": verdict})


def test_a_gpu_that_is_busy_with_other_work_is_not_judged(tmp_path):
    gpu = drawing_mali(tmp_path, faults={"FragWarp": 4})
    gpu.set_load(30)
    result = gputap("selftest", "--root", gpu.root, *SHORT, env=gpu.env, status=4)
    assert "too busy to judge" in result.stdout and "0 right, 0 wrong" in result.stdout


def two_gpus(root, nodes):
    for number in range(2):
        device = f"sys/devices/platform/gpu{number}"
        write_files(root, {f"{device}/uevent": "DRIVER=lima",
                           f"{device}/drm/renderD{128 + number}/dev": f"226:{128 + number}"})
        (root / f"sys/class/drm/card{number}").mkdir(parents=True)
        (root / f"sys/class/drm/card{number}/device").symlink_to(f"../../../../{device}")
    return with_gl(environment(), root, "First", renderer_2="Second", **nodes)


@pytest.mark.parametrize("nodes, renderer, reason", [
    ({"node_1": "/dev/dri/card0", "node_2": "/dev/dri/card1"}, "Second", "predicts none"),
    ({"node_1": "/dev/dri/card0", "node_2": "/dev/dri/card11"}, "First", "draws on another GPU"),
    ({}, "First", "may be drawing on another GPU"),
])
def test_the_load_draws_on_the_chosen_gpu_or_no_counter_is_judged(tmp_path, nodes, renderer,
                                                                  reason):
    _, report = selftest(tmp_path, two_gpus(tmp_path, nodes), "--gpu", 1)
    assert report["gpu"]["id"] == 1 and report["renderer"] == renderer
    assert reason in report["no_counters_reason"] and verdicts(report).keys() == {"gpu_time"}


def test_a_software_renderer_does_not_make_a_gpus_counters_dead(tmp_path):
    gpu = drawing_adreno(tmp_path, renderer_1="Google SwiftShader\x1b[2J", wired_device=0)
    result = gputap("selftest", "--root", gpu.root, *SHORT, env=gpu.env, status=None)
    assert "No counter was judged: GL draws on the CPU;" in result.stdout
    assert " 0 wrong" in result.stdout and "\x1b" not in result.stdout


def test_work_that_the_driver_cannot_draw_is_not_judged(tmp_path):
    gpu = drawing_mali(tmp_path, memory=32 << 20)
    result = gputap("selftest", "--root", gpu.root, *SHORT, "--format", "csv", env=gpu.env,
                    status=None)
    rows = [*csv.DictReader(result.stdout.splitlines())]
    assert not [row for row in rows if row["verdict"] in WRONG]
    reasons = {row["reason"] for row in rows if row["work"] == "texture"}
    assert reasons and reasons <= {"the driver cannot draw this work", "the GPU is too busy"}


def test_an_interrupt_ends_it_with_no_verdict(tmp_path):
    gpu = drawing_mali(tmp_path)
    process = spawn("selftest", "--root", gpu.root, "--duration", "20m", env=gpu.env)
    wait_until(lambda: gpu.cells["jobs"])
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, output) == (1, "") and "stopped before its end" in errors


@pytest.mark.parametrize("arguments, status, words", [
    (["--duration", "10ms"], 2, "--duration must be from 1 s to 20 min"),
    (["--gpu", "0,1"], 2, "one GPU"),
    (["--gpu", "3"], 2, "there is no GPU 3"),
    ([], 1, "no EGL driver gives a GLES 2 context"),
])
def test_what_cannot_be_tested_is_refused(tmp_path, arguments, status, words):
    result = gputap("selftest", "--root", tmp_path, *arguments, env=environment(["gles"]),
                    status=status)
    assert words in result.stderr and not result.stdout
