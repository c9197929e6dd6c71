"""gputapd --perfetto against a stand-in for traced, which can misbehave as the real one won't."""
import fcntl
import mmap
import os
import socket
import struct

import pytest

from support.board import Board
from support.harness import Daemon, wait_until
from support.trace import trace_pb2

from protos import producer_pb2

METHODS = ["InitializeConnection", "GetAsyncCommand", "RegisterDataSource", "RegisterTraceWriter",
           "UnregisterTraceWriter", "NotifyDataSourceStarted", "NotifyDataSourceStopped",
           "CommitData"]
PAGE = 4096
CONTINUES_PREVIOUS = 1 << 10


class Service:
    """It has one page of shared memory, and lacks UpdateDataSource, as Android 12's does."""

    def __init__(self, listener, methods=METHODS):
        self.connection = listener.accept()[0]
        self.connection.settimeout(30)
        self.packets = []
        request = self.receive()
        assert request.bind.service_name == "ProducerPort"
        self.send(request_id=request.request_id, bound={
            "success": True, "service_id": 7,
            "methods": [{"id": i + 1, "name": name} for i, name in enumerate(methods)]})

    def read(self, size):
        data = b""
        while len(data) < size:
            data += (more := self.connection.recv(size - len(data)))
            assert more, "it hung up"
        return data

    def receive(self):
        return producer_pb2.Frame.FromString(self.read(*struct.unpack("<I", self.read(4))))

    def send(self, fds=(), **fields):
        data = producer_pb2.Frame(**fields).SerializeToString()
        socket.send_fds(self.connection, [struct.pack("<I", len(data)) + data], list(fds))

    def command(self, fds=(), raw=None, **fields):
        result = raw or producer_pb2.Command(**fields).SerializeToString()
        self.send(fds, request_id=self.commands_id,
                  reply={"success": True, "has_more": True, "result": result})

    def share_memory(self, page_kb=4, size=PAGE, seals=fcntl.F_SEAL_SHRINK):
        with open(os.memfd_create("buffer", os.MFD_ALLOW_SEALING), "r+b") as file:
            file.truncate(size)
            fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
            self.memory = mmap.mmap(file.fileno(), size)
            self.command([file.fileno()], set_up_buffer={"page_size_kb": page_kb})

    def start(self, instance_id=1, config=b""):
        self.command(start={"instance_id": instance_id,
                            "config": {"target_buffer": 3, "gpu_counter_config": config}})

    def take_chunk(self):
        state, _, _, _, fragments = struct.unpack_from("<IIIHH", self.memory)
        end = 8 + (PAGE - 8) // (0, 1, 2, 4, 7, 14)[state >> 28]
        assert state & 0xFFFFFFF == 3
        at = 16
        for index in range(fragments & 1023):
            size = sum((byte & 127) << 7 * i for i, byte in enumerate(self.memory[at:at + 4]))
            if index or not fragments & CONTINUES_PREVIOUS:
                self.packets.append(b"")
            self.packets[-1] += self.memory[at + 4:at + 4 + size]
            at += 4 + size
        assert at <= end
        self.memory[:4] = bytes(4)

    def serve_until(self, wanted):
        """Returns the arguments of the next call of that method."""
        while True:
            frame = self.receive()
            method = METHODS[frame.call.method_id - 1]
            arguments = frame.call.arguments
            if method == "CommitData" and producer_pb2.Commit.FromString(arguments).chunks:
                self.take_chunk()
            if method == "GetAsyncCommand":
                self.commands_id = frame.request_id
            elif not frame.call.drop_reply:
                self.send(request_id=frame.request_id, reply={"success": True})
            if method == wanted:
                return arguments

    def flush(self):
        self.command(flush={"instance_ids": [1], "flush_id": 42})
        while producer_pb2.Commit.FromString(self.serve_until("CommitData")).flush_id != 42:
            pass
        return [trace_pb2.TracePacket.FromString(packet) for packet in self.packets]

    def await_hang_up(self):
        with self.connection:
            try:
                while self.connection.recv(65536):
                    pass
            except ConnectionResetError:
                pass


@pytest.fixture
def rig(tmp_path):
    name = f"gputap-test-traced-{os.urandom(8).hex()}"
    board = Board(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("\0" + name)
        listener.listen()
        listener.settimeout(30)
        with Daemon(*board.daemon_arguments("--perfetto"),
                    env={**board.env, "PERFETTO_PRODUCER_SOCK_NAME": "@" + name}) as daemon:
            yield listener, daemon


def registered(listener):
    service = Service(listener)
    service.serve_until("RegisterDataSource")
    return service


def started(listener, config=b""):
    service = registered(listener)
    service.share_memory()
    service.start(config=config)
    service.serve_until("NotifyDataSourceStarted")
    return service


def test_a_flush_is_acknowledged_after_all_that_came_before_it(rig):
    listener, daemon = rig
    service = started(listener, producer_pb2.GpuCounterConfig(
        counter_period_ns=100_000).SerializeToString())
    wait_until(lambda: daemon.query("status")[0]["bytes"] > 3 * PAGE)
    daemon.run("mark", "before the flush")
    packets = service.flush()
    assert packets[0].first_packet_on_sequence
    assert "before the flush" in [packet.track_event.name for packet in packets]
    assert 500e6 in [c.int_value for p in packets for c in p.gpu_counter_event.counters]
    assert not any(packet.HasField("trusted_packet_sequence_id") for packet in packets)

    service.command(stop={"instance_id": 1})
    notice = service.serve_until("NotifyDataSourceStopped")
    assert producer_pb2.InstanceNotice.FromString(notice).instance_id == 1
    last = [p for p in map(trace_pb2.TracePacket.FromString, service.packets)
            if p.track_event.name == "Cost"][-1]
    assert "finished" in [note.name for note in last.track_event.debug_annotations]


def test_clearing_incremental_state_repeats_the_descriptor(rig):
    service = started(rig[0])
    service.command(clear_incremental_state={"instance_ids": [1, 99]})
    first, second = [p.gpu_counter_event for p in service.flush()
                     if p.gpu_counter_event.HasField("counter_descriptor")]
    assert first == second


@pytest.mark.parametrize("config, reason", [
    (b"\xff", "gpu_counter_config is damaged"),
    (b"\x32\x01*" * 1001, "more than 1000 counters are named"),
    (b"\x32\x00\x32\x02\xff,", 'no counter matches "", "?,"'),
], ids=["damaged", "long", "not-text"])
def test_a_config_that_cannot_be_used_is_explained_in_the_trace(rig, config, reason):
    packets = started(rig[0], config).flush()
    assert reason in [n.string_value for p in packets for n in p.track_event.debug_annotations]
    assert not rig[1].query("status")


def start_twice(service):
    service.share_memory()
    service.start()
    service.start()


FAULTS = {
    "junk": (lambda s: s.connection.sendall(b"\2\0\0\0\xff\xff"), "not Perfetto's protocol"),
    "huge frame": (lambda s: s.connection.sendall(b"\xff" * 4), "not Perfetto's protocol"),
    "refusal": (lambda s: s.send(request_id=1, reply={"success": False}), "refused a call"),
    "damaged command": (lambda s: s.command(raw=b"\xff"), "damaged command"),
    "field zero": (lambda s: s.command(raw=bytes.fromhex("820000")), "damaged command"),
    "unsealed memory": (lambda s: s.share_memory(seals=0), "shared memory"),
    "short memory": (lambda s: s.share_memory(size=100), "shared memory"),
    "odd page": (lambda s: s.share_memory(page_kb=3), "shared memory"),
    "no descriptor": (lambda s: s.command(set_up_buffer={"page_size_kb": 4}), "shared memory"),
    "no memory": (Service.start, "without a config or shared memory"),
    "two starts": (start_twice, "started a trace twice"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_only_that_connection(rig, fault):
    listener, daemon = rig
    commit, reason = FAULTS[fault]
    service = registered(listener)
    commit(service)
    service.await_hang_up()
    assert reason in daemon.log.read_text()
    wait_until(lambda: not daemon.query("status"))


def test_it_tries_again_after_a_traced_that_is_too_old(rig):
    listener, daemon = rig
    Service(listener, METHODS[:3]).await_hang_up()
    assert "older than Android 10" in daemon.log.read_text()
    assert started(listener).flush()
