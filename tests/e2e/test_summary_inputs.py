"""What `summary` makes of the files that users bring."""
import gzip
import math
import os
import pathlib
import random
import resource
import subprocess
import zlib

import pytest

from support import big_traces
from support.big_traces import field
from support.board import now_ns
from support.frames import Ring, frame_record
from support.harness import (BUILD, REPO, counters, environment, gputap, query, summary,
                             wait_until)
from support.peak_memory import peak_memory_mib
from support.trace_builder import GAME, MIB, Phase, TraceBuilder, game_run

MIXED = REPO / "tests/traces/mixed.pftrace"
HEADER = "timestamp gpu_duration cpu_duration\n"


@pytest.fixture
def save(tmp_path):
    def save(content):
        content = content.bytes() if isinstance(content, TraceBuilder) else content
        (tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "input"
    return save


def figures(report):
    return {key: value for key, value in report.items() if key != "file"}


def through_a_pipe(content, *arguments, **options):
    command = [BUILD / "gputap", "--format", "json", "summary", "-", *arguments]
    return subprocess.run(command, input=content, capture_output=True, **options)


def zstd_frame(content, repeats=0):
    """Raw blocks, then `repeats` blocks that each stand for 128 KiB of zeros."""
    blocks = [(0, len(content), content)] + [(1, 128 << 10, b"\0")] * repeats
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (size << 3 | kind << 1 | (i == repeats)).to_bytes(3, "little") + data
        for i, (kind, size, data) in enumerate(blocks))


@pytest.mark.parametrize("wrap", [
    lambda t: gzip.compress(t[:9000]) + gzip.compress(t[9000:]),
    lambda t: zstd_frame(t[:9000]) + zstd_frame(t[9000:]),
    lambda t: gzip.compress(big_traces.deflated_packet(t)),
    lambda t: field(1, field(133, zstd_frame(t))),
], ids=["gzip members", "zstd frames", "deflate packet in gzip", "zstd packet"])
def test_compression_changes_nothing(save, wrap):
    assert figures(summary(save(wrap(MIXED.read_bytes())))) == figures(summary(MIXED))


def test_a_damaged_compressed_packet_spoils_no_other(save):
    damaged = field(1, field(50, zlib.compress(bytes(100))[:-6])) + field(1, field(133, b"\x28"))
    whole = MIXED.read_bytes()
    for packet in big_traces.deflated_packet(whole), field(1, field(133, zstd_frame(whole))):
        report = summary(save(damaged * 3 + packet))
        assert report["recording"]["skipped_packets"] == 6
        assert report["counters"] == summary(MIXED)["counters"]


@pytest.mark.parametrize("arguments", [(), ("--from", "1s", "--to", "-1s")])
def test_standard_input_reads_as_a_file_does(arguments):
    from_file = gputap("--format", "json", "summary", MIXED, *arguments).stdout
    assert through_a_pipe(MIXED.read_bytes(), *arguments).stdout.decode() == from_file.replace(
        str(MIXED), "standard input")


def test_a_pipe_needs_a_temporary_file_only_for_a_second_pass():
    nowhere = environment(TMPDIR="/nonexistent")
    assert through_a_pipe(MIXED.read_bytes(), env=nowhere).returncode == 0
    refused = through_a_pipe(MIXED.read_bytes(), "--from", "1s", env=nowhere)
    assert refused.returncode == 1 and b"save it to a file" in refused.stderr


@pytest.mark.parametrize("content, complaint", [
    (b"", "is empty"),
    (b"hello, world\n", "is neither a Perfetto trace nor a timer dump"),
    (b"\n\nA text that starts with blank lines.\n" * 50, "is neither"),
    (b'{"traceEvents": []}', "is neither"),
    (gzip.compress(b"hello"), "is neither"),
    (b"\x1f\x8bnot gzip", "is neither"),
    (bytes(4096), "is neither"),
    (b"\n" + random.Random(1).randbytes(4096), "is neither"),
    (HEADER.encode() + b"1 2 3\n4 five 6\n", "line 3 is not three whole numbers"),
    (HEADER.encode() + b"1 2 3\n#VALUE! 5 6\n", "line 3 is not three whole numbers"),
    (b"gpu_duration timestamp cpu_duration\n1 2 3\n", "lacks a timer dump's header"),
    (big_traces.deflated_packet(big_traces.deflated_packet(MIXED.read_bytes())), "inside"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_not_a_trace_gets_one_line(save, content, complaint):
    result = gputap("summary", save(content), status=1)
    [line] = result.stderr.splitlines()
    assert complaint in line and result.stdout == ""


def test_a_bad_file_does_not_stop_the_others(tmp_path):
    files = (MIXED, tmp_path / "absent", tmp_path, MIXED)
    result = gputap("--format", "json", "summary", *files, status=1)
    assert len(result.stdout.splitlines()) == 2
    assert "No such file" in result.stderr and "Is a directory" in result.stderr


def test_compression_bombs_are_refused(save):
    padding = field(1, field(900, bytes(1 << 20)))
    huge_packet = b"\n" + big_traces.varint(200 << 20)
    for bomb in (gzip.compress(padding * 8) * 2000,
                 field(1, field(50, zlib.compress(padding * 8))) * 2000,
                 field(1, field(133, zstd_frame(huge_packet, 10**6))),
                 gzip.compress(HEADER.encode()) + gzip.compress(b" \n" * (4 << 20)) * 2000):
        assert "compression bomb" in gputap("summary", save(bomb), status=1).stderr


@pytest.mark.parametrize("tail", [b"\n\x40\x40", bytes(4096), b"\n\xff\xff\xff\xff\xff\x7f"],
                         ids=["half a packet", "zeros", "absurd length"])
def test_whole_packets_before_a_bad_tail_count(save, tail):
    whole, torn = summary(MIXED), summary(save(MIXED.read_bytes() + tail))
    assert torn["recording"]["truncated"] and torn["counters"] == whole["counters"]


def test_a_gzip_file_that_is_cut_short(save):
    path = save(gzip.compress(MIXED.read_bytes())[:-4])
    assert "cut short" in gputap("summary", path).stderr


def test_a_malformed_packet_is_counted_and_passed_over(save):
    report = summary(save(field(1, field(52, b"\x12\x7f")) + MIXED.read_bytes()))
    assert report["recording"]["skipped_packets"] == 1
    assert report["counters"] == summary(MIXED)["counters"]


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_no_value_covers_the_time_between_concatenated_recordings(save, order):
    parts = []
    for origin_s, celsius, mhz, seconds in ((100, 40, 300, 1), (900, 80, 700, 3)):
        builder = TraceBuilder(origin_ns=origin_s * 10**9)
        builder.start_recording()
        builder.counter(f"Only at {celsius}", [(0, 1), (1, 1)])
        builder.counter("Heat", [(0, celsius), (seconds, celsius)])
        builder.frequency(0, mhz)
        builder.finish_recording(seconds, ticks=100 * seconds)
        parts.append(builder.bytes())
    report = summary(save(b"".join(parts[::order])))
    assert {name: c["avg"] for name, c in counters(report).items()} == {
        "Heat": 70, "Only at 40": 1, "Only at 80": 1}
    assert report["device_tracks"][0]["avg"] == 600e6
    assert report["recording"]["ticks"] == 400


def stretch(first, last, recorder=1):
    """Those seconds of one run, as an incident or another client's recording has them."""
    builder = TraceBuilder()
    builder.start_recording(first)
    builder.process(GAME, "game", first)
    builder.describe("Load")
    builder.frequency(first, 300 if first < 5 else 900)
    builder.memory(first, MIB, GAME)
    for begin, end in ((3, 5), (5.5, 8)):
        builder.gap(max(begin, first), end if end <= last else None, "busy", "hwmon")
    builder.frequency(5, 900)
    builder.mark(5, "boss")
    builder.counter("Load", [(second, second) for second in range(first, last + 1)])
    for tenth in range(10 * first, 10 * last):
        builder.frame(GAME, tenth / 10, 1 + tenth, interval_ms=100)
    builder.finish_recording(last, ticks=100 * last)
    for packet in builder.trace.packet:
        for message, name in ((packet.track_event, "track_uuid"), (packet.track_descriptor, "uuid"),
                              (packet.track_descriptor, "parent_uuid")):
            if message.HasField(name):
                setattr(message, name, getattr(message, name) + 1000 * recorder)
    return builder.bytes()


@pytest.mark.parametrize("parts", [
    [(0, 6), (4, 10)], [(4, 10), (0, 6)], [(0, 10), (0, 10)], [(4, 6), (0, 10)],
    [(0, 6), (4, 10, 2)], [(4, 10, 2), (0, 6)], [(0, 10), (4, 6, 2)]], ids=str)
def test_recordings_that_overlap_count_each_moment_once(save, parts):
    wanted = summary(save(stretch(0, 10)))
    joined = summary(save(b"".join(stretch(*part) for part in parts)))
    for key in ("counters", "gaps", "marks", "android_gpu"):
        assert joined[key] == wanted[key], key
    assert [joined["frames"][0][key] for key in ("count", "fps", "cpu_ms")] == [
        100, 10, wanted["frames"][0]["cpu_ms"]]
    assert [joined["device_tracks"][0][key] for key in ("avg", "covered_ns")] == [600e6, 10e9]
    if all(len(part) == 2 for part in parts):
        assert joined["recording"]["ticks"] == 1000


@pytest.mark.parametrize("name", ["incident", "gaps", "passes", "traced"])
def test_a_real_recording_that_is_joined_to_itself_counts_once(save, name):
    path = REPO / f"tests/released/format-1/{name}.pftrace"
    once, twice = summary(path), summary(save(path.read_bytes() * 2))
    for key, figure in (("frames", "count"), ("passes", "count"), ("gaps", "duration_ns"),
                        ("marks", "time_ns"), ("counters", "avg"), ("counters", "covered_ns"),
                        ("device_tracks", "covered_ns"), ("process_counters", "covered_ns")):
        assert [row[figure] for row in twice[key]] == pytest.approx(
            [row[figure] for row in once[key]]), key
    assert twice["recording"]["ticks"] == once["recording"]["ticks"]


def test_two_incidents_of_one_flight_recorder(daemon, tmp_path):
    daemon.run("watch", "--keep", "60s", "--after", "0s")
    paths = []
    with Ring(f"{daemon.socket}-frames") as ring:
        for count in (20, 40):
            for _ in range(20):
                ring.write(frame_record(now_ns() - 1000, 1000, interval_ns=10**7))
            wait_until(lambda: daemon.query("status")[0]["frames"] == count)
            paths.append(pathlib.Path(daemon.query("trigger", f"at {count}")[0]["path"]))
            wait_until(lambda: paths[-1].exists() and paths[-1].stat().st_size
                       and summary(paths[-1])["recording"]["finished"])
    (tmp_path / "joined").write_bytes(b"".join(path.read_bytes() for path in paths))
    joined, second = summary(tmp_path / "joined"), summary(paths[1])
    assert joined["frames"][0]["count"] == 40
    assert [mark["name"] for mark in joined["marks"]] == ["at 20", "at 40"]
    for key in "counters", "device_tracks":
        assert [row["covered_ns"] for row in joined[key]] == [
            row["covered_ns"] for row in second[key]] != []


def test_no_value_covers_a_short_hole_between_two_incidents(save):
    builder = TraceBuilder()
    for first in (0, 3):
        builder.start_recording(first)
        builder.frequency(first, 300)
        builder.counter("Load", [(first, 1), (first + 1, 1)])
        builder.finish_recording(first + 1)
    report = summary(save(builder))
    assert [report[key][0]["covered_ns"] for key in ("counters", "device_tracks")] == [2e9, 2e9]


def test_packets_in_any_order_give_one_answer(save):
    builder = game_run(Phase(seconds=3), Phase(seconds=3, mhz=400), without=("frames",))
    wanted = summary(save(builder))
    timed = [p for p in builder.trace.packet
             if p.gpu_counter_event.counters or p.ftrace_events.event]
    rest = [p for p in builder.trace.packet if p not in timed]
    random.Random(1).shuffle(timed)
    shuffled = b"".join(field(1, p.SerializeToString()) for p in rest + timed)
    assert summary(save(shuffled)) == wanted
    assert b'"counters":[{' in through_a_pipe(shuffled).stdout


def test_more_events_than_fit_in_memory_are_put_in_order(save):
    builder, count, cpus = TraceBuilder(), 80000, 4
    for cpu in range(cpus):
        events = builder.packet().ftrace_events.event
        for i in range(cpu, count + 1, cpus):
            events.add(timestamp=builder.ns(i / 1000)).gpu_frequency.state = 1000 * (cpu + 1)
    [metric] = summary(save(builder))["android_gpu"]["freq_metrics"]
    assert [(used["freq"], used["dur_ms"]) for used in metric["used_freqs"]] == [
        (1000 * (cpu + 1), count / cpus) for cpu in range(cpus)]


@pytest.mark.parametrize("order", [(1, 2, 0, 3), (2, 1, 0, 3)], ids=["in order", "out of order"])
@pytest.mark.parametrize("direction, average", [(1, 20), (2, 5)], ids=["backward", "forward"])
def test_values_before_their_descriptor_get_its_meaning(save, order, direction, average):
    builder = TraceBuilder()
    builder.counter("Busy", [(0, 0), (1, 10), (2, 30)], "%", gpu_id=1, value_direction=direction)
    packets = [field(1, builder.trace.packet[i].SerializeToString()) for i in order]
    [busy] = summary(save(b"".join(packets)))["counters"]
    assert (busy["gpu_id"], busy["name"], busy["avg"]) == (1, "Busy", average)


@pytest.mark.parametrize("producers", [
    [(1, 1, 0, "Busy"), (2, 2, 1, "Busy")], [(1, 1, 0, "Busy"), (1, 1, 1, "Busy")],
    [(1, 1, 0, "Busy"), (2, 2, 0, "Heat")], [(1, 3, 0, "Busy"), (2, 3, 1, "Busy")],
], ids=["two of both", "one sequence", "one GPU", "values on another sequence"])
def test_producers_that_use_one_id_keep_their_own_values(save, producers):
    builder = TraceBuilder()
    for sequence, _, gpu_id, name in producers:
        builder.packet(trusted_packet_sequence_id=sequence, gpu_counter_event={
            "gpu_id": gpu_id, "counter_descriptor": {"specs": [{"counter_id": 1, "name": name}]}})
    for second in range(3):
        for (_, sequence, gpu_id, _), value in zip(producers, (10, 90)):
            builder.packet(second, trusted_packet_sequence_id=sequence, gpu_counter_event={
                "gpu_id": gpu_id, "counters": [{"counter_id": 1, "int_value": value}]})
    assert [(row["gpu_id"], row["name"], row["min"], row["max"])
            for row in summary(save(builder))["counters"]] == [
        (*producer[2:], value, value) for producer, value in zip(producers, (10, 90))]


def test_a_window_counts_from_the_first_value_that_can_be_read(save):
    """As when a ring buffer has lost an interned descriptor and kept its repeat."""
    builder = TraceBuilder()
    for second in range(10):
        if second == 3:
            builder.packet(interned_data={"gpu_counter_descriptors": [{
                "iid": 1, "counter_descriptor": {"specs": [{"counter_id": 1, "name": "Busy"}]}}]})
        builder.packet(second, gpu_counter_event={
            "counter_descriptor_iid": 1, "counters": [{"counter_id": 1, "int_value": second}]})
    report = summary(save(builder), "--from", "4s", "--to", "5s")
    assert (report["recording"]["from_ns"], counters(report)["Busy"]["avg"]) == (4e9, 8)


def test_a_sequence_with_an_incremental_clock_in_microseconds(save):
    builder = TraceBuilder()
    counter_id = builder.describe("Busy")
    builder.packet(sequence_flags=1, trace_packet_defaults={"timestamp_clock_id": 64},
                   clock_snapshot={"clocks": [
                       {"clock_id": 6, "timestamp": builder.origin_ns},
                       {"clock_id": 64, "timestamp": 5, "is_incremental": True,
                        "unit_multiplier_ns": 1000}]})
    for step_us, value in ((7, 0), (1000, 10), (3000, 50)):
        builder.packet(timestamp=step_us).gpu_counter_event.counters.add(
            counter_id=counter_id, int_value=value)
    builder.packet(timestamp=1, timestamp_clock_id=64, trusted_packet_sequence_id=2,
                   gpu_mem_total_event={"size": 1})
    report = summary(save(builder))
    assert counters(report)["Busy"]["avg"] == 40
    recording = report["recording"]
    assert (recording["origin_ns"], recording["duration_ns"], recording["skipped_packets"]) == (
        builder.origin_ns + 7000, 4000000, 1)


def test_ftrace_on_its_own_clock(save):
    builder = TraceBuilder()
    bundle = builder.frequency(100, 300)
    bundle.ftrace_clock, bundle.ftrace_timestamp = 3, builder.ns(105)
    bundle.boot_timestamp = builder.ns(5)
    builder.memory(2, 1)
    assert summary(save(builder))["device_tracks"][0]["covered_ns"] == 2e9


def test_ftrace_counts_from_when_every_cpu_has_data(save):
    builder = TraceBuilder()
    builder.packet(10, service_event={"tracing_started": True})
    for seconds, mhz in ((1, 100), (11, 200), (13, 300), (14, 300)):
        builder.frequency(seconds, mhz)
    builder.ftrace(12.5, cpu=1).previous_bundle_end_timestamp = builder.ns(12)
    report = summary(save(builder))
    assert report["android_gpu"]["freq_metrics"][0]["freq_min"] == 300000
    assert report["recording"]["duration_ns"] == 4e9


def test_kernel_memory_events_need_a_living_process(save):
    builder = TraceBuilder()
    compact = builder.ftrace(0).compact_sched
    compact.switch_timestamp.append(builder.ns(0))
    compact.switch_next_pid.append(10)
    builder.ftrace(0, task_newtask={"pid": 20, "comm": "zygote"})
    builder.ftrace(0.5, task_rename={"pid": 20, "newcomm": "game"})
    builder.exit(2, 20)
    for seconds, pid, size in ((1, 10, 1), (1, 20, 2), (1, 30, 3), (3, 20, 4)):
        builder.ftrace(seconds, gpu_mem_total={"pid": pid, "size": size * MIB})
    processes = summary(save(builder))["android_gpu"]["processes"]
    assert [(p.get("name"), p["mem_max"]) for p in processes] == [(None, MIB), ("game", 2 * MIB)]


DUMP = HEADER + "1000000000 4000000 1000000\n1010000000 nan 2000000\n1050000000 8000000 3000000\n"


@pytest.mark.parametrize("text", [
    DUMP, DUMP.replace("\n", "\r\n"), "\ufeff" + DUMP.upper(), DUMP.replace(" ", "\t").rstrip(),
    DUMP.replace(" ", ","), "\n" + DUMP.replace("\n", "\n\n"),
    DUMP.replace("\n105", f"\n{HEADER}105"), DUMP.replace("\n", "\r"), "My game\n# notes\n" + DUMP,
], ids=["plain", "CRLF", "BOM and capitals", "tabs", "commas", "blank lines", "two dumps", "CR",
        "title"])
def test_a_timer_dump(save, text):
    [frames] = summary(save(text))["frames"]
    assert (frames["count"], frames["fps"]) == (3, 40)
    assert [frames[time]["avg"] for time in ("gpu_ms", "cpu_ms", "interval_ms")] == [6, 2, 25]


def dump_rows(start=10**12, step=16 * 10**6, gpu="{}000000", cpu=700000):
    """120 frames at 62.5 fps, whose GPU times go round three values."""
    return [f"{start + i * step} {gpu.format(4 + i % 3)} {cpu + i % 7}\n" for i in range(120)]


HOUR_LATER = dump_rows(10**12 + 3600 * 10**9)


@pytest.mark.parametrize("rows, count, pauses", [
    (dump_rows() + [HEADER] + HOUR_LATER, 240, 1), (dump_rows() + HOUR_LATER, 240, 1),
    (dump_rows() + [HEADER] + dump_rows(10**12 + 3 * 10**9), 240, 1),
    (HOUR_LATER + dump_rows(), 240, 0), (dump_rows(0) + dump_rows(5), 240, 0),
    (sorted(dump_rows(), key=lambda row: row.split()[1]), 120, 0),
    (sorted(dump_rows(), key=lambda row: row.split()[2], reverse=True), 120, 0),
    (dump_rows()[::-1], 120, 0), (random.Random(1).sample(dump_rows(), 120), 120, 0),
], ids=["two runs", "two runs, one header", "runs a second apart", "newest first",
        "both from zero", "by GPU time", "by CPU time", "backwards", "shuffled"])
def test_a_dump_that_was_joined_or_sorted_keeps_its_rate(save, rows, count, pauses):
    report = summary(save(HEADER + "".join(rows)))
    [frames] = report["frames"]
    assert (frames["count"], frames["fps"], len(report["gaps"])) == (count, 62.5, pauses)


def test_a_long_frame_in_a_dump_is_no_pause(save):
    rows = dump_rows() + dump_rows(10**12 + 4 * 10**9)
    [frames] = summary(save(HEADER + "".join(rows)))["frames"]
    assert frames["interval_ms"]["max"] == 4000 - 119 * 16


@pytest.mark.parametrize("rows", [
    dump_rows(1, 1), dump_rows(step=16), dump_rows(step=16000), dump_rows(step=16000, cpu=9000),
    dump_rows(step=16000, gpu="nan", cpu=9000), dump_rows(step=200000, cpu=9000),
], ids=["frame numbers", "ms", "us", "us, little CPU time", "us, no GPU time", "us at 5 fps"])
def test_a_dump_that_is_not_stamped_in_nanoseconds_has_no_rate_and_says_why(save, rows):
    path = save(HEADER + "".join(rows))
    [frames] = query("summary", path)["frames"]
    assert (frames["fps"], frames["count"], frames["cpu_ms"]["samples"]) == (None, 120, 120)
    assert "timestamps" in frames["no_rate_reason"]
    assert "No frame rate" in gputap("summary", path).stdout


@pytest.mark.parametrize("lost, count", [(1, 120), (2, 119), (5, 119), (9, 119)])
def test_a_dump_that_is_cut_inside_its_last_row(save, lost, count):
    report = summary(save((HEADER + "".join(dump_rows()))[:-lost]))
    [frames] = report["frames"]
    assert (frames["count"], frames["cpu_ms"]["min"]) == (count, 0.7)
    assert report["recording"]["truncated"] == (count < 120)


def test_a_counter_that_is_all_gaps_has_no_figures(save):
    builder = TraceBuilder()
    builder.counter("Busy", [(0, math.nan), (1, math.nan), (2, math.inf)])
    builder.frame(GAME, 0, cpu_ms=1)
    report = summary(save(builder))
    assert [counters(report)["Busy"][key] for key in ("samples", "min", "avg")] == [0, None, None]
    assert report["frames"][0]["gpu_ms"]["avg"] is None


@pytest.mark.skipif(not os.path.exists("/usr/bin/time"), reason="GNU time is not installed")
@pytest.mark.parametrize("packets", [
    big_traces.counter_packets, big_traces.frame_packets, lambda: big_traces.system_packets(0.99),
], ids=["counters", "frames", "memory events"])
def test_memory_stays_flat_as_a_trace_grows_tenfold(tmp_path, monkeypatch, packets):
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0")
    small, large = (peak_memory_mib([BUILD / "gputap", "summary", big_traces.write(
        tmp_path / "big.pftrace", big_traces.chunks(packets(), size))]) for size in (3e6, 30e6))
    assert large < small + 2


@pytest.fixture(scope="module")
def many_apps(tmp_path_factory):
    """4,000 apps that each draw three frames and exit, and one that draws four."""
    builder = TraceBuilder()
    for pid in range(1, 4001):
        builder.process(pid, f"app{pid}", pid / 10)
        builder.memory(pid / 10, MIB, pid)
        for i in range(4 if pid == 2000 else 3):
            builder.frame(pid, pid / 10 + i / 60, 1 + i, 2 + 3 * i, 16)
        builder.exit(pid / 10 + 0.1, pid)
    return builder.write(tmp_path_factory.mktemp("apps") / "apps.pftrace")


def test_the_text_and_the_page_stay_short_with_thousands_of_apps(many_apps):
    text = gputap("summary", many_apps).stdout
    assert len(text.splitlines()) < 80 and "and 3992 more processes that drew" in text
    assert text.index("app2000 ") < text.index("app1 ")
    page = gputap("report", many_apps, "-o", "-").stdout
    assert len(page) < 10**6 and '"app2000"' in page and '"processes_left_out":3899' in page
    assert len(summary(many_apps)["frames"]) == 4000


def within(mib, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (int(mib * MIB),) * 2)
    return subprocess.run([BUILD / "gputap", *arguments], preexec_fn=limit, capture_output=True)


@pytest.mark.parametrize("command", [("summary",), ("--format", "json", "summary"),
                                     ("report", "-o", "-")], ids=["text", "JSON", "page"])
def test_memory_follows_the_frames_and_too_little_is_an_error(many_apps, command):
    if within(80, "--version").returncode:
        pytest.skip("a sanitizer needs more address space")
    whole = within(80, *command, many_apps)
    assert whole.returncode == 0, whole.stderr
    results = [within(mib, *command, many_apps) for mib in (4, 12, 20, 28, 36, 44, 52)]
    assert results[0].returncode == 1
    for result in results:
        assert (result.returncode, result.stderr) == (1, b"gputap: out of memory\n") or (
            result.returncode, result.stdout) == (0, whole.stdout)


def interned_descriptors(builder):
    descriptors = builder.packet().interned_data.gpu_counter_descriptors
    for iid in range(40000):
        descriptors.add(iid=iid).counter_descriptor.specs.add(counter_id=4000, name="Busy")
    for iid in range(40000):
        builder.packet(iid / 1000, gpu_counter_event={
            "counter_descriptor_iid": iid, "counters": [{"counter_id": 4000, "int_value": 1}]})


def frequencies_held_to_the_end(builder):
    for gpu_id in range(100000):
        builder.frequency(0, 300, gpu_id)
    builder.mark(0.25, "end")


def passes_to_draw(builder):
    for index in range(40000):
        builder.frame(GAME, 0, 4250, 4250, 4250, pass_name=str(index))


@pytest.mark.parametrize("fill, command", [
    (interned_descriptors, ["summary"]), (frequencies_held_to_the_end, ["summary"]),
    (passes_to_draw, ["report", "-o", "-"])], ids=["descriptors", "frequencies", "passes"])
def test_what_needs_over_a_gibibyte_is_refused(save, fill, command):
    builder = TraceBuilder()
    fill(builder)
    assert "than fit in 1024 MiB" in gputap(*command, save(builder), status=1).stderr
