"""What a trace says besides its values: keys, GPUs' names, the command and refused apps."""
import contextlib
import subprocess
import sys

from support import frames
from support.fake_adreno import FakeKgsl
from support.harness import REPO, record, spawn
from support.trace import Trace, eventually

APP = """
import os, sys
from support.frames import Ring, frame_record, now_ns
from support.harness import wait_until
with Ring(sys.argv[1], command_id=int(os.environ.get("GPUTAP_COMMAND", "0"), 16)) as ring:
    ring.write(frame_record(now_ns()))
    wait_until(ring.is_drained)
    print(os.getpid(), flush=True)
    sys.stdin.read()
sys.exit(7)
"""


def test_counters_have_keys_and_rates_are_marked(tmp_path):
    gpu = FakeKgsl(tmp_path / "root")
    trace = Trace(record(gpu.root, tmp_path / "t.pftrace", "--counters",
                         "temperature,vertices,texture_l1_miss_rate", env=gpu.env))
    assert {spec.gputap_key: spec.gputap_is_rate for spec in trace.specs.values()} == {
        "temperature": False, "vertices": True, "texture_l1_miss_rate": False}


def test_gpu_info_lists_the_gpus_by_their_ids(board, tmp_path):
    for card in (1, 2):
        board.add_gpu(card, f"0000:0{card + 1}:00.0")
    trace = Trace(record(board.root, tmp_path / "t.pftrace", "--gpu", "1,2", env=board.env))
    name = trace.events("gpu")[0].name
    assert [[gpu.name for gpu in packet.gpu_info.gpus] for packet in trace.packets
            if packet.HasField("gpu_info")] == [["", f"{name} #1", f"{name} #2"]]


def test_only_the_commands_own_processes_are_listed(daemon, tmp_path):
    path = tmp_path / "t.pftrace"
    app = [sys.executable, "-B", "-c", APP, f"{daemon.socket}-frames"]
    options = {"stdin": subprocess.PIPE, "cwd": REPO / "tests"}
    with spawn("--socket", daemon.socket, "record", "-o", path, "--", *app, **options) as client:
        own_pid = int(client.stdout.readline())
        other = subprocess.run(app, input="", stdout=subprocess.PIPE, text=True,
                               cwd=options["cwd"])
        client.communicate()
    trace = Trace(path)
    assert set(trace.process_names()) == {own_pid, int(other.stdout)}
    assert [event.annotations for event in trace.events("command")] == [
        {}, {"pid": own_pid}, {"exit_status": 7}]
    assert {event.name for event in trace.events("command")} == {sys.executable.split("/")[-1]}


def test_an_app_that_is_refused_is_in_the_trace_once(daemon):
    path = daemon.query("start")[0]["path"]
    with contextlib.ExitStack() as stack:
        rings = [stack.enter_context(frames.Ring(f"{daemon.socket}-frames", magic=0x31525447))
                 for _ in range(2)]
        eventually(path, lambda trace: trace.events("app_refused"))
    daemon.run("stop")
    assert rings and len(Trace(daemon.traces / path).events("app_refused")) == 1
