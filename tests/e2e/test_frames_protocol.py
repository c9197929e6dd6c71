"""What apps hand over reaches the trace: streams, work on queues, and word of those refused."""
import contextlib
import signal
import subprocess

import pytest

from support import frames
from support.board import Board
from support.frames import (DISPATCH, DRIVER, LAYER, PASS, RENDERER, SUBMISSION, UNDER_GL, VULKAN,
                            Ring, frame_record, is_hung_up, now_ns, text_record)
from support.harness import BUILD, Daemon, environment, summary, wait_until
from support.streams import render_stages, streams, write_vulkan_frame
from support.trace import Trace, eventually


@pytest.fixture
def daemon(tmp_path):
    with Daemon(*Board(tmp_path).daemon_arguments()) as daemon:
        daemon.frames = f"{daemon.socket}-frames"
        daemon.run("status")
        yield daemon


@contextlib.contextmanager
def recording(daemon):
    path = daemon.traces / daemon.query("start")[0]["path"]
    yield path
    daemon.run("stop")


def describe(ring):
    ring.write(text_record(RENDERER, b"Some GPU", api=VULKAN))
    ring.write(text_record(DRIVER, b"24.1", api=VULKAN))


def test_every_field_reaches_the_trace(daemon):
    with recording(daemon) as path, Ring(daemon.frames) as ring:
        describe(ring)
        begin = now_ns()
        common = {"api": VULKAN, "origin": LAYER, "number": 7, "tid": 99}
        on_queue = {"submission": 3, "queue": 0x102, **common}
        for record in (
                frame_record(begin, 1, 900, 1000, thread_cpu_ns=600, compile_ns=50, **common),
                frame_record(begin, 1, 900, kind=SUBMISSION, gpu_begin_ns=begin + 10, **on_queue),
                frame_record(begin, 1, 500, name=b"Sky", kind=PASS, gpu_begin_ns=begin + 20,
                             statistics=(3, 1, 0, -1), **on_queue),
                frame_record(begin, 1, 200, name=b"Sky", kind=DISPATCH, **on_queue),
                frame_record(begin, 1, -1, kind=SUBMISSION, no_gpu=13, **common)):
            ring.write(record)
        wait_until(ring.is_drained)

    trace = Trace(path)
    [(uuid, stream)] = streams(trace).items()
    assert (stream.api, stream.renderer, stream.driver) == ("vulkan", "Some GPU", "24.1")
    assert [frame.annotations for frame in trace.events("frame")] == [
        {"cpu_ns": 1, "gpu_ns": 900, "interval_ns": 1000, "thread_cpu_ns": 600, "compile_ns": 50,
         "frame": 7, "tid": 99}]
    stages = render_stages(trace)
    assert {stage.context for stage in stages} == {uuid}
    assert [(s.name, s.category, s.queue[-3:], s.submission, s.time - begin, s.duration)
            for s in stages] == [
        ("Submission", 0, "1.2", 3, 10, 900), ("Sky", 1, "1.2", 3, 20, 500),
        ("Sky", 2, "1.2", 3, 0, 200), ("Submission", 0, "0.0", 0, 0, None)]
    call = {"frame": "7", "tid": "99", "cpu_ns": "1"}
    assert [stage.extras for stage in stages] == [
        call, {"frame": "7", "vertices": "3", "primitives": "1", "fragments": "0"},
        {"frame": "7", "unplaced": "1"},
        {**call, "device_lost": "1", "no_gpu_reason": "the device was lost"}]


def test_names_hold_in_a_later_recording_and_in_an_incident_that_starts_midway(daemon):
    with Ring(daemon.frames) as ring:
        describe(ring)
        daemon.run("watch", "--keep", "1s", "--after", "0s")
        first_ns = now_ns()
        while now_ns() < first_ns + 2.2e9:
            write_vulkan_frame(ring)
        with recording(daemon) as later:
            write_vulkan_frame(ring)
        daemon.run("trigger")
        [incident] = wait_until(lambda: set(daemon.traces.glob("*.pftrace")) - {later})
    for trace in Trace(later), eventually(incident, lambda trace: trace.events("trigger")):
        assert [stream.renderer for stream in streams(trace).values()] == ["Some GPU"]
        assert {stage.name for stage in render_stages(trace)} == {"Submission", "Sky", "Blur"}


@pytest.mark.parametrize("has_gl_layer", [True, False])
def test_gl_on_top_of_vulkan_counts_once(daemon, has_gl_layer):
    with recording(daemon) as path, Ring(daemon.frames) as vulkan, \
            Ring(daemon.frames, gl_origins=has_gl_layer << LAYER) as gl:
        for _ in range(3):
            write_vulkan_frame(vulkan, origin=UNDER_GL)
            if has_gl_layer:
                gl.write(frame_record(now_ns(), origin=LAYER))
        wait_until(gl.is_drained)
    trace = Trace(path)
    apis = [streams(trace)[p.track_event.track_uuid].api for p in trace.packets
            if "gputap.frame" in p.track_event.categories]
    assert apis == ["gl" if has_gl_layer else "vulkan"] * 3
    assert len(render_stages(trace)) == 3 * 3


def test_a_stream_that_draws_now_and_then_is_no_stall(daemon):
    daemon.run("watch", "--on", "frame > 1ms", "--after", "0s")
    with recording(daemon) as path, Ring(daemon.frames) as ring:
        for stream in [0] * 20 + [1]:
            ring.write(frame_record(now_ns(), interval_ns=10**9 if stream else 1, stream=stream))
        ring.set_unfinished(now_ns(), stream=1)
        eventually(path, lambda trace: trace.events("frame"))
        ring.write(frame_record(now_ns()))
        wait_until(ring.is_drained)
        ring.write(frame_record(slow_ns := now_ns(), interval_ns=10**7))
        [incident] = wait_until(lambda: set(daemon.traces.glob("*.pftrace")) - {path})
    triggers = eventually(incident, lambda trace: trace.events("trigger")).events("trigger")
    assert [trigger.time for trigger in triggers] == [slow_ns]


def test_a_flood_of_passes_and_names_costs_no_frame(daemon):
    with recording(daemon) as path, contextlib.ExitStack() as stack:
        rings = [stack.enter_context(Ring(daemon.frames)) for _ in range(3)]
        passes = b"".join(frame_record(now_ns(), stream=64, name=b"%d" % i) for i in range(20000))
        for ring in rings:
            ring.memory[frames.RECORDS:frames.RECORDS + len(passes)] = passes
        daemon.process.send_signal(signal.SIGSTOP)
        for ring in rings:
            ring[frames.WRITTEN] = 20000
            ring.write(frame_record(now_ns()))
        daemon.process.send_signal(signal.SIGCONT)
        wait_until(lambda: all(ring.is_drained() for ring in rings))
    trace = Trace(path)
    assert len(trace.events("frame")) == 3
    assert len(trace.events("pass")) + trace.events("cost")[-1].annotations["dropped"] == 60000


def test_forty_connections_of_one_user_are_all_kept(daemon):
    variables = environment(LD_PRELOAD=BUILD / "libgputap-layer.so", GPUTAP_FRAMES=daemon.frames,
                            LSAN_OPTIONS="detect_leaks=0")
    with recording(daemon) as path, contextlib.ExitStack() as stack:
        for _ in range(40):
            stack.enter_context(Ring(daemon.frames)).write(frame_record(now_ns()))
        subprocess.run([BUILD / "tests/gl/null_app", "1000", "1"], env=variables, check=True,
                       stdout=subprocess.DEVNULL)
    assert sorted(row["count"] for row in summary(path)["frames"]) == [40, 1000]


def test_an_app_with_no_room_is_in_the_trace(daemon):
    with recording(daemon) as path, contextlib.ExitStack() as stack:
        connections = [stack.enter_context(frames.connect(daemon.frames)) for _ in range(130)]
        wait_until(lambda: is_hung_up(connections[-1]))
    assert [event.name for event in Trace(path).events("app_refused")] == [
        "too many apps are connected"]


def test_an_app_of_another_version_is_switched_off_and_in_every_trace(daemon):
    with Ring(daemon.frames, magic=0x31525447, size=792 + 96 * 16384) as ring:
        for _ in range(2):
            with recording(daemon) as path:
                eventually(path, lambda trace: trace.events("app_refused"))
                assert ring[frames.IS_UNWANTED]
            [refusal] = Trace(path).events("app_refused")
            assert "another version" in refusal.name and "app" in refusal.annotations.values()
