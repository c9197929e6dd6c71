"""SurfaceFlinger's FrameTracer and traced_probes, as producers of the real traced.

No kernel event is enabled: they only tell of the game in game.py.
"""
import array
import mmap
import os
import select
import socket
import struct
import sys
import time

import game

sys.path.append("/build/generated")
from protos import producer_pb2  # noqa: E402

PAGE = 4096
ONE_COMPLETE_CHUNK = 1 << 28 | 3
MONOTONIC = 3
DEQUEUE, QUEUE, ACQUIRE_FENCE, LATCH, PRESENT_FENCE = 1, 2, 4, 5, 8
GPU_FREQUENCY, GPU_MEM_TOTAL, THERMAL_TEMPERATURE, GPU_WORK_PERIOD = 332, 340, 341, 488
TOTAL_BYTES, GAME_BYTES = 400 << 20, 250 << 20


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Of (number, integer or bytes)."""
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def frame_packets(known, since_ns, until_ns):
    counts = {}
    for layer_id, time_ns in game.frames(known, until_ns):
        number = counts[layer_id] = counts.get(layer_id, 0) + 1
        steps = (DEQUEUE, 30), (QUEUE, 20), (ACQUIRE_FENCE, 9), (LATCH, 8), (PRESENT_FENCE, 0)
        for kind, before_ms in steps if time_ns >= since_ns else ():
            event = message((1, number), (2, kind), (3, game.layer_name(layer_id).encode()),
                            (5, 10 * layer_id + number % 3))
            yield message((8, time_ns - before_ms * 10**6), (58, MONOTONIC),
                          (57, message((1, event))))


def ftrace_packets(known, since_ns, until_ns):
    """A governor moves the clock often, and each event here says where it is."""
    boot_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - time.monotonic_ns()
    raw_ns = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW) - time.monotonic_ns()
    pid, phase = int(open("/data/game.pid").read()), game.phase_at(known, until_ns)
    bodies = [
        (GPU_MEM_TOTAL, message((1, 0), (2, 0), (3, TOTAL_BYTES))),
        (GPU_MEM_TOTAL, message((1, 0), (2, pid), (3, GAME_BYTES))),
        (GPU_FREQUENCY, message((1, 0), (2, phase["khz"]))),
        (THERMAL_TEMPERATURE, message((1, 7), (2, round(phase["celsius"] * 1000)), (4, b"G3D"))),
        (GPU_WORK_PERIOD, message((1, 0), (2, game.UID), (3, since_ns + raw_ns),
                                  (4, until_ns + raw_ns),
                                  (5, (until_ns - since_ns) * phase["busy"] // 100))),
    ]
    events = [(2, message((1, until_ns + boot_ns), (2, pid), body)) for body in bodies]
    yield message((1, message((1, 0), *events)))


def package_packets(known, since_ns, until_ns):
    yield message((47, message((1, message((1, game.PACKAGE.encode()), (2, game.UID))))))


SOURCES = {"android.surfaceflinger.frame": frame_packets, "linux.ftrace": ftrace_packets,
           "android.packages_list": package_packets}


class Producer:
    """Each source is a connection of its own, with one session at a time."""

    def __init__(self, name):
        self.name, self.instance, self.chunks = name, None, 0
        self.socket = socket.socket(socket.AF_UNIX)
        while self.socket.connect_ex(os.environ["PERFETTO_PRODUCER_SOCK_NAME"]):
            time.sleep(0.02)
        self.send(bind={"service_name": "ProducerPort"})
        bound = self.receive().bound
        self.service, self.methods = bound.service_id, {m.name: m.id for m in bound.methods}
        self.call("InitializeConnection", producer_pb2.Greeting(
            producer_name=name, page_size_hint_bytes=PAGE, buffer_size_hint_bytes=4 << 20))
        self.send(call={"service_id": self.service, "method_id": self.methods["GetAsyncCommand"]})
        self.call("RegisterDataSource", producer_pb2.Registration(data_source={"name": name}))

    def fileno(self):
        return self.socket.fileno()

    def send(self, **fields):
        frame = producer_pb2.Frame(request_id=1, **fields).SerializeToString()
        self.socket.sendall(struct.pack("<I", len(frame)) + frame)

    def call(self, method, arguments):
        self.send(call={"service_id": self.service, "method_id": self.methods[method],
                        "arguments": arguments.SerializeToString(), "drop_reply": True})

    def receive(self):
        head, extras, _, _ = self.socket.recvmsg(4, socket.CMSG_LEN(4), socket.MSG_WAITALL)
        for _, _, descriptors in extras:
            self.memory = mmap.mmap(array.array("i", descriptors)[0], 0)
        size = struct.unpack("<I", head)[0]
        return producer_pb2.Frame.FromString(self.socket.recv(size, socket.MSG_WAITALL))

    def obey(self):
        command = producer_pb2.Command.FromString(self.receive().reply.result)
        if command.HasField("start"):
            self.instance, self.written_ns = command.start, time.monotonic_ns()
            self.writer, self.chunk_id = command.start.instance_id, 0
        elif command.HasField("flush"):
            self.write()
            self.call("CommitData", producer_pb2.Commit(flush_id=command.flush.flush_id))
        elif command.HasField("stop"):
            self.instance = None

    def write(self):
        if not self.instance:
            return
        since_ns, self.written_ns = self.written_ns, time.monotonic_ns()
        packets = list(SOURCES[self.name](game.phases(), since_ns, self.written_ns))
        for first in range(0, len(packets), 20):
            self.commit(packets[first:first + 20])

    def commit(self, packets):
        page = self.chunks % (len(self.memory) // PAGE)
        body = b"".join(bytes([len(p) & 127 | 128, len(p) >> 7 | 128, 128, 0]) + p for p in packets)
        head = struct.pack("<IIIHH", ONE_COMPLETE_CHUNK, 0, self.chunk_id, self.writer,
                           len(packets))
        self.memory[page * PAGE:(page + 1) * PAGE] = (head + body).ljust(PAGE, b"\0")
        self.chunks, self.chunk_id = self.chunks + 1, self.chunk_id + 1
        self.call("CommitData", producer_pb2.Commit(chunks=[
            {"page": page, "chunk": 0, "target_buffer": self.instance.config.target_buffer}]))


producers = [Producer(name) for name in sys.argv[1:]]
open("/data/producers.ready", "w").close()
while True:
    for producer in select.select(producers, [], [], 0.1)[0]:
        producer.obey()
    for producer in producers:
        producer.write()
