"""Each generated cause gets its finding and no other."""
import dataclasses
import math
import random

import pytest

from support.harness import gputap, summary
from support.trace_builder import GAME, MIB, OTHER, Phase, TraceBuilder, game_run

CALM = Phase(seconds=10, megacycles=10.2)  # 12 ms on the GPU, inside the display's period
HOT = {"mhz": 510, "limit_mhz": 510, "celsius": 78}
NO_GPU_DATA = ("GPU frequency", "GPU frequency limit", "GPU busy", "process busy")
PHONE = ("frame times", "process busy")


def then(**changes):
    return dataclasses.replace(CALM, **changes)


def add_main_thread(builder, phases):
    """All of the game's CPU time is work."""
    start = 0
    for phase in phases:
        state = phase.at(0.5)
        gpu_ms = state.megacycles * 1000 / state.mhz / (1 - state.other_busy / 100)
        share = 100 * state.cpu_ms / max(gpu_ms, state.cpu_ms, state.vsync_ms)
        builder.system_counter("Thread running", [(start, share)], pid=GAME, tid=GAME)
        start += phase.seconds


def leave_only_intervals(builder):
    """Makes the frames those that a phone's display reports."""
    for packet in builder.trace.packet:
        notes = {note.name: note for note in packet.track_event.debug_annotations}
        if "interval_ns" in notes:
            packet.timestamp += notes["cpu_ns"].int_value
            for name in "cpu_ns", "gpu_ns":
                packet.track_event.debug_annotations.remove(notes[name])


@pytest.fixture
def findings(tmp_path):
    def of(*phases, arguments=(), without=(), top_mhz=None, **options):
        builder = phases[0]
        if not isinstance(builder, TraceBuilder):
            builder = game_run(*phases, without=without, **options)
            if "threads" not in without:
                add_main_thread(builder, phases)
        if "frame times" in without:
            leave_only_intervals(builder)
        for packet in builder.trace.packet if top_mhz else ():
            for spec in packet.gpu_counter_event.counter_descriptor.specs:
                if spec.name == "GPU frequency limit":
                    spec.int_peak_value = top_mhz * 10**6
        return summary(builder.write(tmp_path / "run.pftrace"), *arguments)["findings"]
    return of


def kinds(findings):
    return [finding["kind"] for finding in findings]


CHANGES = {
    "limit falls": ("throttling", then(**HOT), ()),
    "limit falls, no frames": ("throttling", then(**HOT), ("frames",)),
    "limit falls, no timer": ("throttling", then(**HOT), ("gpu_ms",)),
    "limit falls, no frequency": ("throttling", then(**HOT), ("GPU frequency",)),
    "clock falls under load": ("throttling", then(**HOT), ("GPU frequency limit",)),
    "clock falls under load, no frames":
        ("throttling", then(**HOT), ("GPU frequency limit", "frames")),
    "heavier scene": ("more_work", then(megacycles=17), ()),
    "heavier scene, same frame rate": ("more_work", then(megacycles=13), ()),
    "heavier scene, no timer": ("more_work", then(megacycles=17), ("gpu_ms",)),
    "slow game logic": ("cpu_bound", then(cpu_ms=25), ()),
    "slow game logic, clock follows": ("cpu_bound", then(cpu_ms=30, mhz=510), ()),
    "slow game logic, frames only": ("cpu_bound", then(cpu_ms=25), NO_GPU_DATA),
    "encoder starts": ("other_process", then(other_busy=45), ()),
    "encoder starts, no frames": ("other_process", then(other_busy=45), ("frames",)),
    "slower, frames only": ("unknown", then(**HOT), NO_GPU_DATA),
    "both times rise, no busy counter": ("unknown", then(megacycles=20, cpu_ms=23), ("GPU busy",)),
    "slow game logic, no thread times": ("unknown", then(cpu_ms=25), ("threads",)),
    "phone throttles": ("throttling", then(**HOT), PHONE),
    "phone overheats, only its clock":
        ("throttling", then(mhz=510, celsius=88), (*PHONE, "GPU busy", "GPU frequency limit")),
    "phone slows, only its clock":
        ("unknown", then(mhz=510), (*PHONE, "GPU busy", "GPU frequency limit")),
    "phone, heavier scene": ("more_work", then(megacycles=17), PHONE),
    "phone, slow game logic": ("cpu_bound", then(cpu_ms=25), PHONE),
    "phone, frame limiter": ("unknown", then(vsync_ms=1000 / 30), PHONE),
    "frame limiter": ("unknown", then(vsync_ms=1000 / 30), ()),
}


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("noise", [0.02, 0.1])
def test_a_change_gets_its_cause_and_time(findings, name, noise):
    kind, phase, without = CHANGES[name]
    found = findings(CALM, phase, without=without, noise=noise)
    assert kinds(found) == [kind]
    assert found[0]["time_ns"] == pytest.approx(10e9, abs=0.4e9)


def test_a_full_gpu_with_no_clock_is_not_said_to_wait(findings):
    [found] = findings(CALM, then(**HOT), without=(*PHONE, "GPU frequency", "GPU frequency limit"))
    assert "more work and throttling look alike" in found["text"]


def test_throttling_is_told_with_its_evidence(findings):
    [found] = findings(CALM, then(**HOT), noise=0)
    assert found["text"] == (
        "At 0:10.0 the frequency limit fell from 850 to 510 MHz at 78 C; GPU time per frame rose "
        "from 12 to 20 ms while cycles per frame held. The frame rate of game (100) fell from 60 "
        "to 50 fps. This is throttling, most likely for heat. Try better cooling, or a cap on the "
        "frame rate to make less heat.")
    assert {"name": "GPU frequency limit", "unit": "Hz", "before": 850e6,
            "after": 510e6} in found["evidence"]
    assert (found["gpu_id"], found["pid"], found["process"]) == (0, GAME, "game")


def test_a_step_is_placed_to_the_second_in_a_long_run(findings):
    [found] = findings(then(seconds=640), then(seconds=560, **HOT), period=1, without=("frames",))
    assert found["text"].startswith("At 10:40 ")


@pytest.mark.parametrize("seed", range(8))
def test_a_steady_run_gets_none(findings, seed):
    assert findings(then(seconds=30, megacycles=6), seed=seed, noise=0.04 * seed) == []


@pytest.mark.parametrize("phases", [
    (then(megacycles=5), then(megacycles=5, mhz=400)),
    (then(megacycles=3, mhz=300), then(megacycles=3, mhz=300, limit_mhz=510)),
    (then(seconds=3, **HOT), CALM),
    (then(seconds=2, memory_mib=(100, 900)), then(seconds=20, memory_mib=900)),
    (CALM, then(memory_mib=900)),
    (then(cpu_ms=16.3),),
    (then(megacycles=0.0026), then(megacycles=0.0048)),
    (then(megacycles=2), then(megacycles=3)),
    (then(megacycles=1, cpu_ms=1, vsync_ms=0), then(megacycles=2, cpu_ms=1, vsync_ms=0)),
    (then(megacycles=1), then(megacycles=1, **HOT)),
], ids=["governor saves power", "limit stays above the clock", "it gets better", "loading",
        "one allocation", "waits for the display", "2 us more", "1 ms more", "850 to 425 fps",
        "throttled with time to spare"])
def test_what_does_no_harm_gets_none(findings, phases):
    assert findings(*phases, noise=0.005) == []


def test_a_governor_that_runs_close_is_not_throttling(findings):
    assert findings(CALM, then(mhz=620), without=("frames",)) == []


def test_a_throttle_flag_alone_gives_no_verdict(findings):
    cool = {"celsius": 37, "watts": 1}
    assert findings(then(thermal_bit=100, **cool)) == []
    assert findings(then(**cool), then(thermal_bit=100, **cool)) == []
    [capped] = findings(then(thermal_bit=100, **cool),
                        then(thermal_bit=100, mhz=510, limit_mhz=510, **cool))
    assert "heat" not in capped["text"] and "cannot tell why" in capped["text"]


NVIDIA = ("GPU frequency limit",)
OVERHEATED = {"mhz": 345, "celsius": 92, "thermal_bit": 100}


@pytest.mark.parametrize("without", [NVIDIA, (*NVIDIA, "frames")], ids=["frames", "no frames"])
def test_throttling_from_the_start_needs_heat_behind_the_flag(findings, without):
    [found] = findings(then(**OVERHEATED), without=without)
    assert found["kind"] == "throttling" and "345 MHz at 92 C" in found["text"]
    warm = then(**OVERHEATED | {"celsius": 75})
    assert "throttling" not in kinds(findings(warm, without=without))
    assert findings(then(megacycles=0.5, **OVERHEATED), without=without) == []


def test_a_hot_flag_at_the_top_clock_is_no_throttling(findings):
    assert kinds(findings(then(megacycles=20, celsius=92, thermal_bit=100))) == ["gpu_bound"]


def test_a_cap_from_the_start_is_known_by_the_top_clock(findings):
    [found] = findings(then(**HOT), without=PHONE, top_mhz=850)
    assert found["kind"] == "throttling" and "510 MHz of a possible 850 MHz" in found["text"]
    assert kinds(findings(then(**HOT), without=PHONE, top_mhz=510)) == ["gpu_bound"]


@pytest.mark.parametrize("celsius, flag, status, wanted", [
    (92, 0, 0, ["throttling"]), (75, 100, 0, ["throttling"]), (45, 0, 2, ["throttling"]),
    (60, 0, 0, []), (37, 100, 0, []),
])
def test_a_clock_that_falls_on_a_gpu_that_is_not_full(findings, celsius, flag, status, wanted):
    builder = TraceBuilder()
    builder.frequency(0, 1980)
    builder.frequency(10, 345)
    for name, value, unit in (("GPU busy", 80, "%"), ("GPU temperature", celsius, "C"),
                              ("Thermal throttling", flag, "%")):
        builder.counter(name, [(0, math.nan), (20, value)], unit)
    builder.system_counter("Thermal status", [(0, 0), (10, status)], "")
    assert kinds(findings(builder)) == wanted


def test_a_slower_clock_that_halves_the_rate_leaves_the_gpu_less_busy(findings):
    halved = then(mhz=510, celsius=78, thermal_bit=100, vsync_ms=1000 / 30)
    assert kinds(findings(CALM, halved, without=(*PHONE, *NVIDIA))) == ["throttling"]


def test_power_throttling_is_not_blamed_on_heat(findings):
    [found] = findings(CALM, then(mhz=510, celsius=75, power_bit=100))
    assert "power" in found["text"] and "heat" not in found["text"]


def test_gpu_bound_needs_the_busy_counter(findings):
    heavy = then(megacycles=20)
    assert kinds(findings(heavy)) == ["gpu_bound"]
    assert findings(heavy, without=("GPU busy",)) == []
    [found] = findings(CALM, heavy, without=("GPU busy",))
    assert "GPU-bound" not in found["text"]


def test_a_long_timer_on_an_idle_gpu_is_cpu_bound(findings):
    builder = TraceBuilder()
    for i in range(400):
        builder.frame(GAME, i * 0.023, cpu_ms=22, gpu_ms=22, interval_ms=23)
    builder.counter("GPU busy", [(0, math.nan), (9.2, 30)], "%")
    assert findings(builder) == []
    builder.system_counter("Thread running", [(0, 95)], pid=GAME, tid=GAME)
    assert kinds(findings(builder)) == ["cpu_bound"]


def test_a_run_that_is_always_held_back(findings):
    assert kinds(findings(then(cpu_ms=23))) == ["cpu_bound"]
    assert kinds(findings(then(other_busy=45))) == ["other_process"]


def test_a_slide_in_steps_is_one_finding(findings):
    steps = [then(seconds=5, mhz=mhz, limit_mhz=mhz, celsius=80) for mhz in (720, 600, 720, 450)]
    [found] = findings(CALM, *steps)
    assert found["text"].startswith(
        "Between 0:10.0 and 0:25.0 the frequency limit fell from 850 to 450 MHz")
    assert kinds(findings(then(seconds=40, megacycles=(8, 20)))) == ["more_work"]


def test_a_short_dip_is_found_with_its_end(findings):
    [found] = findings(then(seconds=30), then(seconds=3, **HOT), then(seconds=30))
    assert found["text"].startswith("At 0:30.0 ")
    assert "It lasted until 0:33.0." in found["text"]


def test_two_causes_in_turn_are_two_findings(findings):
    assert kinds(findings(CALM, then(**HOT), then(cpu_ms=40, **HOT))) == ["throttling", "cpu_bound"]


def test_a_window_leaves_a_change_out(findings):
    assert findings(CALM, then(megacycles=13), arguments=("--from", "11s")) == []


@pytest.mark.parametrize("phases", [
    (then(seconds=30, memory_mib=(500, 700)),),
    (then(seconds=15), then(seconds=15, memory_mib=(500, 700))),
], ids=["from the start", "from half way"])
def test_memory_growth_names_the_process_once(findings, phases):
    [found] = findings(*phases)
    assert (found["kind"], found["process"]) == ("memory_growth", "game")


def test_memory_growth_is_judged_by_what_is_never_freed(findings):
    for leak_mib, wanted in ((0, []), (1, ["memory_growth"])):
        rng, builder = random.Random(1), TraceBuilder()
        for second in range(600):
            builder.memory(second, (300 + leak_mib * second + second % 20 * rng.random() * 9) * MIB)
        assert kinds(findings(builder)) == wanted


def test_a_gap_in_the_frequency_is_no_change(findings):
    builder = game_run(then(seconds=20, megacycles=20), without=("frames", "GPU frequency"))
    builder.frequency(0, 850)
    builder.frequency(9.99, 200)
    builder.gap(10, None, "read failed", frequency=1)
    assert findings(builder) == []


@pytest.mark.parametrize("stall_ms", [400, 3000])
def test_a_stall_is_one_finding(findings, stall_ms):
    builder, now = TraceBuilder(), 0
    for i in range(1200):
        interval_ms = stall_ms if i == 600 else 1000 / 60
        builder.frame(GAME, now, 4, interval_ms - 8, interval_ms)
        now += (stall_ms if i == 599 else 1000 / 60) / 1e3
    [found] = findings(builder)
    assert found["kind"] == "stall"
    assert found["time_ns"] == pytest.approx(10e9, abs=0.1e9)


@pytest.mark.parametrize("overdue, drew_again, kinds", [
    (GAME, False, ["hang"]), (GAME, True, ["stall"]), (None, False, []), (OTHER, False, []),
], ids=["hung", "recovered", "ended before another trigger", "another app is overdue"])
def test_a_frame_that_never_ends_is_a_hang(findings, overdue, drew_again, kinds):
    builder = TraceBuilder()
    for i in range(121):
        builder.frame(GAME, i / 60, 4, 8, 1000 / 60)
    builder.event(2.3, "trigger", "frame > 250ms", unfinished_pid=overdue)
    if drew_again:
        builder.frame(GAME, 4, 4, 8, 2000)
    builder.mark(7.004, "end")
    found = findings(builder)
    assert [finding["kind"] for finding in found] == kinds
    if kinds == ["hang"]:
        assert "had not finished another frame 5 s later" in found[0]["text"]


def test_an_earlier_process_with_the_overdue_pid_did_not_hang(findings):
    builder = TraceBuilder()
    for start, name in (0, "launcher"), (2, "game"):
        builder.process(GAME, name, start)
        builder.frame(GAME, start, 4, 8, 16)
    builder.event(2.3, "trigger", "frame > 250ms", unfinished_pid=GAME)
    assert [(found["kind"], found["process"]) for found in findings(builder)] == [("hang", "game")]


def test_findings_come_first_in_the_text(tmp_path):
    trace = game_run(CALM, then(**HOT)).write(tmp_path / "run.pftrace")
    text = gputap("summary", trace).stdout
    assert text.index("the frequency limit fell") < text.index("Frames of")


def test_a_phones_second_clock_does_not_hide_its_gpu(findings):
    builder = game_run(CALM, then(**HOT), without=(*PHONE, "GPU memory"))
    builder.frequency(0, 900, gpu_id=1)
    for packet in builder.trace.packet:
        if packet.track_descriptor.name == "Frames":
            packet.track_descriptor.gputap_stream.api = "display"
    [found] = findings(builder, without=PHONE)
    assert (found["kind"], found["gpu_id"], found["pid"]) == ("throttling", 0, GAME)
