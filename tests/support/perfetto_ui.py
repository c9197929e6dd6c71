"""The real Perfetto UI and its trace processor. SCREENSHOTS names a folder to keep pictures in."""
import contextlib
import functools
import http.server
import json
import os
import threading
import time

from support.browser import chromium
from support.harness import wait_until
from support.system import need_tool


class PerfettoUi:
    def __init__(self, browser, url):
        self.browser, self.url = browser, url

    def open(self, trace):
        self.browser.get(self.url)
        inputs = wait_until(lambda: self.browser.find_elements("css selector", "input.trace_file"))
        inputs[0].send_keys(str(trace))
        wait_until(lambda: self.run("return globals.state.engine?.ready"), 120)

    def run(self, body, *arguments):
        """Runs the body of an asynchronous function, which may use `engine`."""
        return self.browser.execute_script(
            f"const [engine] = globals.engines.values(); return (async () => {{{body}}})()",
            *arguments)

    def query(self, sql):
        return self.run("""
            const result = await engine.query(arguments[0]), rows = [];
            for (const row = result.iter({}); row.valid(); row.next())
                rows.push(result.columns().map(name => row.get(name))
                    .map(value => typeof value == 'bigint' ? Number(value) : value));
            return rows""", sql)

    def import_errors(self):
        return self.query("select name, value from stats where severity != 'info' and value > 0")

    def track_names(self):
        return set(self.run("return Object.values(globals.state.tracks).map(t => t.name)"))

    def android_gpu(self):
        text = self.run("return engine.computeMetric(['android_gpu'], 'json')")
        return json.loads(text)["android_gpu"]

    def save_screenshot(self, name):
        if "SCREENSHOTS" not in os.environ:
            return
        self.run("for (const [groupKey, group] of Object.entries(globals.state.trackGroups))"
                 "  if (group.collapsed)"
                 "    globals.dispatch({type: 'toggleTrackGroupCollapsed', args: {groupKey}})")
        time.sleep(5)  # the UI gives no sign that it has drawn everything
        self.browser.save_screenshot(f"{os.environ['SCREENSHOTS']}/{name}.png")


@contextlib.contextmanager
def perfetto_ui():
    handler = functools.partial(http.server.SimpleHTTPRequestHandler,
                                directory=need_tool("perfetto-ui"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with chromium(1500, 1500) as browser:
            yield PerfettoUi(browser, f"http://localhost:{server.server_port}/")
        server.shutdown()
