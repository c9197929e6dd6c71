"""gputap compare. TRIALS sets how many seeded trials the statistical tests make."""
import collections
import csv
import gzip
import json
import math
import os
import random

import pytest

from support.harness import gputap, query
from support.trace_builder import GAME, MIB, OTHER, Phase, TraceBuilder, game_run

PASS, FAIL, CANNOT_TELL = 0, 3, 4
TRIALS = int(os.environ.get("TRIALS", 100))


def run(gpu_ms=10, cpu_ms=5, name="game", mib=500, mhz=800, intervals=(20,) * 20):
    builder = TraceBuilder()
    builder.process(GAME, name)
    builder.frequency(0, mhz)
    builder.memory(0, mib * MIB, GAME)
    seconds = 0
    for interval in intervals:
        seconds += interval / 1e3
        builder.frame(GAME, seconds - cpu_ms / 1e3, cpu_ms, gpu_ms, interval)
    return builder


@pytest.fixture
def compare(tmp_path):
    def of(old, new, *rules, arguments=(), status=None):
        for side, runs in ("old", old), ("new", new):
            (tmp_path / side).mkdir(exist_ok=True)
            for i, builder in enumerate(runs):
                builder.write(tmp_path / side / f"run{i}.pftrace")
        return gputap("compare", "old/", "new/", *(f"--fail-if={rule}" for rule in rules),
                      *arguments, status=status, cwd=tmp_path)
    return of


def three(**changes):
    return [run(**{key: value * scale for key, value in {"gpu_ms": 10, **changes}.items()})
            for scale in (0.999, 1, 1.001)]


def metrics(result):
    return {row["metric"]: row for row in json.loads(result.stdout)["metrics"]}


def test_a_slower_driver_fails_its_rule(compare):
    old, new = ([game_run(Phase(seconds=2, megacycles=work), seed=i) for i in range(5)]
                for work in (8, 8.8))
    lines = compare(old, new, "frame.gpu.p95 > +3%", status=FAIL).stdout.splitlines()
    assert "FAIL: frame.gpu.p95 > +3%" in lines
    assert [line.split("  ")[0] for line in lines if line.endswith(("higher", "lower"))] == [
        "frame.gpu.avg", "frame.gpu.p95", "GPU busy.avg", "game:GPU busy.avg"]


@pytest.mark.parametrize("old_ms, change", [(1, "+900.0 %"), (0.5, "+1900 %"), (0.04, "+24900 %")])
def test_a_change_of_many_times_is_written_in_digits(compare, old_ms, change):
    lines = compare([run(gpu_ms=old_ms)], [run(gpu_ms=10)]).stdout.splitlines()
    assert next(line for line in lines if line.startswith("frame.gpu.avg")).endswith(change)


def with_passes(scale, triangles, names=3):
    builder = TraceBuilder()
    builder.process(GAME, "game")
    stream = builder.stream(GAME, 1, "vulkan")
    for frame in range(3):
        builder.frame(GAME, frame / 50, 4, 9, 20, track=stream, thread_cpu_ns=round(3e6 * scale))
        for i in range(names):
            builder.stage(stream, frame / 50, (1 + i) * scale / names, f"Light {i}", "pass",
                          vertices=3 * triangles)
    return builder


@pytest.mark.parametrize("rule, status", [
    ("pass.Light 1.gpu.avg > +5%", FAIL), ("pass.light_1.gpu_per_frame.avg > +20%", PASS),
    ("pass.Light 1.vertices.avg > +0", FAIL), ("frame.vertices.avg > +8", FAIL),
    ("frame.vertices.avg > +9", PASS), ("frame.thread_cpu.avg > +5%", FAIL),
    ("frame.low_1.fps < -1%", PASS), ("frame.hitches_per_minute.avg > +1", PASS)])
def test_rules_take_passes_counts_and_thread_time(compare, rule, status):
    old, new = ([with_passes(scale * noise, triangles) for noise in (0.999, 1, 1.001)]
                for scale, triangles in ((1, 100), (1.1, 101)))
    compare(old, new, rule, status=status)


def test_the_text_has_only_the_dearest_of_many_passes(compare):
    runs = [with_passes(1, 100, names=1000)]
    lines = compare(runs, runs, status=PASS).stdout.splitlines()
    assert len(lines) < 30 and any(line.startswith("pass.Light 999.gpu.avg") for line in lines)


def test_only_the_main_stream_is_compared(compare):
    builder = run()
    builder.frames([100] * 3, builder.stream(GAME, 2))
    found = metrics(compare([run()], [builder], arguments=["--format=json"]))
    assert found["frame.fps"]["new"] == 50


def test_a_compute_job_is_compared_by_its_submissions(compare):
    def job(gpu_ms):
        builder = TraceBuilder()
        for i in range(20):
            builder.stage(builder.stream(GAME, 1, "vulkan"), i / 100, gpu_ms)
        return builder
    compare(*([job(ms * noise) for noise in (0.999, 1, 1.001)] for ms in (5, 6)),
            "submission.gpu_per_second.avg > +10%", status=FAIL)


@pytest.mark.parametrize("name", ["frequency", "game:memory", "Battery power", "battery_power",
                                  "game:worker 7.load"])
def test_a_rule_takes_keys_and_counters_that_are_no_gpus(compare, name):
    def scaled(scale):
        builder = run(mhz=800 * scale, mib=500 * scale)
        builder.system_counter("Battery power", [(0, 4 * scale)], "W")
        builder.system_counter("Load", [(0, 40 * scale)], pid=GAME, tid=7)
        return builder
    compare(*([scaled(scale * noise) for noise in (0.999, 1, 1.001)] for scale in (1, 1.2)),
            f"{name}.avg > +10%", status=FAIL)


def test_a_mean_that_is_withheld_is_not_compared(compare):
    builder = run()
    builder.counter("Reads", [(0, 0), (0.1, 5), (0.2, math.nan), (0.4, 5)], "B/s", gpu_id=0,
                    gputap_is_rate=True)
    found = metrics(compare([builder], [builder], arguments=["--format=json"]))
    assert "Reads.max" in found and "Reads.avg" not in found


def trials(compare, slowdown, *rules):
    """Five runs a side, with 2 % of noise from run to run. Counts the exit statuses."""
    rng = random.Random(1)

    def side(scale):
        return [run(10 * scale * rng.gauss(1, 0.02), 5 * rng.gauss(1, 0.02),
                    intervals=[20 * rng.gauss(1, 0.02)] * 3) for _ in range(5)]
    counts = collections.Counter(compare(side(1), side(slowdown), *rules).returncode
                                 for _ in range(TRIALS))
    print(rules, counts)
    assert counts.keys() <= {PASS, FAIL, CANNOT_TELL}
    return counts


@pytest.mark.parametrize("rules", [
    ["frame.gpu.p95 > +3%"],
    ["frame.gpu.p95 > +0%"],
    [f"frame.{name} {sign} 0%" for name in ("gpu.p95", "cpu.p95", "fps") for sign in "<>"],
], ids=["usual", "any change", "six rules"])
def test_the_same_build_seldom_fails(compare, rules):
    assert trials(compare, 1, *rules)[FAIL] <= 0.05 * TRIALS


def test_a_tenth_slower_is_caught_in_five_noisy_runs(compare):
    counts = trials(compare, 1.1, "frame.gpu.p95 > +3%")
    assert counts[FAIL] >= 0.95 * TRIALS and counts[PASS] == 0


def test_many_frames_do_not_stand_in_for_many_runs(compare):
    old, new = ([run(ms, intervals=[20] * 500) for ms in side]
                for side in ((9, 10, 11), (10, 11, 12)))
    assert "more runs" in compare(old, new, "frame.gpu.avg > +3%", status=CANNOT_TELL).stdout


@pytest.mark.parametrize("rule, status", [
    ("frame.gpu.p95 > +3%", FAIL), ("frame.gpu.p95>+15%", PASS),
    ("frame.gpu.p95 >= +3%", FAIL), ("frame.fps <= 0", FAIL),
    ("frame.gpu.p95 > +10%", CANNOT_TELL), ("frame.gpu.p95 < -3%", PASS),
    (" FRAME.GPU.P95  >  +3 % \r\n", FAIL), ("frame.gpu.avg > +0.5", FAIL),
    ("frame.gpu.avg > +1.5ms", PASS), ("frame.gpu.avg > +900us", FAIL),
    ("GPU frequency.avg < -50MHz", FAIL), ("gpu_frequency.avg < -0.2 GHz", PASS),
    ("game:GPU memory.max > +10MiB", FAIL), ("game:gpu_memory.max > +30MB", PASS),
    ("frame.fps < 0", PASS), ("frame.fps < -1fps", PASS), ("game:frame.gpu.max > 0", FAIL),
    ("frame.gup.p95 > +3%", CANNOT_TELL), ("frame.gpu.p95 > +3MiB", CANNOT_TELL),
])
def test_rules(compare, rule, status):
    compare(three(), three(gpu_ms=11, mhz=700, mib=520), rule, status=status)


@pytest.mark.parametrize("rule, mistake", [
    ("", "takes a metric"), ("frame.gpu.p95", "takes a metric"), ("> +3%", "takes a metric"),
    ("frame.gpu.p95 > 16ms", "needs + or -"), ("stuter", "kind of finding"),
    ("frame.gpu.p95 > +nan", "not a number"), ("frame.gpu.p95 > +2,5%", "may follow"),
    ("frame.gpu.p59 > +3%", "ends in .avg"), ("frame.gpu > +3%", "ends in .avg"),
    ("avg > +3%", "ends in .avg"),
])
def test_a_wrong_rule_is_refused_before_anything_is_read(rule, mistake):
    assert mistake in gputap("compare", "absent", "absent", "--fail-if", rule, status=2).stderr


def test_the_worst_rule_decides(compare):
    rules = ["frame.cpu.avg > +3%", "absent.avg > +3%", "frame.gpu.avg > +3%"]
    for count, status in (1, PASS), (2, CANNOT_TELL), (3, FAIL):
        result = compare(three(), three(gpu_ms=11), *rules[:count], status=status,
                         arguments=["--format=json"])
    document = json.loads(result.stdout)
    assert [rule["outcome"] for rule in document["rules"]] == ["pass", "cannot_tell", "fail"]
    assert document["outcome"] == "fail"
    assert document["rules"][2]["low"] < 10 < document["rules"][2]["high"]


def test_two_runs_a_side_cannot_tell(compare):
    result = compare(three()[:2], three(gpu_ms=20), "frame.gpu.avg > +3%", status=CANNOT_TELL)
    assert "it takes 3 runs a side, and old/ has 2" in result.stdout


def test_a_run_that_drew_nothing_is_not_passed_over(compare):
    result = compare(three(), three() + [run(intervals=())], "frame.gpu.avg > +3%",
                     status=CANNOT_TELL)
    assert "new/run3.pftrace lacks frame.gpu.avg" in result.stdout
    assert "not in every run" in result.stdout


def test_a_run_that_died_early_does_not_pass_for_a_good_one(compare):
    result = compare(three(), three() + [run(intervals=(20,) * 3)], "frame.gpu.avg > +3%",
                     status=CANNOT_TELL)
    assert "new/run3.pftrace lasts only 60 ms" in result.stdout


def test_two_single_traces_give_differences_and_no_interval(tmp_path):
    old, new = run(10).write(tmp_path / "a"), run(12).write(tmp_path / "b")
    lines = [line.split() for line in gputap("compare", old, new).stdout.splitlines()]
    assert ["frame.gpu.p95", "10", "12", "ms", "+20.0", "%"] in lines
    document = query("compare", old, new)
    assert document["outcome"] is None
    assert all(row["percent_low"] is None for row in document["metrics"])


def test_the_frame_rate_is_frames_over_time(compare):
    result = compare([run(intervals=(10, 40))], [run()], arguments=["--format=json"], status=PASS)
    assert metrics(result)["frame.fps"]["old"] == 40


def test_frames_of_several_programs_must_be_named(compare):
    old, new = three(), three(gpu_ms=11)
    for builder in old + new:
        builder.process(OTHER, "/usr/bin/compositor")
        for i in range(100):
            builder.frame(OTHER, i / 250, 1, 1, 4)
    assert "name one" in compare(old, new, "frame.gpu.avg > +3%", status=CANNOT_TELL).stdout
    compare(old, new, "game:frame.gpu.avg > +3%", status=FAIL)
    compare(old, new, "compositor:frame.gpu.avg > +3%", status=PASS)


def test_a_renamed_or_restarted_program_is_the_same_one(compare):
    new = run(10, name="/new/game-2")
    new.process(OTHER, "/new/game-2")
    for i in range(60):
        new.frame(OTHER, 1 + i / 50, 5, 14, 20)
    rows = metrics(compare([run(name="game-1")], [new], arguments=["--format=json"], status=PASS))
    assert [rows[f"frame.gpu.{key}"]["new"] for key in ("min", "avg", "p50")] == [10, 13, 14]


def test_passes_and_other_gpus_have_names_of_their_own(compare):
    builder = run()
    builder.frame(GAME, 0.1, 1, 2, pass_name="Shadows")
    builder.counter("GPU busy", [(0, 0), (0.2, 30)], "%", gpu_id=1)
    rows = metrics(compare([builder], [run()], arguments=["--format=json"], status=PASS))
    assert rows["pass.Shadows.gpu.avg"]["old"] == 2
    assert (rows["gpu1.GPU busy.avg"]["old"], rows["gpu1.GPU busy.avg"]["new"]) == (30, None)


def test_a_window_applies_to_every_run(compare):
    old, new = three(), three()
    for builder in old + new:
        builder.mark(1, "level")
        for i in range(1, 10):
            builder.frame(GAME, 1 + i / 50, 5, 10.5 if builder in new else 10, 20)
    compare(old, new, "frame.gpu.avg > +3%", status=PASS)
    compare(old, new, "frame.gpu.avg > +3%", arguments=["--from", "level"], status=FAIL)


def test_a_side_names_its_findings(compare):
    hot = game_run(Phase(seconds=10), Phase(seconds=10, mhz=400, limit_mhz=400, celsius=80))
    assert "finding in 1 of them: throttling" in compare([run()], [hot, run()], status=PASS).stdout


def test_which_files_of_a_folder_are_runs(tmp_path):
    traces, dumps = tmp_path / "traces", tmp_path / "dumps"
    (traces / "older.pftrace").mkdir(parents=True)
    dumps.mkdir()
    for name in "run10.PFTRACE", "run9.perfetto-trace", ".hidden.pftrace":
        run().write(traces / name)
    (traces / "run8.pftrace.gz").write_bytes(gzip.compress(run().bytes()))
    for name in "notes.txt", "run9.html", "run9.pftrace.json":
        (traces / name).write_text("something else")
    (dumps / "1.txt").write_bytes(b"timestamp gpu_duration cpu_duration\r\n5 8000000 100\r\n")

    document = query("compare", traces, dumps)
    assert [os.path.basename(each["file"]) for each in document["old"] + document["new"]] == [
        "run8.pftrace.gz", "run9.perfetto-trace", "run10.PFTRACE", "1.txt"]
    assert {row["metric"]: row["new"] for row in document["metrics"]}["frame.gpu.avg"] == 8


def test_a_broken_run_or_an_empty_folder_is_a_failure(compare, tmp_path):
    assert "new/ has no traces" in compare(three(), [], status=1).stderr
    (tmp_path / "new/run7.pftrace").write_text("Segmentation fault\n")
    assert "run7.pftrace" in compare(three(), three(), "frame.fps < -3%", status=1).stderr


@pytest.mark.parametrize("name", ["<script>", "=1+1", 'a"\n\x1b[2Jb'])
def test_a_name_stays_text(compare, name):
    old, new = ([run(name=name, mib=mib)] * 3 for mib in (100, 200))
    rule = f"{name}:GPU memory.max > +3%"
    assert "\x1b" not in compare(old, new, rule, status=FAIL).stdout
    document = json.loads(compare(old, new, rule, arguments=["--format=json"], status=FAIL).stdout)
    assert document["rules"][0]["metric"] == f"{name}:GPU memory.max"
    table = compare(old, new, rule, arguments=["--format=csv"], status=FAIL).stdout
    rows = list(csv.DictReader(table.splitlines()))
    assert not any(row["metric"].startswith("=") for row in rows)
    assert [row["percent"] for row in rows if row["metric"].endswith("memory.max")] == ["100"]


@pytest.mark.parametrize("rule, status", [
    ("GPU memory.max > +1GB", FAIL), ("GPU memory.max > +1GiB", PASS),
    ("Memory read bandwidth.avg > +1000MB/s", FAIL), ("Memory read bandwidth.avg > +1GiB/s", PASS),
])
def test_a_unit_has_its_standard_meaning(compare, rule, status):
    def side(amount):
        runs = [run() for _ in range(3)]
        for noise, builder in enumerate(runs):
            builder.memory(0, amount + noise)
            builder.counter("Memory read bandwidth", [(0, 0), (0.4, amount + noise)], "B/s")
        return runs
    compare(side(10**9), side(2_030_000_000), rule, status=status)
