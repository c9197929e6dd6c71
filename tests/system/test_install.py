"""gputap outside its checkout."""
import json
import os
import re

import pytest

from support.android_layers import GLES_LAYER, VULKAN_LIBRARY, android_layers
from support.harness import BUILD, REPO, environment, gputap
from support.system import build_lock, make, make_deb, need_programs, run

USE_OF_THE_LIBRARY = """
#include <gputap-gl.h>
int main(void) { gputap_gl_timer_destroy(0); return 0; }
"""


def install(*variables):
    with build_lock():
        make("install", *variables)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]


def record_glmark2(prefix, folder):
    need_programs("xvfb-run", "xauth", "glmark2-es2")
    (folder / "no-gpu").mkdir()
    run("xvfb-run", "-a", prefix / "bin/gputap", "record", "--root", folder / "no-gpu", "-o",
        "run.pftrace", "--", "glmark2-es2", "--size", "64x64", "-b", "build:nframes=20", cwd=folder)
    report = run(prefix / "bin/gputap", "summary", "--format", "json", folder / "run.pftrace")
    (frames,) = json.loads(report.stdout)["frames"]
    assert "glmark2" in frames["process"] and frames["count"] >= 10


def test_an_installed_gputap_times_glmark2(tmp_path):
    install(f"PREFIX={tmp_path}/my prefix")
    record_glmark2(tmp_path / "my prefix", tmp_path)


@pytest.mark.timeout(600)
def test_the_package_times_glmark2_and_has_the_binaries_to_push(tmp_path):
    run("dpkg-deb", "--extract", make_deb(tmp_path / "gputap.deb"), tmp_path / "tree")
    record_glmark2(tmp_path / "tree/usr", tmp_path)
    report = run(tmp_path / "tree/usr/bin/gputap", "selftest", "--root", tmp_path / "no-gpu",
                 "--duration", "1s", env=environment(GALLIUM_DRIVER="llvmpipe"), status=4)
    assert "Renderer: llvmpipe" in report.stdout
    assert "libegl1" in run("dpkg-deb", "--field", tmp_path / "gputap.deb", "Recommends").stdout
    header = run("readelf", "-hl", tmp_path / "tree/usr/lib/gputap/device/aarch64/gputapd").stdout
    assert "AArch64" in header and "INTERP" not in header
    for machine in "aarch64", "armv7l":
        for name in GLES_LAYER, VULKAN_LIBRARY, "gputap-load":
            shipped = tmp_path / "tree/usr/lib/gputap/device" / machine / name
            assert shipped.read_bytes() == (android_layers(machine) / name).read_bytes()


def test_an_app_builds_with_pkg_config(tmp_path):
    install(f"PREFIX={tmp_path}")
    flags = run("pkg-config", "--cflags", "--libs", "gputap-gl",
                env=environment(PKG_CONFIG_PATH=tmp_path / "lib/pkgconfig")).stdout.split()
    run("cc", "-Werror", "-x", "c", "-", "-o", tmp_path / "app", *flags, input=USE_OF_THE_LIBRARY)
    run(tmp_path / "app", env=environment(LD_LIBRARY_PATH=tmp_path / "lib"))


def test_destdir_is_in_no_file_and_uninstall_removes_them_all(tmp_path):
    variables = f"DESTDIR={tmp_path}", "PREFIX=/opt/gputap"
    install(*variables)
    unit = (tmp_path / "opt/gputap/lib/systemd/system/gputapd.service").read_text()
    assert "ExecStart=/opt/gputap/bin/gputapd" in unit
    assert not [path for path in files_in(tmp_path) if os.fsencode(tmp_path) in path.read_bytes()]
    make("uninstall", *variables)
    assert not files_in(tmp_path)


def test_the_man_pages_name_every_verb_and_every_option_of_the_daemon(tmp_path):
    need_programs("man")
    install(f"PREFIX={tmp_path}")
    verbs = re.findall(r"^  (\w+) ", gputap("--help").stdout, re.M)
    options = re.findall(r"^  (--[\w-]+)", run(tmp_path / "bin/gputapd", "--help").stdout, re.M)
    for page, words in ("man1/gputap.1", verbs), ("man8/gputapd.8", options):
        shown = run("man", "--warnings", "-l", tmp_path / "share/man" / page,
                    env=environment(LC_ALL="C", MANWIDTH=2000))
        assert words and not shown.stderr
        assert not [word for word in words if word not in shown.stdout]


@pytest.mark.parametrize("line, choices", [
    ("gputap st", "start stop status"),
    ("gputap --adb record --du", "--duration"),
    ("gputap pull --r", "--remove"),
    ("gputap list --format j", "json"), ("gputap summary --format ju", "junit"),
    ("gputap summary st", ""),
])
def test_bash_completes(line, choices):
    script = """. packaging/completion.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _gputap "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completed = run("bash", "-c", script, BUILD / "gputap", *line.split(), cwd=REPO)
    assert completed.stdout.strip() == choices
