"""Writes the packets of Android's own data sources, in the order and on the clocks that they have.

Times are in seconds from the start of the trace, as in trace_builder, whose bytes join with these.
"""
import collections
import itertools

from support.big_traces import field, varint

MONOTONIC, MONOTONIC_RAW, BOOTTIME = 3, 5, 6
BEHIND_NS = {BOOTTIME: 0, MONOTONIC: 300 * 10**9, MONOTONIC_RAW: 301 * 10**9}
DEQUEUE, QUEUE, ACQUIRE, LATCH, PRESENT = 1, 2, 4, 5, 8
BUFFERS = 3
STAGES = 10
VSYNC = 1 / 60

GAME, GAME_PID, GAME_UID = "com.example.game", 4100, 10150


def surface_view(package=GAME, number=12):
    return f"SurfaceView[{package}/{package}.Main](BLAST)#{number}"


def window(package=GAME, number=11):
    return f"{package}/{package}.Main#{number}"


def steady(begin, end, fps=60):
    return [begin + i / fps for i in range(round((end - begin) * fps))]


def message(fields):
    """Encodes a dict by field number. A list is a repeated field, and None is left out."""
    def one(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value % 2**64)
        return field(number, value.encode() if isinstance(value, str) else message(value))
    return b"".join(one(number, value) for number, values in fields.items() if values is not None
                    for value in (values if isinstance(values, list) else [values]))


class AndroidTrace:
    def __init__(self, origin_ns=10**12):
        self.origin_ns = origin_ns
        self.packets = []
        self._ids = itertools.count(1)
        clocks = [{1: clock, 2: self.ns(0, clock)} for clock in BEHIND_NS]
        self.packet(None, {6: {1: clocks}})

    def ns(self, seconds, clock=BOOTTIME):
        return self.origin_ns + round(seconds * 1e9) - BEHIND_NS[clock]

    def packet(self, seconds, fields, clock=None, sequence=20):
        timestamp = None if seconds is None else self.ns(seconds, clock or BOOTTIME)
        self.packets.append(field(1, message({8: timestamp, 10: sequence, 58: clock, **fields})))

    def bytes(self):
        return b"".join(self.packets)

    def write(self, path):
        path.write_bytes(self.bytes())
        return path

    def ftrace(self, seconds, number, event):
        self.packet(None, {1: {1: 0, 2: {1: self.ns(seconds), 2: 0, number: event}}})

    def app(self, package=GAME, pid=GAME_PID, uid=GAME_UID, seconds=0):
        """Lists the package, and its process unless `pid` is None."""
        self.packet(None, {47: {1: {1: package, 2: uid}}})
        if pid:
            self.packet(seconds, {2: {1: {1: pid, 2: 1, 3: package}}})

    def buffers(self, layer, times, dropped=(), first_number=1):
        """android.surfaceflinger.frame. `dropped` has the places in `times` that were not shown.

        A fence is written when its buffer is next used, so the last three frames have none.
        """
        pending = collections.defaultdict(list)
        for index, shown in enumerate(times):
            buffer = index % BUFFERS
            events = pending.pop(buffer, []) + [(shown - 0.03, DEQUEUE, index),
                                                (shown - 0.02, QUEUE, index)]
            if index not in dropped:
                events.append((shown - 0.01, LATCH, index))
                pending[buffer] = [(shown - 0.015, ACQUIRE, index), (shown, PRESENT, index)]
            for seconds, kind, frame in events:
                self.packet(seconds, {57: {1: {1: first_number + frame, 2: kind, 3: layer,
                                               5: 100 + buffer}}}, MONOTONIC)

    def timeline(self, layer, pid, shown, took=0.025, jank=1, is_dropped=False, is_buffer=True):
        """One frame of the frame timeline, after the display's frame that took it."""
        token, display_token = next(self._ids), next(self._ids)
        app = {2: token, 3: display_token, 4: pid, 5: f"TX - {layer}"}
        slices = [
            (1, {2: display_token, 3: 500}, shown - 0.01, shown + 0.0002),
            (2, {2: display_token, 3: 500, 4: 1, 7: 1}, shown - 0.0099, shown),
            (3, app, shown - took, shown - took + 0.014),
            (4, {**app, 6: 4 if is_dropped else 1, 9: jank, 11: int(is_buffer)},
             shown - took + 0.0003, shown - 0.012)]
        for kind, fields, begin, end in slices:
            cookie = next(self._ids)
            self.packet(begin, {76: {kind: {1: cookie, **fields}}}, BOOTTIME)
            self.packet(end, {76: {5: {1: cookie}}}, BOOTTIME)

    def work(self, begin, end, share, uid=GAME_UID, gpu_id=0, late=0.4, is_generic=False):
        """One gpu_work_period, which is reported `late`."""
        values = {"gpu_id": gpu_id, "uid": uid, "start_time_ns": self.ns(begin, MONOTONIC_RAW),
                  "end_time_ns": self.ns(end, MONOTONIC_RAW),
                  "total_active_duration_ns": round((end - begin) * share * 1e9)}
        if is_generic:
            fields = [{1: name, 5: value} for name, value in values.items()]
            self.ftrace(end + late, 327, {1: "gpu_work_period", 2: fields})
        else:
            self.ftrace(end + late, 488, dict(enumerate(values.values(), 1)))

    def describe_stages(self, names, pid, is_old=False):
        """A driver's stages, with ids from 1, and the context 7. The old form counts from 0."""
        context = {1: 7, 2: pid}
        if is_old:
            stages = [{1: name} for name in ["unused", *names]]
            self.packet(0, {53: {7: {1: context, 2: {1: "Queue"}, 3: stages}}}, sequence=30)
        else:
            specs = [{1: iid, 2: name} for iid, name in [*enumerate(names, 1), (99, "Queue")]]
            self.packet(0, {13: 1, 12: {23: {**context, 3: 2}, 24: specs}}, sequence=30)

    def stage(self, seconds, stage_id, ms, is_old=False):
        ids = {3: 0, 4: stage_id} if is_old else {13: 99, 14: stage_id}
        self.packet(seconds, {53: {1: next(self._ids), 2: round(ms * 1e6), 5: 7, **ids,
                                   6: {1: "width", 2: "1920"}}}, sequence=30)

    def gpu_clock(self, seconds, mhz):
        self.ftrace(seconds, 332, {1: 0, 2: mhz * 1000})

    def cpu_clock(self, seconds, cpus, mhz):
        for cpu in cpus:
            self.ftrace(seconds, 11, {1: mhz * 1000, 2: cpu})

    def cpu_limit(self, seconds, cpu, mhz):
        self.ftrace(seconds, 12, {1: 300000, 2: mhz * 1000, 3: cpu})

    def cpu_info(self, tops_mhz):
        self.packet(0, {67: {1: [{1: "AArch64", 2: [300000, mhz * 1000]} for mhz in tops_mhz]}})

    def zone(self, seconds, name, celsius):
        self.ftrace(seconds, 341, {1: 0, 2: round(celsius * 1000), 4: name})

    def cooling(self, seconds, name, state):
        self.ftrace(seconds, 342, {1: state, 2: name})

    def battery(self, seconds, current_ua, charge_uah=None, voltage_uv=None):
        self.packet(seconds, {38: {1: charge_uah, 3: current_ua, 7: voltage_uv}})

    def rails(self, times, watts):
        """`watts` has the steady power of each rail, by its subsystem."""
        self.packet(times[0], {40: {1: [{1: i, 2: f"VDD_{i}", 3: name}
                                        for i, name in enumerate(watts)]}})
        for seconds in times:
            self.packet(seconds, {40: {2: [
                {1: i, 2: self.ns(seconds) // 10**6, 3: round((50 + seconds) * power * 1e6)}
                for i, power in enumerate(watts.values())]}})


def example():
    """A little of every source. tests/android has it, with the trace processor's answers."""
    trace = AndroidTrace()
    trace.app()
    trace.app("com.example.chat", 900, 10090)
    trace.ftrace(0, 3, {2: "C|4100|started|1"})
    trace.buffers(surface_view(), steady(0.1, 0.4), dropped={7})
    trace.buffers(surface_view(number=15), steady(0.6, 1, fps=30))
    for index, shown in enumerate(steady(0.2, 0.35)):
        trace.timeline(window("com.example.chat"), 900, shown, jank=64 if index == 5 else 1,
                       is_dropped=index == 4)
    trace.describe_stages(["Binning", "Render"], GAME_PID)
    for shown in steady(0.1, 0.2):
        trace.stage(shown, 1, 1 + shown)
        trace.stage(shown + 0.002, 2, 40 * shown)
    trace.work(0, 0.4, 0.7, late=0.01)
    trace.work(0.5, 0.9, 0.4, late=0.01)
    trace.work(0, 0.9, 0.05, uid=1000, late=0.01, is_generic=True)
    trace.cpu_info([1800, 3000])
    trace.cpu_limit(0.1, 1, 2000)
    trace.cooling(0.1, "thermal-gpufreq-0", 1)
    for seconds in 0.1, 0.5, 0.9:
        trace.cpu_clock(seconds, [0, 1], round(2000 * seconds))
        trace.gpu_clock(seconds, round(500 * (seconds - 0.1)))
        trace.zone(seconds, "gpuss-0", 60 + seconds)
        trace.battery(seconds, -1500000, 4000000, 3900000)
    trace.rails([0.1, 0.5, 0.9], {"GPU": 2, "CPU(BIG)": 1})
    return trace


def _for_ever(add_second):
    """Yields the packets of a game at 125 frames a second, for big_traces.chunks."""
    trace = AndroidTrace()
    trace.app()
    trace.describe_stages([f"Stage {i}" for i in range(STAGES)], GAME_PID)
    for second in itertools.count(1):
        add_second(trace, second, steady(second, second + 1, fps=125))
        yield from trace.packets
        trace.packets.clear()


def frame_packets():
    def add_second(trace, second, times):
        trace.buffers(surface_view(), times, first_number=125 * second)
        trace.work(second, second + 1, 0.8)
    return _for_ever(add_second)


def stage_packets():
    def add_second(trace, second, times):
        for shown, stage in itertools.product(times, range(STAGES)):
            trace.stage(shown + stage * 0.0007, 1 + stage, 0.4 + shown * 37 % 0.2)
    return _for_ever(add_second)
