"""What other programs and other users may do to the daemon's trace folder."""
import contextlib
import os
import pathlib
import shutil
import time

import pytest

from support import control
from support.board import TEMPERATURE, now_ns
from support.frames import Ring, frame_record
from support.harness import Daemon, summary, wait_until
from support.trace import Trace, eventually

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="becoming another user needs root")
KIB = 1024


def path_from(daemon, *arguments):
    return pathlib.Path(daemon.query(*arguments)[0]["path"])


def wait_until_closed(daemon):
    wait_until(lambda: not any(t.is_open for t in control.ask(daemon, list_traces=True).traces))


def store(folder, count, kib, first=1, name="incident-20200101-000000-{:06}.pftrace"):
    (folder / "traces").mkdir(exist_ok=True)
    paths = [folder / "traces" / name.format(first + n) for n in range(count)]
    for path in paths:
        path.write_bytes(bytes(kib * KIB))
    return paths


def replace(path):
    path.unlink()
    path.write_text("another file")


MISHAPS = {
    "file removed": lambda path: path.unlink(),
    "file renamed": lambda path: path.rename(path.with_name("kept.pftrace")),
    "file replaced": replace,
    "folder removed": lambda path: shutil.rmtree(path.parent.rename(f"{path.parent}.gone")),
    "folder renamed": lambda path: path.parent.rename(f"{path.parent}.old"),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_trace_that_is_taken_away_is_saved_again_whole(daemon, mishap):
    path = path_from(daemon, "start")
    daemon.run("mark", "before")
    eventually(path, lambda t: t.events("mark"))
    MISHAPS[mishap](path)
    assert path_from(daemon, "status").exists()
    daemon.run("mark", "after")
    saved = path_from(daemon, "stop")
    assert [mark.name for mark in Trace(saved).events("mark")] == ["before", "after"]
    assert summary(saved)["recording"]["finished"]
    assert saved == path or path.read_text() == "another file"


def test_incident_that_is_taken_away_is_saved_again_whole(daemon):
    daemon.run("watch", "--after", "1m")
    MISHAPS["folder removed"](path_from(daemon, "trigger", "a"))
    trace = eventually(path_from(daemon, "trigger", "b"), lambda t: len(t.events("trigger")) == 2)
    assert [event.name for event in trace.events("trigger")] == ["a", "b"]


def block_folder(path):
    MISHAPS["folder removed"](path)
    path.parent.touch()


@pytest.mark.parametrize("mishap, cause", [(block_folder, "Not a directory"),
                                           (lambda path: os.truncate(path, 0), "another program")])
def test_trace_that_cannot_be_saved_again_fails_the_stop(daemon, board, mishap, cause):
    path = path_from(daemon, "start")
    eventually(path, lambda t: t.frequencies_khz())
    # So that the daemon does not meet the mishap half done.
    board.cells["folder_hangs"] = 1
    with daemon.connect() as listing:
        listings = board.cells["listings"]
        listing.sendall(control.frame(list_traces=True))
        wait_until(lambda: board.cells["listings"] > listings)
        mishap(path)
    board.cells["folder_hangs"] = 0
    assert cause in daemon.run("stop", status=1).stderr


def test_file_that_has_gone_is_not_named(daemon, tmp_path):
    daemon.run("start")
    stopped, = daemon.query("stop")
    daemon.run("watch", "--after", "0s")
    daemon.run("trigger")
    wait_until_closed(daemon)
    daemon.run("pull", "--remove", "-o", tmp_path / "pulled")
    rows = daemon.query("status")
    assert [bool(row["path"]) for row in rows] == [False, False]
    assert "has been removed" in daemon.run("stop", stopped["id"], status=1).stderr
    assert not daemon.query("stop", rows[1]["id"])[0]["path"]


def fetch(daemon, name):
    with daemon.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(control.frame(fetch_trace=name))
        while not (reply := control.read_reply(stream)).is_last:
            pass
    return reply.fetched


def test_only_the_file_that_was_fetched_is_removed(daemon, tmp_path):
    path, = store(tmp_path, 1, 200)
    assert control.ask(daemon, remove_trace=path.name).error

    fetched = fetch(daemon, path.name)
    shutil.copy(path, tmp_path / "copy")
    (tmp_path / "copy").rename(path)
    assert "not the file" in control.ask(daemon, remove_trace=path.name, fetched=fetched).error

    fetched = fetch(daemon, path.name)
    os.truncate(path, 201 * KIB)
    assert "not the file" in control.ask(daemon, remove_trace=path.name, fetched=fetched).error
    assert not control.ask(daemon, remove_trace=path.name, fetched=fetch(daemon, path.name)).error
    assert not path.exists()


def test_incidents_age_in_the_order_of_their_making(tmp_path, board):
    """The first was made while the clock was years ahead, and by another run of the daemon."""
    ahead, = store(tmp_path, 1, 20, name="incident-20990101-000000-{:06}.pftrace")
    os.utime(ahead, (time.time() + 10**8,) * 2)
    behind, = store(tmp_path, 1, 20, first=2, name="incident-19700101-000010-{:06}.pftrace")
    os.utime(behind, (10, 10))
    with Daemon(*board.daemon_arguments("--quota", 40 * KIB + 1)) as daemon:
        daemon.run("watch", "--after", "0s")
        new = path_from(daemon, "trigger")
        assert [row["path"] for row in daemon.query("pull", "--list")] == [behind.name, new.name]
    assert new.name.endswith("-000003.pftrace")


def test_renamed_incident_is_kept(tmp_path, board):
    kept, = store(tmp_path, 1, 20, name="incident-20200101-000000-{}-the-bad-one.pftrace")
    other, = store(tmp_path, 1, 20)
    with Daemon(*board.daemon_arguments("--quota", "40K")) as daemon:
        daemon.run("watch", "--after", "0s")
        daemon.run("trigger")
    assert kept.exists() and not other.exists()


@contextlib.contextmanager
def watching(board, quota, after="0s"):
    with Daemon(*board.daemon_arguments("--quota", quota)) as daemon:
        daemon.run("watch", "--keep", "1ms", "--period", "100ms", "--after", after,
                   "--on", "frame > 250ms", "--on", "GPU temperature > 90")
        yield daemon


def app_of(daemon, uid):
    """One at a time, since all have this process's pid, and a process has one user."""
    daemon.run("status")
    os.seteuid(uid)
    try:
        return Ring(f"{daemon.socket}-frames")
    finally:
        os.seteuid(0)


def of_user(daemon, uid):
    return sorted(daemon.traces.glob(f"incident-*-uid{uid}.pftrace"))


def stall(daemon, ring, frames=1):
    """Returns once the daemon has begun another incident for it."""
    before = daemon.log.read_text().count("saving an incident")
    for _ in range(frames - 1):
        ring.write(frame_record(now_ns()))
    ring.write(frame_record(now_ns(), interval_ns=10**9))
    wait_until(lambda: daemon.log.read_text().count("saving an incident") > before)


@needs_root
def test_frames_cost_only_their_own_user_incidents_also_after_a_restart(tmp_path, board):
    with watching(board, "1M") as daemon, app_of(daemon, 1001) as kiosk:
        daemon.run("trigger")
        wait_until_closed(daemon)
        board.set(TEMPERATURE, 95000)
        wait_until(lambda: len(list(daemon.traces.iterdir())) == 2)
        board.set(TEMPERATURE, 40000)
        stall(daemon, kiosk)
    others = list(daemon.traces.iterdir())
    own = store(tmp_path, 10, 100, first=4, name="incident-20200101-000000-{:06}-uid1002.pftrace")
    quota = sum(path.stat().st_size for path in others + own)

    with watching(board, quota) as daemon:
        with app_of(daemon, 1002) as noisy:
            stall(daemon, noisy, frames=500)
        wait_until_closed(daemon)
        held = sum(path.stat().st_size for path in of_user(daemon, 1002))
        assert not own[0].exists() and own[-1].exists() and held <= quota / 2
        with app_of(daemon, 1001) as kiosk:
            stall(daemon, kiosk)
    assert len(others) == 3 and all(path.exists() for path in others)
    assert len(of_user(daemon, 1001)) == 2


@pytest.mark.parametrize("verb", ["trigger", "start"])
def test_user_who_fills_the_folder_gives_way_first(tmp_path, board, verb):
    others = store(tmp_path, 2, 20) + store(
        tmp_path, 1, 20, first=3, name="incident-20200101-000000-{:06}-uid1001.pftrace")
    own = store(tmp_path, 4, 20, first=4, name="incident-20200101-000000-{:06}-uid1002.pftrace")
    with watching(board, "140K") as daemon:
        daemon.run(verb)
    assert [path for path in others + own if not path.exists()] == own[:1]


def test_other_incidents_leave_room_for_those_of_frames(tmp_path, board):
    old = store(tmp_path, 8, 20)
    with watching(board, "160K") as daemon, Ring(f"{daemon.socket}-frames") as ring:
        ring.write(frame_record(now_ns(), interval_ns=10**9))
        assert "quota" in wait_until(lambda: daemon.query("status")[0]["error"])
        assert all(path.exists() for path in old)
        daemon.run("trigger")
        stall(daemon, ring)
    assert [path for path in old if not path.exists()] == old[:3]


def test_incidents_without_a_serial_give_way_to_frames_oldest_first(tmp_path, board):
    old = store(tmp_path, 8, 20, name="incident-20200101-000000-{}.pftrace")[::-1]
    for age, path in enumerate(old):
        os.utime(path, (age + 1,) * 2)
    with watching(board, "160K") as daemon, Ring(f"{daemon.socket}-frames") as ring:
        stall(daemon, ring)
    assert [path for path in old if not path.exists()] == old[:1]


@needs_root
def test_each_owner_has_an_incident_of_their_own(board):
    """The second user's frame has been overdue for longer, and is found later."""
    with watching(board, "1M", after="1m") as daemon:
        since_ns = now_ns()
        by_hand = path_from(daemon, "trigger")
        for uid, ago_ns in (1001, 0), (1002, 1):
            with app_of(daemon, uid) as ring:
                ring.write(frame_record(since_ns - ago_ns))
                ring.set_unfinished(since_ns - ago_ns)
                wait_until(lambda: of_user(daemon, uid))
        assert path_from(daemon, "trigger") == by_hand
    assert len(list(daemon.traces.iterdir())) == 3
