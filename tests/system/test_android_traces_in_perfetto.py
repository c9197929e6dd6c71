"""Android's frames beside the trace processor's. ANDROID_TRACE may name a trace from a phone."""
import json
import os
import pathlib

import pytest

from support.android_answers import EXAMPLE, EXAMPLE_ANSWERS, of_gputap, of_perfetto
from support.perfetto_ui import perfetto_ui


def answers(trace):
    with perfetto_ui() as ui:
        ui.open(trace)
        assert ui.import_errors() == []
        return of_perfetto(ui)


def test_the_stored_answers_are_the_trace_processors():
    assert answers(EXAMPLE) == json.loads(EXAMPLE_ANSWERS.read_text())


@pytest.mark.skipif("ANDROID_TRACE" not in os.environ, reason="ANDROID_TRACE names no trace")
def test_a_trace_from_a_phone():
    trace = pathlib.Path(os.environ["ANDROID_TRACE"]).resolve()
    ours = of_gputap(trace)
    assert ours["shown"] and ours == answers(trace)
