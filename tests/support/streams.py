"""Streams and render stages, in the form that protos/vocabulary.h gives."""
import collections

from support.frames import DISPATCH, LAYER, PASS, SUBMISSION, VULKAN, frame_record, now_ns
from support.harness import wait_until

Stage = collections.namedtuple(
    "Stage", "time duration name category queue context submission extras")


def streams(trace):
    """The descriptions of a Trace's streams, by the uuids of their tracks."""
    return {p.track_descriptor.uuid: p.track_descriptor.gputap_stream for p in trace.packets
            if p.track_descriptor.HasField("gputap_stream")}


def render_stages(trace):
    """Raises KeyError if an event needs what its sequence has not interned since it was cleared."""
    stages, sequences = [], {}
    for packet in trace.packets:
        if packet.sequence_flags & 1:
            sequences[packet.trusted_packet_sequence_id] = {}, {}
        if not packet.HasField("gpu_render_stage_event"):
            continue
        specs, contexts = sequences[packet.trusted_packet_sequence_id]
        specs.update((spec.iid, spec) for spec in packet.interned_data.gpu_specifications)
        contexts.update((item.iid, item) for item in packet.interned_data.graphics_contexts)
        event = packet.gpu_render_stage_event
        stages.append(Stage(
            packet.timestamp, event.duration if event.HasField("duration") else None,
            specs[event.stage_iid].name, specs[event.stage_iid].category,
            specs[event.hw_queue_iid].name, contexts[event.context].iid, event.submission_id,
            {extra.name: extra.value for extra in event.extra_data}))
    return stages


def write_vulkan_frame(ring, origin=LAYER):
    """A frame of one submission, with the pass Sky and the dispatch Blur. Waits for the drain."""
    begin = now_ns()
    common = {"api": VULKAN, "origin": origin}
    for kind, name, after_ns, gpu_ns in ((PASS, b"Sky", 0, 4000), (DISPATCH, b"Blur", 4000, 1000),
                                         (SUBMISSION, b"", 0, 5000)):
        ring.write(frame_record(begin, gpu_ns=gpu_ns, name=name, kind=kind, submission=1,
                                gpu_begin_ns=begin + after_ns, **common))
    ring.write(frame_record(begin, gpu_ns=5000, **common))
    wait_until(ring.is_drained)
