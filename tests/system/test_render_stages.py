"""Work on Vulkan's queues, through traced and in the real Perfetto UI."""
from support.board import Board
from support.frames import Ring
from support.streams import render_stages, write_vulkan_frame
from support.trace import Trace
from support.traced import config, serving, wait_for_recordings
from system import test_perfetto_ui

ui = test_perfetto_ui.ui


def test_every_stage_is_on_its_queue_across_several_writes(ui, tmp_path):
    with serving(tmp_path, Board(tmp_path)) as (traced, daemon), \
            traced.recording(config()) as through_traced:
        wait_for_recordings(daemon)
        [own] = daemon.query("start")
        with Ring(daemon.socket + "-frames") as ring:
            for _ in range(8):
                write_vulkan_frame(ring)
        daemon.run("stop", own["id"])

    for path in daemon.traces / own["path"], through_traced:
        [queue] = {stage.queue for stage in render_stages(Trace(path))}
        ui.open(path)
        assert ui.import_errors() == []
        assert ui.query("""
            select t.name, s.name, count(*), max(dur) from gpu_slice s
            join track t on track_id = t.id group by 1, 2 order by 2""") == [
            [queue, "Blur", 8, 1000], [queue, "Sky", 8, 4000], [queue, "Submission", 8, 5000]]
        assert queue in ui.track_names()
