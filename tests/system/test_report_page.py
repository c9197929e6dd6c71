"""The page of gputap report, used in Chromium."""
import base64
import itertools
import math
import re
import subprocess

import pytest

from support import big_traces
from support.browser import chromium
from support.harness import REPO, gputap, wait_until
from support.system import need_programs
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

    # The address follows the view after a moment, so it may still hold the one before.
    wait_until(lambda: re.search(r"#(29|30)\b", page.browser.current_url))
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


def throttled_run():
    builder = game_run(Phase(seconds=30, limit_mhz=1100),
                       Phase(seconds=20, mhz=400, limit_mhz=400, celsius=80))
    builder.mark(40, "boss")
    return builder


@pytest.fixture
def phone(page):
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": True})
    page.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    yield page
    page.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_on_paper_an_event_lies_under_its_time_and_tables_are_whole(page, tmp_path):
    need_programs("pdftotext", "pdftoppm")
    builder = throttled_run()
    for i in range(20):
        builder.mark(1 + i / 10, f"lap{i}")
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": "dark"}]})
    try:
        page.open(builder)
        printed = page.browser.execute_cdp_cmd("Page.printToPDF", {})
    finally:
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    pdf = tmp_path / "run.pdf"
    pdf.write_bytes(base64.b64decode(printed["data"]))

    boxes = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True)
    words = re.findall(r'<word xMin="([\d.]+)"[^>]*>([^<]*)<', boxes)
    first_x = {word: float(x) for x, word in reversed(words)}
    assert first_x["boss"] == pytest.approx(first_x["0:40"], abs=2)
    assert "lap19" in first_x and "Show" not in first_x

    grey = subprocess.check_output(["pdftoppm", "-gray", "-r", "20", "-l", "1", pdf])
    assert sum(grey) / len(grey) > 200


def test_on_a_phone_no_figure_is_cut_or_overprinted(phone):
    phone.open(throttled_run())
    assert phone.browser.execute_script("""
        const all = selector => [...document.querySelectorAll(selector)].filter(n => n.offsetWidth);
        const box = node => node.getBoundingClientRect();
        const cut = all('body, section, .tile, .reading, .statistics td')
          .filter(node => node.scrollWidth > node.clientWidth || box(node).right > 390);
        const overprinted = all('.ticks > *, #axis > *').filter((node, i, list) =>
          list[i + 1]?.parentNode == node.parentNode && box(node).right > box(list[i + 1]).left);
        return [...cut, ...overprinted].map(node => node.textContent.slice(0, 40));""") == []
    assert phone.lane("GPU frequency").size["width"] > 340


def test_a_tap_reads_a_value_a_pinch_zooms_and_a_finger_pans(phone):
    phone.open(clock_steps())
    box = phone.lane("GPU frequency").rect

    def touch(*steps):
        for i, shares in enumerate([*steps, ()]):
            phone.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {
                "type": "touchMove" if i and shares else "touchStart" if shares else "touchEnd",
                "touchPoints": [{"id": finger, "x": box["x"] + share * box["width"],
                                 "y": box["y"] + 20} for finger, share in enumerate(shares)]})
            phone.settle()

    touch([0.2])
    assert "719 MHz" in phone.text("#tooltip")
    touch([0.4, 0.6], [0.3, 0.7], [0.1, 0.9])
    assert (37.5, 62.5) == phone.view()
    touch([0.8], [0.6], [0.4])
    assert (47.5, 72.5) == phone.view()


def test_the_keyboard_reads_values(page):
    page.open(clock_steps())

    def press(*keys):
        ActionChains(page.browser, 0).send_keys(*keys).perform()
        return page.text("#tooltip").splitlines()

    page.find("#zoom-all").click()
    assert press(Keys.TAB, Keys.TAB, Keys.RIGHT)[:2] == ["GPU frequency", "300 MHz"]
    assert press(Keys.LEFT)[1] == "719 MHz"
    assert press(Keys.RIGHT, "w")[1] == "300 MHz"
    assert (8, 88) == page.view()
    assert press(Keys.ESCAPE) == []


def test_slow_frames_stay_exact_where_the_rest_are_averaged(page):
    builder = TraceBuilder()
    builder.start_recording()
    builder.process(GAME, "game")
    builder.frames([16, 17] * 17000 + [31] + [16, 17] * 17000 + [90] + [16] * 20)
    page.open(builder)
    for row, value in (2, "31 ms"), (1, "90 ms"):
        page.find(f"#tables tbody tr:nth-child({row}) button").click()
        assert page.text("#tooltip").splitlines()[1] == value
        assert page.text("#tooltip").endswith(f"for {value}")
        assert page.text(".remark").startswith("averaged over ")
    assert "90 ms hitch" in page.text("#tables") and "Hitches: 1 " in page.text("#tables")


def test_links_back_and_search(page):
    page.open(throttled_run(), view="#0:10,0:22.5")
    assert (10, 22.5) == page.view()
    assert page.browser.execute_script("return scrollY") > 0
    tops = [page.lane(name).text for name in ("GPU frequency", "GPU frequency limit")]
    assert tops[0] == tops[1]

    page.find("#filter").send_keys("nothing")
    assert page.text("#no-match") == "No track matches “nothing”."
    page.find(".finding button").click()
    assert page.lane("GPU frequency").is_displayed() and (10, 22.5) != page.view()
    page.browser.back()
    wait_until(lambda: (10, 22.5) == page.view())


def test_a_search_finds_a_row_far_down_a_table(page):
    builder = TraceBuilder()
    for i in range(20):
        builder.counter(f"Unit {i}", [(0, 1), (1, 2)], "%")
    page.open(builder)
    page.find("#filter").send_keys("unit 19")
    assert page.text(".statistics tbody").startswith("Unit 19 2 ")
    page.settle()
    assert page.lane("Unit 19").text == "100 %"


def test_what_is_missing_does_not_look_complete(page):
    builder = TraceBuilder()
    builder.start_recording()
    builder.system_counter("Late", [(5, 1), (10, 1)])
    page.open(builder)
    assert "before the recording ended" in page.text("header")
    assert "of any GPU" in page.text("header") and "0 ticks" not in page.text("footer")
    assert page.browser.execute_script("""
        const canvas = arguments[0].querySelector('canvas');
        const {data} = canvas.getContext('2d').getImageData(20, 20, 30, 1);
        return data.filter((alpha, i) => i % 4 == 3 && alpha).length;""", page.lane("Late")) > 4

    builder.counter("Broken", [(0, math.nan), (10, math.nan)])
    page.open(builder)
    page.find("#filter").send_keys("broken")
    wait_until(lambda: page.lane("Broken").text == "never had a value")


def test_streams_passes_work_and_submissions(page):
    builder = TraceBuilder()
    builder.process(GAME, "game")
    stream = builder.stream(GAME, 1, "vulkan")
    builder.frames([20] * 10, stream)
    builder.frames([40] * 5, builder.stream(GAME, 2, "gl"))
    for i in range(10):
        builder.stage(stream, i / 50, 1, "Sky", "pass", fragments=1000000)
        builder.stage(stream, i / 50 + 0.002, 3, "Shadows", "pass", fragments=500000)
    builder.process(7, "trainer")
    job = builder.stream(7, 1, "vulkan")
    for seconds in 0, 0.9:
        builder.stage(job, seconds, 100)
    page.open(builder)
    tables = page.text("#tables")
    assert re.search(r"Passes by GPU time.*\n.*\nShadows pass 3 ms .*\nSky pass 1 ms ", tables)
    for words in "game (100), stream 1 (OpenGL)", "Fragments 1.5 M", "trainer (7) 2 200 ms":
        assert words in tables


def test_a_bottleneck_is_titled_by_its_limit_and_cycles_a_frame_are_listed(page):
    builder = game_run(Phase(seconds=10, megacycles=21.25), noise=0)
    for name, value in ("Tensor activity", 5), ("DRAM activity", 85):
        builder.counter(name, [(i / 10, value) for i in range(101)], "%")
    page.open(builder)
    assert "Bottleneck: bandwidth. " in page.text("#findings")
    assert re.search(r"GPU cycles 21\.\d M", page.text("#tables"))
