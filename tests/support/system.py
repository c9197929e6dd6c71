"""What the system tests need from outside the project. A test that lacks something is skipped."""
import contextlib
import fcntl
import os
import pathlib
import shutil
import subprocess

import pytest

from support.harness import BUILD, REPO

TOOLS = pathlib.Path(os.environ.get("GPUTAP_TOOLS", pathlib.Path.home() / ".cache/gputap-tools"))


def need_programs(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        pytest.skip(f"not installed: {', '.join(missing)}")


def need_tool(name):
    if not (TOOLS / name).is_dir():
        pytest.skip(f"{TOOLS / name} is missing; the scripts in .ci/tools fetch it")
    return TOOLS / name


def need_namespaces(*options):
    need_programs("unshare")
    if subprocess.run(["unshare", *options, "true"], capture_output=True).returncode:
        pytest.skip(f"`unshare {' '.join(options)}` is not permitted; it takes root")


def run(*command, status=0, **options):
    result = subprocess.run(list(map(str, command)), text=True, errors="replace",
                            capture_output=True, **options)
    assert status in (None, result.returncode), f"{command}\n{result.stdout}{result.stderr}"
    return result


def make(*arguments, source=REPO, build=BUILD, **options):
    """As if from a shell, and not from the make that may be running the tests."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    if build.is_relative_to(source):
        build = build.relative_to(source)
    return run("make", "-s", f"-j{len(os.sched_getaffinity(0))}", "-C", source, f"BUILD={build}",
               *arguments, env=variables, **options)


@contextlib.contextmanager
def build_lock():
    """Tests run in parallel, and two makes must not build one file."""
    with open(BUILD / "system-tests.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def make_deb(destination):
    need_programs("clang", "ld.lld", "dpkg-shlibdeps")
    need_tool("sysroot-arm64")
    need_tool("sysroot-armel")
    with build_lock():
        make("deb")
        return shutil.move(max(BUILD.glob("gputap_*.deb"), key=os.path.getmtime), destination)
