"""The frames and render stages of an Android trace, from gputap and from the trace processor.

Each gives `shown`, the times at which frames reached the display, on the boot clock.
"""
import csv

from support.harness import REPO, gputap, summary

EXAMPLE = REPO / "tests/android/example.pftrace"
EXAMPLE_ANSWERS = EXAMPLE.with_suffix(".json")

SHOWN = """
    select ts from (
        select ts from frame_slice where name = 'PresentFenceSignaled'
        union all
        select display.ts + display.dur
        from actual_frame_timeline_slice app join actual_frame_timeline_slice display
            on display.display_frame_token = app.display_frame_token and display.layer_name is null
        where app.layer_name is not null and app.present_type != 'Dropped Frame')
    order by 1"""
MISSED = """
    select count(*) from actual_frame_timeline_slice
    where layer_name is not null and jank_type like '%App Deadline Missed%'"""
STAGES = "select name, count(*), sum(dur) from gpu_slice group by name order by name"


def of_perfetto(ui):
    return {"shown": [time_ns for time_ns, in ui.query(SHOWN)],
            "app_deadline_missed": ui.query(MISSED)[0][0], "stages": ui.query(STAGES)}


def of_gputap(trace):
    report = summary(trace)
    rows = csv.DictReader(gputap("summary", "--frames", trace).stdout.splitlines())
    origin_ns = report["recording"]["origin_ns"]
    return {"shown": sorted(origin_ns + int(row["time_ns"]) for row in rows),
            "app_deadline_missed": sum(stream.get("jank_types", {}).get("app_deadline_missed", 0)
                                       for stream in report["frames"]),
            "stages": sorted([p["name"], p["count"], round(p["count"] * p["gpu_ms"]["avg"] * 1e6)]
                             for p in report["passes"])}
