"""The page of gputap report, used in Chromium."""
import itertools
import math

import pytest

from support import big_traces
from support.browser import chromium
from support.harness import REPO, gputap, wait_until
from support.trace_builder import GAME, Phase, TraceBuilder, game_run

pytest.importorskip("selenium")
from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin  # noqa: E402


class Page:
    """A place on a track is given as a share of its width."""

    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def open(self, trace, *arguments, view=""):
        if isinstance(trace, TraceBuilder):
            trace = trace.write(self.folder / "run.pftrace")
        path = self.folder / "run.html"
        gputap("report", trace, "-o", path, "--force", *arguments)
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + view)
        self.settle()

    def settle(self):
        self.browser.execute_async_script(
            "const frame = requestAnimationFrame; frame(() => frame(() => frame(arguments[0])))")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def lane(self, name):
        [lane] = [track.find_element("css selector", ".lane")
                  for track in self.browser.find_elements("css selector", ".track")
                  if track.find_element("css selector", "b").text == name]
        return lane

    def point(self, name, share, actions=None):
        lane = self.lane(name)
        return (actions or ActionChains(self.browser, 0)).move_to_element_with_offset(
            lane, round((share - 0.5) * lane.size["width"]), 0)

    def hover(self, name, share):
        self.point(name, share).perform()
        return self.text("#tooltip").splitlines()[1:]

    def highlighted(self, name):
        lane = self.lane(name)
        outer, inner = lane.rect, lane.find_element("css selector", ".highlight").rect
        left = (inner["x"] - outer["x"]) / outer["width"]
        return pytest.approx((left, left + inner["width"] / outer["width"]), abs=0.003)

    def view(self):
        """In seconds."""
        moments = (moment.split(":") for moment in self.text("#view").split(" – "))
        return pytest.approx(tuple(60 * int(m) + float(s) for m, s in moments), abs=0.3)

    def ink(self, name):
        """For each pixel column, how far up the track's own colour reaches, from 0 to 1."""
        return self.browser.execute_script("""
            const canvas = arguments[0].querySelector('canvas'), {width, height} = canvas;
            const {data} = canvas.getContext('2d').getImageData(0, 0, width, height);
            const isColoured = at => data[at + 3] > 20 && Math.abs(data[at] - data[at + 2]) > 45;
            return Array.from({length: width}, (_, x) => {
              let y = 0;
              while (y < height && !isColoured(4 * (y * width + x))) y++;
              return (height - y) / (height - TOP_MARGIN);
            });""", self.lane(name))


@pytest.fixture(scope="module")
def browser():
    with chromium(1280, 1400) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def clock_steps():
    """100 s. The clock is 719 MHz, with a burst of changes at 60 s, and unknown in 80 to 90 s."""
    builder = TraceBuilder()
    builder.start_recording()
    builder.frequency(10, 719)
    builder.frequency(40, 300)
    for i in range(200):
        builder.frequency(59.5 + i // 2 * 0.01 + i % 2 * 0.0075, 600 if i % 2 else 200)
    builder.frequency(60.5, 300)
    builder.gap(80, 90, "the driver did not answer", frequency=1)
    builder.frequency(90, 300)
    builder.finish_recording(100)
    return builder


def test_hovering_highlights_a_span_and_gives_its_value(page):
    page.open(clock_steps())
    assert page.lane("GPU frequency").text == "750 MHz"
    assert page.hover("GPU frequency", 0.2) == ["719 MHz", "0:10.0, for 30 s"]
    assert (0.1, 0.4) == page.highlighted("GPU frequency")


def test_a_pixel_of_several_samples_is_their_weighted_average_until_zoomed(page):
    page.open(clock_steps())
    value, extremes, _ = page.hover("GPU frequency", 0.6)
    assert value.endswith(" MHz weighted average") and extremes == "from 200 to 600 MHz"
    assert float(value.split()[0]) == pytest.approx(300, abs=10)

    page.open(clock_steps(), view="#60,60.01")
    assert page.hover("GPU frequency", 0.9)[0] == "600 MHz"
    assert (0.75, 1) == page.highlighted("GPU frequency")


def test_the_line_drops_where_data_ends_and_a_gap_says_why(page):
    page.open(clock_steps())
    ink = page.ink("GPU frequency")
    heights = [ink[int(share * len(ink))] for share in (0.05, 0.2, 0.5, 0.85, 0.95)]
    assert heights == pytest.approx([0, 719 / 750, 0.4, 0, 0.4], abs=0.04)
    value, _, reason = page.hover("GPU frequency", 0.85)
    assert (value, reason) == ("No data", "devfreq: the driver did not answer")


def test_zooming_and_panning(page):
    page.open(clock_steps())
    name = "GPU frequency"
    page.point(name, 0.4, page.point(name, 0.2).click_and_hold()).release().perform()
    assert (20, 40) == page.view()
    held = page.point(name, 0.75).key_down(Keys.SHIFT).click_and_hold()
    page.point(name, 0.25, held).release().key_up(Keys.SHIFT).perform()
    assert (30, 50) == page.view()
    assert [page.hover(name, share)[0] for share in (0.4, 0.6)] == ["719 MHz", "300 MHz"]

    wait_until(lambda: "#" in page.browser.current_url)
    page.browser.refresh()
    assert (30, 50) == page.view()

    page.find("#zoom-out").click()
    assert (20, 60) == page.view()
    ActionChains(page.browser).send_keys("d").perform()
    assert (24, 64) == page.view()
    page.point(name, 0.5).double_click().perform()
    assert (0, 100) == page.view()

    ActionChains(page.browser).key_down(Keys.CONTROL).scroll_from_origin(
        ScrollOrigin.from_element(page.lane(name)), 0, -100).key_up(Keys.CONTROL).perform()
    wait_until(lambda: (0, 100) != page.view())
    assert (16.4, 83.6) == page.view()
    ActionChains(page.browser).click_and_hold(page.find("#thumb")).move_by_offset(
        300, 0).release().perform()
    assert (33, 100) == page.view()


def test_one_sample_in_many_thousands_stays_visible(page):
    builder = TraceBuilder()
    values = {30000: 100, 70000: math.nan}
    builder.counter("GPU busy", [(i / 1000, values.get(i, 10 + i % 2)) for i in range(100001)], "%")
    page.open(builder)
    ink = page.ink("GPU busy")
    tall = [x / len(ink) for x, height in enumerate(ink) if height > 0.9]
    assert tall and tall == pytest.approx([0.3] * len(tall), abs=0.002)
    page.open(builder, view="#69.5,70.5")
    assert "Part of this time has no data" in page.hover("GPU busy", 0.499)


def test_a_single_slow_frame_can_be_found(page):
    builder = TraceBuilder()
    builder.start_recording()
    builder.process(GAME, "/opt/studio/game")
    end = 0
    for interval in [20] * 1000 + [400] + [20] * 980:
        builder.frame(GAME, (end := end + interval / 1e3) - 0.005, 5, 8, interval)
    page.open(builder)
    assert (page.text("h1"), page.text("#groups summary")) == ("game", "Frames of game (100)")
    assert page.lane("Frame interval").text == "80 ms"
    assert page.hover("Frame interval", 0.505) == ["400 ms", "0:20.00, for 400 ms"]

    last_bar = page.find(".histogram .bars > :last-child")
    ActionChains(page.browser, 0).move_to_element(last_bar).perform()
    assert page.text("#tooltip").splitlines()[1].startswith("1 frame ")


def test_a_finding_leads_to_its_time(page):
    page.open(game_run(Phase(seconds=30), Phase(seconds=20, mhz=400, limit_mhz=400, celsius=80)))
    assert "Throttling. At 0:30.0 the frequency limit fell" in page.text("#findings")
    assert page.text(".verdict").endswith("with a throttled GPU.")
    assert page.text(".residency table") == "850 MHz 60.0 % 30 s\n400 MHz 40.0 % 20 s"
    page.find(".finding button").click()
    assert (25, 35) == page.view()

    page.find("#filter").send_keys("THERMAL")
    shown = [name.text for name in page.browser.find_elements("css selector", ".track b")]
    assert list(filter(None, shown)) == ["Thermal throttling"]


@pytest.mark.parametrize("name", ["<script>", "=1+1", "</script><img src=x onerror=alert(1)>",
                                  "__proto__"])
def test_names_stay_text(page, name):
    builder = game_run(Phase(seconds=2), name=name)
    builder.counter(name, [(0, 1), (1, 2), (1.5, math.nan), (2, 3)], description=name)
    builder.mark(1, name)
    builder.gap(1, 1.5, name, source=name)
    page.open(builder)
    assert f"Frames of {name} (100)" in page.text("#groups")
    assert page.text(".mark") == name
    assert page.hover(name, 0.6)[-1] == f"{name}: {name}"
    assert len(page.browser.find_elements("css selector", "script, img")) == 3


def test_an_hour_of_32_counters_at_a_kilohertz_is_under_five_megabytes(page, tmp_path):
    packets = itertools.islice(big_traces.counter_packets(32), 1 + 3600001)
    trace = big_traces.write(tmp_path / "hour.pftrace", packets)
    try:
        page.open(trace)
    finally:
        trace.unlink()
    size = (tmp_path / "run.html").stat().st_size
    print(size, "bytes")
    assert size < 5 * 10**6
    assert page.text("#view") == "0:00 – 1:00:00"
    value = page.hover("Counter 0", 0.5)[0]
    assert value.endswith("% weighted average") and 48 < float(value.split()[0]) < 52


def test_a_sleep_others_frames_and_threads_are_shown_for_what_they_are(page):
    builder = TraceBuilder()
    builder.start_recording()
    builder.event(0, "command", "game", pid=GAME)
    for pid, name, count in ((GAME, "game", 2), (7, "other", 3)):
        builder.process(pid, name)
        for i in range(count):
            builder.frame(pid, i, 1)
    builder.frequency(0, 800)
    builder.frequency(1, 0)
    builder.gap(1, 4, "the GPU is asleep")
    builder.counter("GPU % Utilization", [(0, 0), (4, 25)], "%")
    builder.system_counter("Running", [(0, 50)], pid=GAME, tid=101)
    page.open(builder)
    assert page.text("h1") == "game" and "GPU busy\n25" in page.text("#tiles")
    tables = page.text("#tables")
    for words in ("slept for 3 s, 75 % of the time", "mean clock was 800 MHz",
                  "other (7), not started by the command", "Running: worker 101 (101)"):
        assert words in tables
    assert "left out of the figures" not in tables


def test_every_sample_trace_makes_a_page(page):
    for trace in sorted((REPO / "tests/traces").glob("*.pftrace")):
        page.open(trace)
        text = page.text("body")
        assert "gputap" in page.text("footer"), trace.name
        assert not any(word in text for word in ("NaN", "undefined", "null")), trace.name
