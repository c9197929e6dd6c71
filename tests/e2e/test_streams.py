"""A process's streams, submissions and passes, as the offline step tells them apart."""
import csv
import random

import pytest

from support.harness import gputap, summary
from support.trace_builder import GAME, OTHER, TraceBuilder

FRAME_MS = 1000 / 60


@pytest.fixture
def builder():
    builder = TraceBuilder()
    builder.process(GAME, "game")
    return builder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.pftrace"


def rows(document):
    return [(row["api"], row["stream"], row["count"]) for row in document["frames"]]


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_stream_that_swaps_now_and_then_is_listed_and_not_judged(builder, path, has_ids):
    side, main = builder.stream(GAME, 1), builder.stream(GAME, 2)
    if not has_ids:
        for packet in builder.trace.packet[-2:]:
            packet.track_descriptor.ClearField("gputap_stream")
    builder.frames([FRAME_MS] * 40 + [2800] * 3, side)
    builder.frames([FRAME_MS] * 600, main)
    found = summary(builder.write(path))
    assert rows(found) == [("gl", 0, 600), ("gl", 1, 43)] and found["findings"] == []
    assert found["frames"][0]["fps"] == pytest.approx(60)
    assert "Another stream (gl): 43 frames at 4.74 fps" in gputap("summary", path).stdout


@pytest.mark.parametrize("counts", [(100, 120, 20), (2000, 100, 1500), (100, 2000, 20)])
def test_streams_that_follow_one_another_read_as_one(builder, path, counts):
    rng, whole, seconds = random.Random(1), TraceBuilder(), 0
    for each in builder, whole:
        each.frames([900] * 2, each.stream(GAME, 9))
    for id, count in enumerate(counts):
        intervals = [rng.uniform(15, 18) if i != 10 else 90 + id for i in range(count)]
        whole.frames(intervals, whole.stream(GAME, 0), seconds)
        seconds = builder.frames(intervals, builder.stream(GAME, id), seconds)
    found, wanted = summary(builder.write(path)), summary(whole.write(path))
    assert rows(found) == [("gl", 0, sum(counts)), ("gl", 1, 2)]
    for key in "fps", "interval_ms", "low_1_fps", "hitches", "janks":
        assert found["frames"][0][key] == pytest.approx(wanted["frames"][0][key], rel=1e-3), key
    assert found["frames"][0]["worst"] == wanted["frames"][0]["worst"]


def test_a_slowdown_is_found_across_a_new_surface(builder, path):
    seconds = builder.frames([FRAME_MS] * 900, builder.stream(GAME, 1))
    builder.frames([40] * 400, builder.stream(GAME, 2), seconds)
    [finding] = summary(builder.write(path))["findings"]
    assert "from 60 to 25 fps" in finding["text"]


def test_stray_swaps_after_the_main_stream_do_not_join_it(builder, path):
    seconds = builder.frames([FRAME_MS] * 100, builder.stream(GAME, 1))
    builder.frames([2800] * 2, builder.stream(GAME, 2), seconds)
    assert rows(summary(builder.write(path))) == [("gl", 0, 100), ("gl", 1, 2)]


@pytest.mark.parametrize("own, apis", [(90, ["vulkan", "display"]), (5, ["display", "vulkan"])])
def test_the_apps_own_stream_outranks_the_displays_unless_it_is_sparse(builder, path, own, apis):
    builder.frames([FRAME_MS] * 100, builder.stream(GAME, 1, "display"))
    builder.frames([FRAME_MS] * own, builder.stream(GAME, 2, "vulkan"))
    assert [row["api"] for row in summary(builder.write(path))["frames"]] == apis


def test_overlapping_recordings_count_each_streams_frames_once(path):
    parts = []
    for start in 0, 1:
        part = TraceBuilder(10**12 + start * 10**9)
        part.start_recording()
        part.frames([10] * 200, part.stream(GAME, 1))
        part.frames([100] * 5, part.stream(GAME, 2), 0 if start else 1.5)
        part.finish_recording(2)
        parts.append(part.bytes())
    path.write_bytes(b"".join(parts))
    assert rows(summary(path)) == [("gl", 0, 300), ("gl", 1, 10)]


def test_thread_time_compiles_and_the_renderer_are_given(builder, path):
    stream = builder.stream(GAME, 1, "vulkan", renderer="Example\x1b GPU", driver="1.2.3")
    for i in range(10):
        builder.frame(GAME, i / 50, 15, 5, 20, track=stream, thread_cpu_ns=3_000_000,
                      compile_ns=2_000_000 if i < 2 else None)
    found = summary(builder.write(path))
    [frames] = found["frames"]
    assert frames["thread_cpu_ms"]["avg"] == 3
    assert (frames["compile_ms"]["samples"], frames["compile_ms"]["avg"]) == (2, 2)
    assert [found["recording"][key] for key in ("renderer", "driver")] == [
        "Example\x1b GPU", "1.2.3"]
    text = gputap("summary", path).stdout
    assert "Vulkan on Example? GPU, 1.2.3" in text and "Compiling shaders: 4 ms in 2 frames" in text


def test_a_jobs_gpu_time_is_the_union_of_its_submissions_in_any_order(builder, path):
    rng, stream = random.Random(1), builder.stream(GAME, 1, "vulkan")
    spans = [(0, 1), (9999, 1), *((rng.randrange(9900), rng.randrange(1, 20)) for _ in range(700))]
    for start_ms, length_ms in spans:
        builder.stage(stream, start_ms / 1e3, length_ms, queue=rng.choice([1, 3]))
    busy_ms = len({ms for start, length in spans for ms in range(start, start + length)})
    found = summary(builder.write(path))
    [job] = found["submissions"]
    assert found["frames"] == [] and job["count"] == len(spans)
    assert job["gpu_ms_per_second"] == pytest.approx(busy_ms / 10)
    text = gputap("summary", path).stdout
    assert "Submissions of game (100): 702 in 10 s" in text and "No GPU counters" not in text


def test_submissions_with_no_true_start_take_turns_on_their_queue(builder, path):
    stream = builder.stream(GAME, 1, "vulkan")
    for seconds in 0, 0.001, 0.9:
        builder.stage(stream, seconds, 100, unplaced=1)
    [job] = summary(builder.write(path))["submissions"]
    assert job["gpu_ms_per_second"] == pytest.approx(300)


def test_a_job_that_is_mostly_untimed_has_no_gpu_time_a_second(builder, path):
    stream = builder.stream(GAME, 1, "vulkan")
    builder.stage(stream, 0, 10)
    builder.stage(stream, 1, None, no_gpu_reason="the stamps are false")
    [job] = summary(builder.write(path))["submissions"]
    assert (job["gpu_ms_per_second"], job["no_gpu_reason"]) == (None, "the stamps are false")


def test_passes_are_ranked_by_their_time_a_frame(builder, path):
    stream = builder.stream(GAME, 1, "vulkan")
    builder.frames([20] * 10, stream)
    builder.frames([20] * 50, pid=OTHER)
    for i in range(10):
        builder.stage(stream, i / 50, 3, "Sky", "pass", vertices=3, primitives=1, fragments=4096)
        for _ in range(4):
            builder.stage(stream, i / 50, 1, "Blur", "dispatch", compute_invocations=64)
    builder.stage(stream, 0, 9, "Bake", "pass", fragments=1000)
    found = summary(builder.write(path))
    assert [(row["name"], row["kind"], row["runs_per_frame"], row["gpu_ms_per_frame"],
             row["fragments"], row["compute_invocations"]) for row in found["passes"]] == [
        ("Blur", "dispatch", 4, 4, None, 64), ("Sky", "pass", 1, 3, 4096, None),
        ("Bake", "pass", 0.1, 0.9, 1000, None)]
    assert found["frames"][0]["fragments"] == 4196
    lines = [line.split() for line in gputap("summary", path).stdout.splitlines()]
    assert ["Blur", "4", "4", "-", "-", "-", "256"] in lines
    table = csv.DictReader(gputap("summary", "--format=csv", path).stdout.splitlines())
    assert [(row["name"], row["avg"]) for row in table if row["pass"] == "Blur"] == [
        ("gpu", "1"), ("gpu_per_frame", "4"), ("compute_invocations", "64")]


def test_names_without_end_are_pooled_and_the_text_stays_short(builder, path):
    stream = builder.stream(GAME, 1, "vulkan")
    builder.frames([20] * 10, stream)
    for i in range(17000):
        builder.stage(stream, i / 1e5, 0.01, f"Object {i}", "pass")
    lines = gputap("summary", builder.write(path)).stdout.splitlines()
    assert len(lines) < 25 and "and 16375 more passes; --all lists them" in lines[-1]
    assert lines[-11].split()[:4] == ["(names", "past", "the", "limit)"]
