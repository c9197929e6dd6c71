"""What the CPU did decides between findings, and how the summary opens and ends them."""
import dataclasses
import pathlib
import re
import signal

import pytest

from support.harness import gputap, summary
from support.known_causes import CAUSES
from support.trace_builder import GAME, OTHER, TraceBuilder

RECORDED = sorted(pathlib.Path(__file__).parents[1].glob("trial/traces/*.pftrace.zst"))


@dataclasses.dataclass
class Stretch:
    """Five seconds of a game with a light load on the GPU. The shares are of one worker."""
    fps: float = 60
    cpu_share: float = 0.99  # of a frame, which is all but its time in the swap
    running: float = 30
    waiting: float = 0
    other_cores: float = 0.1
    mhz: float = 3000
    cap_mhz: float = 3000


def game(*stretches):
    builder, now = TraceBuilder(), 0
    builder.start_recording()
    builder.process(GAME, "game")
    for start, it in zip(range(0, 99, 5), stretches):
        while now < start + 5:
            builder.frame(GAME, now, 1000 * it.cpu_share / it.fps, 2, 1000 / it.fps)
            now += 1 / it.fps
        for name, value, unit, owner in (
                ("Thread running", it.running, "%", (GAME, 101)),
                ("Thread waiting", it.waiting, "%", (GAME, 101)),
                ("Cores used", it.running / 100 + it.other_cores, "", (GAME,)),
                ("Cores allowed", 4, "", (GAME,)), ("CPU frequency", it.mhz * 1e6, "Hz", ()),
                ("CPU frequency limit", it.cap_mhz * 1e6, "Hz", ()),
                ("CPU top frequency", 3e9, "Hz", ())):
            builder.system_counter(name, [(start, value)], unit, *owner)
    builder.finish_recording(now)
    return builder


@pytest.fixture
def judge(tmp_path):
    return lambda builder, *arguments: summary(builder.write(tmp_path / "run.pftrace"), *arguments)


def told(result):
    return [(finding["kind"], finding["text"]) for finding in result["findings"]]


@pytest.mark.parametrize("before", [(), (Stretch(running=70),)], ids=["steady", "change"])
@pytest.mark.parametrize("stretch, kind, words", [
    (Stretch(fps=40, running=97), "cpu_bound", "worker 101 (101) ran for 24.2 ms of every 25 ms"),
    (Stretch(fps=40, running=50, waiting=45), "other_process", "waited for a core 45 %"),
    (Stretch(fps=40, running=50, waiting=45, other_cores=3.4), "cpu_bound", "3.9 of its 4 cores"),
    (Stretch(fps=40, running=97, mhz=1400, cap_mhz=1400), "throttling", "throttled CPU"),
], ids=["worker", "rival", "its own threads", "capped"])
def test_a_slow_app_is_told_by_what_its_thread_did(judge, before, stretch, kind, words):
    [(found, text)] = told(judge(game(*before, stretch)))
    assert found == kind and words in text


def test_a_clock_that_falls_under_its_cap_is_throttling_only_under_a_busy_thread(judge):
    slow = Stretch(fps=40, running=97, mhz=1400)
    assert [kind for kind, _ in told(judge(game(Stretch(running=70), slow)))] == ["throttling"]
    assert told(judge(game(Stretch(), Stretch(running=60, mhz=1400)))) == []


def test_work_that_outgrew_the_frame_is_not_blamed_on_a_rival(judge):
    [(kind, text)] = told(judge(game(Stretch(), Stretch(fps=10, running=20, waiting=78))))
    assert kind == "cpu_bound" and "It also waited for a core 78 %" in text


def test_work_that_just_misses_the_refresh_is_cpu_bound(judge):
    [(kind, _)] = told(judge(game(Stretch(running=75), Stretch(fps=30, running=57))))
    assert kind == "cpu_bound"


@pytest.mark.parametrize("stretch, kinds", [
    (Stretch(fps=29.9, running=99), ["cpu_bound"]),
    (Stretch(fps=60.2, running=99), ["cpu_bound"]),
    (Stretch(fps=29.97, running=99), []),
    (Stretch(fps=59.8, running=99, cpu_share=0.3), []),
    (Stretch(fps=59.8, running=88), []),
], ids=["just under", "just over", "limiter spins", "driver spins in the swap", "sleeps a little"])
def test_a_thread_that_never_waits_is_paced_only_at_an_exact_rate(judge, stretch, kinds):
    assert [kind for kind, _ in told(judge(game(stretch)))] == kinds


@pytest.mark.parametrize("fps", [15, 24, 47, 59])
def test_a_limiter_that_sleeps_is_no_finding(judge, fps):
    result = judge(game(Stretch(fps=fps, running=5, cap_mhz=1400, mhz=1400)))
    assert told(result) == []
    assert result["verdict"] == \
        f"game (100) ran at {fps} fps, and neither the GPU nor any thread was full."


@pytest.mark.parametrize("thread_ms, cores, ending", [
    (1, 0.05, "and neither the GPU nor any thread was full."),
    (10, 0.4, "with no thread times, what limits it cannot be told."),
    (1, 1.05, "with no thread times, what limits it cannot be told."),
], ids=["asleep", "may wait for a core", "may wait for a worker"])
def test_without_schedstat_only_an_idle_app_is_said_to_have_room(judge, thread_ms, cores, ending):
    builder = TraceBuilder()
    for i in range(200):
        builder.frame(GAME, i / 40, 24, 2, 25, thread_cpu_ns=thread_ms * 10**6)
    builder.system_counter("Cores used", [(0, cores), (5, cores)], "", GAME)
    assert judge(builder)["verdict"].endswith(ending)


@pytest.mark.parametrize("thread_ms, words", [(1, "the app was waiting"), (10, "a taken core")])
def test_without_schedstat_only_an_idle_app_is_said_to_have_slowed_by_waiting(judge, thread_ms,
                                                                              words):
    builder = TraceBuilder()
    for start, fps in (0, 60), (5, 30):
        for i in range(5 * fps):
            builder.frame(GAME, start + i / fps, 990 / fps, 2, 1000 / fps,
                          thread_cpu_ns=thread_ms * 10**6)
    [(kind, text)] = told(judge(builder))
    assert kind == "unknown" and words in text


def test_a_healthy_run_and_one_that_cannot_be_judged_open_differently(tmp_path):
    few, old, counters = TraceBuilder(), TraceBuilder(), TraceBuilder()
    for i in range(200):
        old.frame(GAME, i / 40, 24, 2, 25)
    few.frame(GAME, 0, 4, 2, 25)
    counters.counter("GPU busy", [(0, 5), (9, 5)], "%")
    for builder, line in (
            (game(Stretch()), "game (100) ran at 60 fps, and nothing went wrong."),
            (game(Stretch(fps=40, running=97)), "ran at 40 fps, with the CPU as its limit."),
            (old, "with no thread times, what limits it cannot be told."),
            (few, "cannot be told: it has too few frames (1 of 30)."),
            (counters, "cannot be told: the trace has GPU counters, but no frames.")):
        text = gputap("summary", builder.write(tmp_path / "run.pftrace")).stdout
        assert text.splitlines()[0].endswith(line) and "ticks" not in text


def test_one_apps_finding_is_not_put_on_another(judge):
    builder = game(Stretch(), Stretch())
    for i in range(100):
        builder.frame(OTHER, i / 20, 45, 2, 50, thread_cpu_ns=48 * 10**6)
    assert judge(builder)["verdict"] == \
        "game (100) ran at 60 fps, but another process ran with the CPU as its limit."


def test_the_summary_shows_the_threads(tmp_path):
    text = gputap("summary", game(Stretch(waiting=4)).write(tmp_path / "run.pftrace")).stdout
    assert "CPU use of game (100): 0.40 of 4 cores" in text
    assert re.search(r"worker 101 \(101\) +30.0 % +30.0 % +4.0 % +4.0 %", text)


@pytest.mark.parametrize("ending, words", [
    ({"signal": signal.SIGSEGV}, "game died of SIGSEGV. Run it in a debugger"),
    ({"exit_status": 134}, "dies of SIGABRT"),
    ({"signal": signal.SIGINT}, None), ({"exit_status": 0}, None), ({"exit_status": 11}, None),
])
def test_a_crash_is_a_finding(judge, ending, words):
    builder = game(Stretch())
    for seconds, notes in (0, {}), (0, {"pid": GAME}), (5.1, ending):
        builder.event(seconds, "command", "game", **notes)
    result = judge(builder)
    assert [(kind, words in text) for kind, text in told(result)] == [("crash", True)] * bool(words)
    assert ("failed with status 11" in result["verdict"]) == (ending == {"exit_status": 11})
    assert told(judge(builder, "--to", "3s")) == []


def test_a_lost_gpu_is_one_finding(judge):
    removed, reset, off_the_bus, lost = (game(Stretch()) for _ in range(4))
    removed.event(2, "device", "GPU removed", gpu_id=0)
    for seconds in 2, 4:
        reset.event(seconds, "device", "GPU reset", gpu_id=0)
    off_the_bus.gap(2, None, "the GPU has fallen off the bus", "NVML")
    for builder in reset, lost:
        builder.frame(GAME, 5.01, 4, None, 1000 / 60, device_lost=1)
    for builder, words in ((removed, "GPU 0 disappeared"), (off_the_bus, "GPU 0 fell off the bus"),
                           (reset, "reset 2 times in all. game (100) lost its device"),
                           (lost, "told game (100) that its device was lost")):
        [(kind, text)] = told(judge(builder))
        assert kind == "gpu_lost" and words in text


@pytest.mark.parametrize("trace", RECORDED, ids=lambda trace: trace.name)
def test_a_recording_of_a_known_cause(trace):
    name, findings = trace.name.split(".")[0], summary(trace)["findings"]
    if name == "demo":
        assert [finding["kind"] for finding in findings] == ["stall", "more_work"]
    else:
        assert CAUSES[name].is_told_by(findings), findings
