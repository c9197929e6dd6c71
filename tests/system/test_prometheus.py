"""Debian's Prometheus, node_exporter and promtool read the daemon's file."""
import contextlib
import json
import random
import re
import subprocess
import time
import types
import urllib.error
import urllib.parse
import urllib.request

import pytest

import counter_reference
from support import desktop
from support.harness import gputap, wait_until, write_files
from support.nvidia import MIB, Machine, Process
from support.prometheus import ODD_NAME, ODD_NAME_IN_FILE, Exporter, add_process
from support.system import need_tool, run


def program(name):
    return need_tool("prometheus") / "usr/bin" / name


def check_metrics(text):
    result = run(program("promtool"), "check", "metrics", input=text)
    assert not result.stdout + result.stderr


@contextlib.contextmanager
def server(folder, name, *arguments):
    """Gives the address on loopback that the kernel chose for it."""
    log = folder / f"{name}.log"
    with open(log, "w") as file, subprocess.Popen(
            [program(name), "--web.listen-address=127.0.0.1:0", *arguments], stderr=file) as child:
        try:
            yield wait_until(lambda: re.search(r'"Listening on" address=(\S+)\s', log.read_text()),
                             seconds=60)[1]
        finally:
            child.kill()


def query(address, expression, **parameters):
    """Nothing, until Prometheus is ready."""
    url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode(
        dict(query=expression, **parameters))
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return json.load(reply)["data"]["result"]
    except urllib.error.HTTPError as error:
        assert error.code == 503, error.read()
        return []


def scraped_from_now_on(address, daemon):
    """The time of a scrape that has all that the GPU has done so far."""
    def measured(metrics):
        return metrics.get("busy_measured_seconds_total") or 0

    # A sample that a later file does not have yet was taken after the present moment.
    later = time.time() + 0.5
    goal = 0.3 + measured(
        daemon.metrics(lambda metrics: measured(metrics) and daemon.path.stat().st_mtime > later))

    def find():
        time.sleep(0.1)
        return [scrape for series in query(address, "gputap_busy_measured_seconds_total[1m]")
                for scrape, value in series["values"] if float(value) >= goal]
    return wait_until(find, seconds=60)[-1]


def work_in_bursts(fdinfo):
    """Returns the seconds of work. A job takes longer than it claims, however this is delayed."""
    idle, dice, done_ns = fdinfo.read_text(), random.Random(1), 0
    for _ in range(12):
        for _ in range(dice.randint(1, 14)):
            time.sleep(0.01)
            done_ns += dice.randint(3, 8) * 10**6
            write_files(fdinfo.parent, {fdinfo.name: idle.replace("0 ns", f"{done_ns} ns")})
        time.sleep(dice.uniform(0.01, 0.3))
    return done_ns / 1e9


def test_the_rate_of_busy_seconds_is_the_truth(tmp_path):
    root = desktop.card(tmp_path / "root", "amdgpu")
    desktop.client(root, 40, {"engine-gfx": "0 ns"})
    write_files(root, {"proc/40/cmdline": ODD_NAME + b"\0--flag\0"})
    gpu = types.SimpleNamespace(root=root, env=None)

    with contextlib.ExitStack() as stack:
        node = stack.enter_context(server(
            tmp_path, "prometheus-node-exporter", "--collector.disable-defaults",
            "--collector.textfile", f"--collector.textfile.directory={tmp_path}"))
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [dict(
            job_name="node", scrape_interval="1s", static_configs=[{"targets": [node]}])]}))
        address = stack.enter_context(server(
            tmp_path, "prometheus", f"--config.file={tmp_path}/prometheus.yml",
            f"--storage.tsdb.path={tmp_path}/data"))
        daemon = stack.enter_context(Exporter(tmp_path, gpu, "--prometheus-processes", "yes"))

        # The GPU is idle around both ends of the window, so a file's age cannot skew the rate.
        start = scraped_from_now_on(address, daemon)
        worked_seconds = work_in_bursts(root / "proc/40/fdinfo/5")
        end = scraped_from_now_on(address, daemon)

        window = f"[{round((end - start) * 1000) + 1}ms]"
        truth = pytest.approx(worked_seconds / (end - start), rel=0.02)
        [device] = query(address, f"rate(gputap_busy_seconds_total{window})", time=end)
        [process] = query(address, f"rate(gputap_process_busy_seconds_total{window})", time=end)
        assert float(device["value"][1]) == truth and float(process["value"][1]) == truth
        assert process["metric"]["process"] == ODD_NAME_IN_FILE
        [errors] = query(address, f"max_over_time(node_textfile_scrape_error{window})", time=end)
        assert errors["value"][1] == "0"
        check_metrics(daemon.path.read_text())


def test_promtool_accepts_an_nvidia_server_from_the_daemon_and_from_top(tmp_path):
    machine = Machine(tmp_path, name='A "GPU"\\\n', gpm=1)
    machine.set_processes(Process("C", 41, MIB, sm=10))
    add_process(machine, 41, ODD_NAME, cgroup='0::/a"\\')
    with Exporter(tmp_path, machine, "--prometheus-processes", "yes") as daemon:
        check_metrics(daemon.metrics(lambda m: m.get("process_busy_seconds_total") and m.get(
            "pcie_receive_bandwidth_bytes_total") and m.get("corrected_ecc_errors_total")).text)
    text = gputap("top", "--root", machine.root, "--format", "prometheus", "--count", 1,
                  env=machine.env).stdout
    assert "gputap_gpu_info{" in text
    check_metrics(text)


@pytest.mark.parametrize("vendor", ["Adreno", "Mali", "AMD", "Intel"])
def test_promtool_accepts_each_vendors_names(tmp_path, vendor):
    [families] = [families for name, _, families in counter_reference.VENDORS if name == vendor]
    gpu = next(iter(families.values()))[0](tmp_path / "root")
    with Exporter(tmp_path, gpu) as daemon:
        check_metrics(daemon.metrics(lambda m: any(
            name.endswith("_seconds_total") or name == "memory_bytes" for name in m.series)).text)
