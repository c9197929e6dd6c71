"""Long traces, as streams of bytes. Python would take minutes to build them packet by packet."""
import itertools
import random
import zlib

from support.trace import trace_pb2
from support.trace_builder import GAME, TraceBuilder

MS = 10**6
ORIGIN_NS = 10**13  # times stay seven bytes long for six days
VARIETY = 4001  # packets before the values repeat


def varint(number):
    groups = [number >> shift & 0x7f for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def _repeat(builder, first, period_ns):
    """Yields the packets before `first` once, then the rest for ever, a period apart."""
    yield trace_pb2.Trace(packet=builder.trace.packet[:first]).SerializeToString()
    time_size = 1 + len(varint(builder.origin_ns))
    parts = []
    for packet in builder.trace.packet[first:]:
        packet.ClearField("timestamp")
        body = packet.SerializeToString()
        parts.append((b"\n" + varint(time_size + len(body)) + b"\x40", body))
    for time_ns, (head, body) in zip(itertools.count(builder.origin_ns, period_ns),
                                     itertools.cycle(parts)):
        yield head + varint(time_ns) + body


def _builder():
    return TraceBuilder(ORIGIN_NS)


def counter_packets(count=32):
    """A tick each millisecond: percentages, rates over several powers of ten, and small counts."""
    rng, builder = random.Random(1), _builder()
    kinds = [("%", lambda: {"double_value": rng.uniform(0, 100)}),
             ("B/s", lambda: {"int_value": int(rng.lognormvariate(21, 1.5))}),
             ("Pixel/s", lambda: {"double_value": rng.lognormvariate(18, 1)}),
             ("", lambda: {"int_value": rng.choice([0, rng.randrange(50000)])})]
    counters = [(builder.describe(f"Counter {i}", unit), value)
                for i, (unit, value) in zip(range(count), itertools.cycle(kinds))]
    for _ in range(VARIETY):
        builder.packet(gpu_counter_event={
            "counters": [{"counter_id": id, **value()} for id, value in counters]})
    return _repeat(builder, count, MS)


def frame_packets():
    """A game at 125 frames a second."""
    rng, builder = random.Random(1), _builder()
    builder.process(GAME, "game")
    for _ in range(VARIETY):
        builder.frame(GAME, 0, rng.uniform(2, 4), rng.gauss(6, 0.5), rng.gauss(8, 0.2))
    return _repeat(builder, len(builder.trace.packet) - 2 * VARIETY, 4 * MS)


def system_packets(memory_share=0.03):
    """What Android's tracing writes: each CPU's scheduling in turn, with a few GPU events."""
    rng, builder = random.Random(1), _builder()
    pids = rng.sample(range(300, 32000), 400)
    builder.packet(0, process_tree={"processes": [
        {"pid": pid, "cmdline": [f"com.example.app{pid}"]} for pid in pids]})
    yield builder.bytes()

    def event():
        kind, event = rng.random(), trace_pb2.FtraceEvent(pid=rng.choice(pids))
        if kind < memory_share:
            event.gpu_mem_total.pid = rng.choice([0, *pids[:20]])
            event.gpu_mem_total.size = rng.randrange(1 << 18) << 12
        elif kind < memory_share + 0.01:
            event.gpu_frequency.state = rng.choice([220000, 475000, 719000, 903000])
        else:  # a print event
            return event.SerializeToString() + field(3, field(2, b"B|1234|Choreographer#doFrame"))
        return event.SerializeToString()

    events = itertools.cycle([event() for _ in range(VARIETY)])
    steps = [rng.randrange(1000, 60000) for _ in range(300)]
    tids = b"".join(varint(rng.choice(pids)) for _ in steps)
    later_times = b"".join(map(varint, steps[1:]))
    for start_ns in itertools.count(builder.origin_ns, 100 * MS):
        bundle_starts = range(start_ns, start_ns + 100 * MS, 25 * MS)
        for cpu, first_ns in itertools.product(range(8), bundle_starts):
            times = varint(first_ns) + later_times
            compact = b"".join(field(number, times if number in (1, 7) else tids)
                               for number in (1, 2, 3, 4, 7, 8, 9))
            rest = b"".join(field(2, b"\x08" + varint(first_ns + i * 250000 + cpu) + next(events))
                            for i in range(100))
            yield field(1, field(1, b"\x08" + varint(cpu) + rest + field(4, compact)))


def chunks(packets, size):
    """Whole packets, about `size` bytes in all, in pieces of half a megabyte."""
    while size > 0:
        chunk = bytearray()
        while len(chunk) < min(size, 500000):
            chunk += next(packets)
        size -= len(chunk)
        yield bytes(chunk)


def deflated_packet(content, level=1):
    return field(1, field(50, zlib.compress(content, level)))


def write(path, pieces):
    with open(path, "wb") as file:
        file.writelines(pieces)
    return path
