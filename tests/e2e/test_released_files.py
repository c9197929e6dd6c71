"""What users stored with a released version gives the figures that it gave then."""
import json
import shutil

import pytest

from support.board import TEMPERATURE
from support.harness import REPO, Daemon, gputap, summary, wait_until

FOLDER = REPO / "tests/released/format-1"
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))


def assert_keeps(got, wanted, where):
    """Objects may gain keys. Nothing else may differ."""
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            assert_keeps(got[key], value, f"{where}.{key}")
    elif isinstance(wanted, list):
        assert len(got) == len(wanted), where
        for index, (got_row, wanted_row) in enumerate(zip(got, wanted)):
            assert_keeps(got_row, wanted_row, f"{where}[{index}]")
    elif isinstance(wanted, float):
        assert got == pytest.approx(wanted, rel=1e-9, abs=0), where
    else:
        assert got == wanted, where


@pytest.mark.parametrize("name", NAMES)
def test_a_file_gives_its_figures(name):
    assert_keeps(summary(FOLDER / name), json.loads((FOLDER / f"{name}.json").read_text()), name)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_makes_a_report_and_compares_with_itself(tmp_path, name):
    gputap("report", FOLDER / name, "-o", tmp_path / "page.html")
    assert name in (tmp_path / "page.html").read_text()
    assert "old" in gputap("compare", FOLDER / name, FOLDER / name).stdout.lower()


def test_a_stored_incident_is_pulled_whole(tmp_path, daemon):
    daemon.traces.mkdir(exist_ok=True)
    stored = daemon.traces / "incident-20270102-165745-1.pftrace"
    shutil.copy(FOLDER / "incident.pftrace", stored)
    (tmp_path / "pulled").mkdir()
    daemon.run("pull", "--remove", cwd=tmp_path / "pulled")
    pulled = tmp_path / "pulled" / stored.name
    assert pulled.read_bytes() == (FOLDER / "incident.pftrace").read_bytes() and not stored.exists()


def test_a_stored_configuration_starts_its_flight_recorder(board):
    with Daemon(*board.daemon_arguments("--config", FOLDER / "gputapd.conf"),
                env=board.env) as daemon:
        [watch] = wait_until(lambda: daemon.query("status"))
        assert (watch["kind"], watch["period_ns"]) == ("watch", 20 * 10**6)
        board.set(TEMPERATURE, 95000)
        incident = wait_until(lambda: daemon.query("status")[0]["path"])
    assert [mark["name"] for mark in summary(incident)["marks"]] == ["GPU temperature > 90"]
