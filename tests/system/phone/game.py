"""A game on a display of 60 Hz, as a function of time, for the test and the phone's services alike.

Its state is a list of phases in a file. The test adds one whenever something changes, and each
holds from its `since_ns`, on CLOCK_MONOTONIC, until the next one.
"""
import json
import os
import time

PACKAGE, UID = "com.example.store", 10123
REFRESH_NS = 16_666_667
WINDOW = f"{PACKAGE}/{PACKAGE}.Main$it's; `id`"

# A change is announced this long ahead, so that no service has answered from the old phase.
NOTICE_NS = 300_000_000

FIRST = {"vsyncs": 1, "layer_id": 70, "khz": 0, "busy": 80, "status": 0, "celsius": 47.3}


def phases(path="/data/game.json"):
    with open(path) as file:
        return json.load(file)


def change(path, **changes):
    """Returns when the change takes effect.

    `vsyncs` is how many a frame takes, or 0 to draw none. A `layer_id` of 0 is no surface.
    """
    known = phases(path) if os.path.exists(path) else []
    since_ns = time.monotonic_ns() + (NOTICE_NS if known else -5 * 10**9)
    with open(f"{path}.new", "w") as file:
        json.dump([*known, {**(known[-1] if known else FIRST), **changes, "since_ns": since_ns}],
                  file)
    os.replace(f"{path}.new", path)
    return since_ns


def phase_at(known, time_ns):
    return [phase for phase in known if phase["since_ns"] <= time_ns][-1]


def layer_name(layer_id):
    return f"SurfaceView[{WINDOW}](BLAST)#{layer_id}"


def frames(known, until_ns):
    """(layer id, when it reached the screen) for each frame until then."""
    ends = [phase["since_ns"] for phase in known[1:]] + [until_ns]
    for phase, end_ns in zip(known, ends):
        if step_ns := phase["layer_id"] and phase["vsyncs"] * REFRESH_NS:
            first_ns = -(-phase["since_ns"] // step_ns) * step_ns
            for time_ns in range(first_ns, min(end_ns, until_ns), step_ns):
                yield phase["layer_id"], time_ns
