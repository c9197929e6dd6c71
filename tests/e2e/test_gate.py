"""What makes `summary` and `compare` fit for CI: failed runs, budgets, scenes and formats."""
import json
import signal
from xml.etree import ElementTree

import pytest

from support.harness import BUILD, gputap
from support.trace_builder import GAME, Phase, TraceBuilder, game_run

PASS, FAIL, CANNOT_TELL = 0, 3, 4


def run(scenes=None, ending=None, renderer="RX 580", driver="Mesa 24", hitch_ms=20, name="game"):
    """Two seconds of each scene, which maps its name to its GPU time."""
    builder = TraceBuilder()
    builder.process(GAME, name)
    for notes in {}, {"pid": GAME}:
        builder.event(0, "command", name, **notes)
    stream = builder.stream(GAME, 1, renderer=renderer, driver=driver)
    seconds = 0
    for scene, gpu_ms in (scenes or {"menu": 5}).items():
        builder.mark(seconds + 0.001, scene)
        for frame in range(100):
            interval_ms = hitch_ms if frame % 20 == 15 else 20
            seconds += interval_ms / 1e3
            builder.frame(GAME, seconds - 0.004, 4, gpu_ms, interval_ms, track=stream)
    builder.event(seconds, "command", name, **(ending or {"exit_status": 0}))
    return builder


@pytest.fixture
def compare(tmp_path):
    def of(old, new, *arguments, status):
        for side, runs in ("old", old), ("new", new):
            (tmp_path / side).mkdir(exist_ok=True)
            for i, builder in enumerate(runs):
                builder.write(tmp_path / side / f"{i}.pftrace")
        return gputap("compare", "old", "new", *arguments, status=status, cwd=tmp_path).stdout
    return of


@pytest.fixture
def summarize(tmp_path):
    def of(builder, *arguments, status):
        return gputap("summary", builder.write(tmp_path / "run"), *arguments, status=status).stdout
    return of


@pytest.mark.parametrize("ending, words", [({"signal": signal.SIGSEGV}, "died of signal 11"),
                                           ({"exit_status": 1}, "exited with status 1")])
def test_a_failed_run_never_passes(compare, summarize, ending, words):
    good, mixed = [run()] * 3, [run(), run(ending=ending), run()]
    text = compare(good, mixed, "--fail-if=frame.fps < -10%", status=FAIL)
    assert text.startswith(f"In new/1.pftrace, game {words}.") and "FAIL: frame.fps" not in text
    assert words in compare(mixed, good, "--fail-if=frame.fps < -10%", status=CANNOT_TELL)
    assert words in summarize(mixed[1], "--fail-if=frame.fps < 1", status=FAIL)
    summarize(mixed[1], "--fail-if=frame.fps < 1", "--to=1s", status=FAIL)


def test_a_command_that_dies_before_it_draws_is_not_missed(tmp_path):
    (tmp_path / "no gpu").mkdir()
    gputap("record", "--root", tmp_path / "no gpu", "-o", tmp_path / "run", "--", "sh", "-c",
           "kill -KILL $$", status=None)
    assert "died of signal 9" in gputap("summary", tmp_path / "run", "--fail-if=stutter",
                                        status=FAIL).stdout


def test_a_recording_that_was_cut_short_cannot_tell(summarize):
    builder = run()
    builder.start_recording()
    assert "cut short" in summarize(builder, "--fail-if=frame.fps < 1", status=CANNOT_TELL)


def test_differences_between_the_sides_come_first(compare):
    new = [run(renderer="RX 6900 XT", driver="Mesa 25")] * 3
    lines = compare([run()] * 3, new, "--fail-if=frame.fps < -10%", status=PASS).splitlines()
    assert lines[:2] == [
        "The sides differ in the renderer: old has RX 580, and new has RX 6900 XT.",
        "The sides differ in the driver: old has Mesa 24, and new has Mesa 25."]
    assert "PASS: the change in frame.fps did not go below -10%" in lines


def test_different_gpus_within_a_side_cannot_tell(compare):
    new = [run(), run(), run(renderer="RX 6900 XT")]
    assert "from different GPUs" in compare([run()] * 3, new, "--fail-if=frame.fps < -10%",
                                            status=CANNOT_TELL)


@pytest.mark.parametrize("rule, status", [
    ("frame.interval.p99 > 20ms", FAIL), ("frame.interval.p99 > 0.1s", PASS),
    ("frame.gpu.max >= 5", FAIL), ("frame.gpu.max > 5", PASS), ("frame.low_1.fps < 20", FAIL),
    ("frame.hitches_per_minute.avg > 0", FAIL), (" Stutter\r\n", FAIL), ("throttling", PASS),
    ("frame.gpu.avg > 5%", CANNOT_TELL), ("absent.avg > 1", CANNOT_TELL),
    ("frame.gpu.avg > +5%", 2), ("frame.gpu.avg > 5,5", 2), ("frame", 2)])
def test_budgets(summarize, rule, status):
    summarize(run(hitch_ms=80), "--fail-if", rule, status=status)


@pytest.mark.parametrize("cycles, status", [("7.9e6", FAIL), ("8.1e6", PASS)])
def test_a_budget_for_work_a_frame(summarize, cycles, status):
    summarize(game_run(Phase(seconds=3, megacycles=8)),
              f"--fail-if=frame.work.cycles.avg > {cycles}", status=status)


def test_a_budget_is_in_the_json(summarize):
    document = json.loads(summarize(run(), "--fail-if=frame.gpu.avg > 4", "--format=json",
                                    status=FAIL))
    assert (document["outcome"], document["rules"][0]["value"]) == ("fail", 5)


def test_no_frames_is_no_proof_of_no_stutter(summarize):
    builder = TraceBuilder()
    builder.frequency(0, 500)
    summarize(builder, "--fail-if=stutter", status=CANNOT_TELL)


@pytest.mark.parametrize("old, new, status", [(0, 0, PASS), (0, 1, CANNOT_TELL), (0, 2, FAIL),
                                              (3, 3, PASS), (2, 3, CANNOT_TELL)])
def test_a_finding_must_be_new_to_fail(compare, old, new, status):
    sides = ([run(hitch_ms=80)] * count + [run()] * (3 - count) for count in (old, new))
    compare(*sides, "--fail-if=stutter", status=status)


def test_each_scene_has_its_own_verdict(compare, summarize):
    old, new = run({"menu": 5, "boss": 10}), run({"menu": 5, "boss": 12})
    for text in (compare([old] * 3, [new] * 3, "--scenes", "--fail-if=frame.gpu.avg > +5%",
                         "--format=json", status=FAIL),
                 summarize(new, "--scenes", "--fail-if=frame.gpu.avg > 8", "--format=json",
                           status=FAIL)):
        assert [(each["scene"], each["outcome"]) for each in map(json.loads, text.splitlines())
                ] == [("menu", "pass"), ("boss", "fail")]


def test_a_scene_that_some_runs_lack_cannot_tell(compare):
    both = run({"menu": 5, "boss": 10})
    assert "not every run has this scene" in compare(
        [both] * 3, [both] * 3 + [run()], "--scenes", "--fail-if=frame.gpu.avg > +5%",
        status=CANNOT_TELL)


def test_scenes_need_marks(summarize):
    builder = TraceBuilder()
    builder.frequency(0, 500)
    assert summarize(builder, "--scenes", status=1) == ""


def test_a_command_makes_marks_without_a_daemon(tmp_path, board):
    script = ('"$0" mark lap; sleep 0.1; "$0" mark lap; sleep 0.1; '
              '! "$0" --socket "$GPUTAP_MARK_SOCKET" start')
    gputap("record", "--root", board.root, "-o", tmp_path / "run", "--", "sh", "-c", script,
           BUILD / "gputap")
    text = gputap("summary", "--scenes", "--format=json", tmp_path / "run").stdout
    assert [json.loads(line)["scene"] for line in text.splitlines()] == ["lap", "lap (2)"]


def test_names_stay_text_in_every_format(compare, tmp_path):
    name = '<b>"&|*\x1b\uffff'
    sides = ([run({name: ms}, name=name)] * 3 for ms in (5, 6))
    arguments = (*sides, "--scenes", "--all", "--fail-if=frame.gpu.avg > +5%",
                 "--fail-if=absent.avg > +1", "--fail-if=stutter")
    suite = ElementTree.fromstring(compare(*arguments, "--format=junit", "-o", "page.html",
                                           status=FAIL))[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [case[0].tag for case in suite.iter("testcase")] == ["failure", "error", "system-out"]
    assert '<b>"&|*' in suite.get("name")
    page = (tmp_path / "page.html").read_text()
    assert '<b>"' not in page and page.count("class=old cx") == page.count("class=new cx") > 3
    markdown = compare(*arguments, "--format=markdown", status=FAIL)
    assert "<b>" not in markdown and "\x1b" not in markdown
    assert {line.replace("\\|", "").count("|") for line in markdown.splitlines()
            if line.startswith("|")} == {8}


def test_a_page_never_replaces_a_trace(compare):
    compare([run()], [run()], "-o", "old/0.pftrace", "--force", status=2)
