"""Writes traces in the recorder's form, for the offline step to read.

Times are in seconds from the start of the trace, and frame times in milliseconds.
"""
import dataclasses
import math
import random

from support.trace import trace_pb2

UNITS = {"": ([], []), "%": ([37], []), "C": ([34], []), "W": ([29], []), "Hz": ([13], []),
         "B": ([7], []), "B/s": ([7], [22]), "/s": ([], [22]), "Pixel/s": ([26], [22])}
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
MIB = 1 << 20
GAME, OTHER = 100, 200


class TraceBuilder:
    def __init__(self, origin_ns=10**12):
        self.origin_ns = origin_ns
        self.trace = trace_pb2.Trace()
        self._counter_ids = {}
        self._stage_ids = {}
        self._tracks = {}

    def ns(self, seconds):
        return self.origin_ns + round(seconds * 1e9)

    def packet(self, seconds=None, **fields):
        packet = self.trace.packet.add(**{"trusted_packet_sequence_id": 1, **fields})
        if seconds is not None:
            packet.timestamp = self.ns(seconds)
        return packet

    def bytes(self):
        return self.trace.SerializeToString()

    def write(self, path):
        path.write_bytes(self.bytes())
        return path

    def describe(self, name, unit="", gpu_id=0, **spec):
        """Returns the counter's id."""
        if (gpu_id, name) not in self._counter_ids:
            counter_id = self._counter_ids[gpu_id, name] = len(self._counter_ids) + 1
            event = self.packet().gpu_counter_event
            event.gpu_id = gpu_id
            event.counter_descriptor.specs.add(
                counter_id=counter_id, name=name, numerator_units=UNITS[unit][0],
                denominator_units=UNITS[unit][1], **spec)
        return self._counter_ids[gpu_id, name]

    def counter(self, name, samples, unit="", gpu_id=0, **spec):
        """Each (time, value) covers the time before it, so the first is a baseline."""
        counter_id = self.describe(name, unit, gpu_id, **spec)
        for seconds, value in samples:
            self.packet(seconds).gpu_counter_event.counters.add(counter_id=counter_id,
                                                                double_value=value)

    def ftrace(self, seconds, cpu=0, pid=0, **event):
        bundle = self.packet().ftrace_events
        bundle.cpu = cpu
        bundle.event.add(timestamp=self.ns(seconds), pid=pid, **event)
        return bundle

    def frequency(self, seconds, mhz, gpu_id=0, cpu=0):
        state = {"gpu_id": gpu_id, "state": round(mhz * 1000)}
        return self.ftrace(seconds, cpu, gpu_frequency=state)

    def memory(self, seconds, size, pid=0, gpu_id=0):
        self.packet(seconds, gpu_mem_total_event={"gpu_id": gpu_id, "pid": pid, "size": int(size)})

    def process(self, pid, name, seconds=0):
        self.packet(seconds).process_tree.processes.add(pid=pid, cmdline=[name, ""])
        self._tracks.pop(pid, None)
        self._track(pid, process={"pid": pid, "process_name": name})

    def rename(self, seconds, pid, name):
        self.packet(seconds).process_tree.processes.add(pid=pid, cmdline=[name, ""])
        self.packet(track_descriptor={"uuid": self._tracks[pid],
                                      "process": {"pid": pid, "process_name": name}})

    def exit(self, seconds, pid):
        self.ftrace(seconds, sched_process_free={"pid": pid})

    def _track(self, key, **descriptor):
        if key not in self._tracks:
            self._tracks[key] = uuid = self.origin_ns + len(self.trace.packet) + 1
            self.packet(track_descriptor={"uuid": uuid, **descriptor})
        return self._tracks[key]

    def _child_track(self, pid, name, **descriptor):
        parent = self._track(pid, process={"pid": pid})
        return self._track((parent, name), name=name, parent_uuid=parent, **descriptor)

    def event(self, seconds, category, name, track=None, type=INSTANT, **annotations):
        """An event of protos/vocabulary.h. Annotations that are None are left out."""
        track = track or self._track("events", name="gputap events")
        event = self.packet(seconds, track_event={
            "type": type, "track_uuid": track, "categories": [f"gputap.{category}"],
            "name": name}).track_event
        for key, value in annotations.items():
            if value is not None:
                kind = "string_value" if isinstance(value, str) else "int_value"
                event.debug_annotations.add(name=key, **{kind: value})

    def _slice(self, begin, end, category, name, track, **annotations):
        self.event(begin, category, name, track, BEGIN, **annotations)
        if end is not None:
            self.packet(end, track_event={"type": END, "track_uuid": track})

    def process_counter(self, pid, name, samples, unit="%", gpu_id=0):
        """Each (time, value) covers the time after it."""
        track = self._child_track(pid, f"{name} (GPU {gpu_id})", counter={"unit_name": unit})
        self._values(track, samples)

    def _values(self, track, samples):
        for seconds, value in samples:
            self.packet(seconds, track_event={"type": COUNTER, "track_uuid": track,
                                              "double_counter_value": value})

    def system_counter(self, name, samples, unit="%", pid=None, tid=None):
        """One that is no GPU's. Each (time, value) covers the time after it."""
        parent = pid and self._track(pid, process={"pid": pid})
        if tid:
            parent = self._track((pid, tid), thread={"pid": pid, "tid": tid,
                                                     "thread_name": f"worker {tid}"})
        track = self._track((parent, name), name=name, parent_uuid=parent, counter={
            "unit_name": unit, "gputap_key": name.lower().replace(" ", "_")})
        self._values(track, samples)

    def stream(self, pid, id, api="gl", **texts):
        """Returns the track of a stream. `texts` are its renderer and driver."""
        parent = self._track(pid, process={"pid": pid})
        return self._track((parent, "stream", id), name="Frames", parent_uuid=parent,
                           gputap_stream={"id": id, "api": api, **texts})

    def frame(self, pid, seconds, cpu_ms, gpu_ms=None, interval_ms=None, pass_name=None,
              track=None, **notes):
        """A frame whose CPU side begins at `seconds`."""
        times = {"cpu_ns": cpu_ms, "gpu_ns": gpu_ms, "interval_ns": interval_ms}
        self._slice(seconds, seconds + (cpu_ms or 0) / 1e3, "pass" if pass_name else "frame",
                    pass_name or "Frame", track or self._child_track(pid, pass_name or "Frames"),
                    **notes,
                    **{key: round(ms * 1e6) for key, ms in times.items() if ms is not None})

    def frames(self, intervals_ms, track=None, seconds=0, pid=GAME):
        """Frames with only their intervals, as a display gives. Returns when the last ends."""
        for interval_ms in intervals_ms:
            seconds += interval_ms / 1e3
            self.frame(pid, seconds, None, None, interval_ms, track=track)
        return seconds

    def stage(self, stream, seconds, gpu_ms, name="Submission", kind="submission", queue=1,
              **extras):
        """Work on a queue of a Vulkan stream."""
        is_new = (name, kind) not in self._stage_ids
        iid = self._stage_ids.setdefault((name, kind), 2 * len(self._stage_ids) + 2)
        packet = self.packet(seconds, gpu_render_stage_event={
            "event_id": len(self.trace.packet), "context": stream, "hw_queue_iid": queue,
            "stage_iid": iid, "duration": None if gpu_ms is None else round(gpu_ms * 1e6),
            "extra_data": [{"name": key, "value": str(value)} for key, value in extras.items()]})
        if is_new:
            packet.interned_data.gpu_specifications.add(
                iid=iid, name=name, category=("submission", "pass", "dispatch").index(kind))

    def mark(self, seconds, name):
        self.event(seconds, "mark", name)

    def gap(self, begin, end, reason, source="devfreq", gpu_id=0, **lacking):
        """`lacking` is frequency=1 or memory=1. An `end` of None leaves it open."""
        track = self._track(("gaps", gpu_id, source), name=f"{source} gaps")
        self._slice(begin, end, "gap", reason, track, gpu_id=gpu_id, source=source, **lacking)

    def start_recording(self, seconds=0, period=0.01):
        self.event(seconds, "recording", "Recording", format=1, version="0.1.0", host="bench",
                   kernel="Linux 6.6", period_ns=round(period * 1e9), counters="default")
        self.event(seconds, "gpu", "Example GPU", gpu_id=0, driver="example", bus_id="3d00000.gpu")

    def finish_recording(self, seconds, ticks=0):
        self.event(seconds, "cost", "Cost", ticks=ticks, missed_ticks=0, dropped=0,
                   cpu_ns=ticks * 20000, finished=1)


@dataclasses.dataclass
class Phase:
    """What a game and its GPU do for a while. A pair is a ramp from one value to the other."""
    seconds: float = 30
    megacycles: float = 8      # the GPU's work per frame
    cpu_ms: float = 5
    mhz: float = 850
    limit_mhz: float = 850
    celsius: float = 60
    watts: float = 4
    other_busy: float = 0      # the percentage of the GPU that another process takes
    memory_mib: float = 500
    thermal_bit: float = 0
    power_bit: float = 0
    vsync_ms: float = 1000 / 60

    def at(self, share):
        return Phase(*(value[0] + (value[1] - value[0]) * share if isinstance(value, tuple)
                       else value for value in dataclasses.astuple(self)))


def game_run(*phases, seed=1, noise=0.02, period=0.1, without=(), name="game"):
    """A recording of a game, by a simple model. `without` names counters, or "frames", to omit.

    GPU time is the work over the clock, stretched by the other process's share as a timer query
    would see it. A frame takes the longest of its GPU time, its CPU time and the display's period.
    """
    rng = random.Random(seed)
    builder = TraceBuilder()
    builder.start_recording(period=period)
    builder.process(GAME, name)
    builder.process(OTHER, "encoder")
    series = {}
    start = frame_end = 0
    last_mhz = None
    for phase in phases:
        ticks = round(phase.seconds / period)
        for tick in range(ticks):
            now, state = start + tick * period, phase.at(tick / ticks)
            own_ms = state.megacycles * 1000 / state.mhz
            gpu_ms = own_ms / (1 - state.other_busy / 100)
            own_busy = 100 * own_ms / max(gpu_ms, state.cpu_ms, state.vsync_ms)
            while "frames" not in without and frame_end < now + period:
                gpu, cpu = (ms * rng.gauss(1, noise) for ms in (gpu_ms, state.cpu_ms))
                interval = max(gpu, cpu, state.vsync_ms)
                frame_end += interval / 1e3
                builder.frame(GAME, frame_end - cpu / 1e3, cpu,
                              None if "gpu_ms" in without else gpu, interval)

            if state.mhz != last_mhz and "GPU frequency" not in without:
                builder.frequency(now, last_mhz := state.mhz)
            if "GPU memory" not in without:
                builder.memory(now, state.memory_mib * MIB, GAME)
                builder.memory(now, (state.memory_mib + 100) * MIB)
            if "process busy" not in without:
                for pid, busy in ((GAME, own_busy), (OTHER, state.other_busy)):
                    builder.process_counter(pid, "GPU busy",
                                            [(now, min(100, busy * rng.gauss(1, noise)))])
            busy = min(100, (own_busy + state.other_busy) * rng.gauss(1, noise))
            for key, value in ((("GPU busy", "%"), busy),
                               (("GPU frequency limit", "Hz"), state.limit_mhz * 1e6),
                               (("GPU temperature", "C"), state.celsius),
                               (("GPU power", "W"), state.watts * rng.gauss(1, noise)),
                               (("Thermal throttling", "%"), state.thermal_bit),
                               (("Power throttling", "%"), state.power_bit)):
                series.setdefault(key, [(0, math.nan)]).append((now + period, value))
        start += phase.seconds
    for (counter, unit), samples in series.items():
        if counter not in without:
            builder.counter(counter, samples, unit)
    builder.finish_recording(start, round(start / period))
    return builder
