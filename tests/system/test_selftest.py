"""gputap selftest on Mesa's renderers, and with the very load that goes to a device."""
import json
import re
import shutil

import pytest

from support.android_layers import BIONIC_29, SHIM, android_layers
from support.fake_gles import drawing_adreno, drawing_mali, with_gl
from support.harness import BUILD, REPO, environment, write_files
from support.phone import MACHINE, Phone
from support.selftest import conclusive, selftest
from support.system import need_programs, need_tool, run

LOAD = "gputap-load"
GL_LIBRARIES = "libEGL.so", "libGLESv2.so"


def mesa(driver):
    return environment(GALLIUM_DRIVER=driver, LIBGL_ALWAYS_SOFTWARE=1)


def interpreter_of(program):
    return re.search(r"interpreter: (.*)]", run("readelf", "-l", program).stdout)[1]


@pytest.mark.idle_machine
def test_softpipe_has_its_timers_judged_and_passes(tmp_path):
    report = conclusive(lambda: selftest(tmp_path, mesa("softpipe")), {"gpu_time": "right"})
    assert (report["renderer"], report["result"]) == ("softpipe", "passed")


def test_llvmpipe_draws_every_scene_and_has_nothing_judged(tmp_path):
    status, report = selftest(tmp_path, mesa("llvmpipe"))
    assert status == 4 and "false durations" in report["checks"][0]["reason"]
    steps = [number for scene in range(1, 7) for number in (scene, 0, 1)]
    output = run(BUILD / LOAD, ",", 1, *steps, env=mesa("llvmpipe")).stdout
    assert re.findall(r"^step \d+ \d+ (\d+)", output, re.M) == ["5"] * 6


def test_a_recording_that_slows_the_load_is_named(tmp_path):
    gpu = drawing_mali(tmp_path, reader_cost_percent=60)
    conclusive(lambda: selftest(gpu.root, gpu.env, "--duration", "10s"),
               {"recorded_frame_rate": "off"})


@pytest.mark.parametrize("machine, word_bytes", [("aarch64", 8), ("armv7l", 4), ("x86_64", 8)])
def test_the_loads_headers_are_as_androids_linker_wants_them(machine, word_bytes):
    need_programs("readelf")
    program = android_layers(machine) / LOAD
    text = run("readelf", "-W", "-hld", "--dyn-syms", program).stdout
    assert interpreter_of(program) == "/system/bin/linker" + "64" * (word_bytes == 8)
    assert re.findall(r"\(NEEDED\).*\[(.*)\]", text) == [*GL_LIBRARIES, "libc.so"]
    assert "Position-Independent" in text and not re.search("VERNEED|TEXTREL|hard-float", text)
    assert {*re.findall(r"^ +LOAD .* (\w+)$", text, re.M)} == {"0x4000"}
    assert int(re.search(r"^ +TLS .* (\w+)$", text, re.M)[1], 16) >= 8 * word_bytes
    imports = {*re.findall(r" UND (?!e?gl[A-Z])(\w+)", text)}
    assert "dprintf" in imports
    assert imports <= BIONIC_29 | {"__errno", "__libc_init", "__tls_get_addr"}


@pytest.mark.parametrize("machine, emulator, debian_name, triplet", [
    ("aarch64", "qemu-aarch64", "arm64", "aarch64-linux-gnu"),
    ("armv7l", "qemu-arm", "armel", "armv7a-linux-gnueabi"),
])
def test_the_load_runs_on_arm(tmp_path, machine, emulator, debian_name, triplet):
    need_programs(emulator)
    products, sysroot = android_layers(machine), need_tool(f"sysroot-{debian_name}")
    run("clang", f"--target={triplet}", f"--sysroot={sysroot}", "-fuse-ld=lld", "-D_GNU_SOURCE",
        "-D_FILE_OFFSET_BITS=64", "-w", "-I.", "-idirafter", BUILD / "android/include", "-shared",
        "-fPIC", "-Wl,-soname,libc.so", "tests/system/bionic_shim.c", "tests/fakes/gles.c",
        "tests/support/fake_device.c", "tests/support/fake_job.c", "base/util.c", "-lm",
        "-o", tmp_path / "libc.so", cwd=REPO)
    for name in GL_LIBRARIES:
        (tmp_path / name).symlink_to("libc.so")
    [linker] = sysroot.glob("lib/ld-linux*")
    write_files(tmp_path, {LOAD: f"""#!/bin/sh
        exec {emulator} -L {sysroot} {linker} --library-path {tmp_path} {products / LOAD} "$@" """})
    (tmp_path / LOAD).chmod(0o755)
    env = with_gl(environment(), tmp_path, "Fake") | {"LD_PRELOAD": ""}
    program = shutil.copy(BUILD / "gputap", tmp_path)
    conclusive(lambda: selftest(tmp_path, env, program=program), {"gpu_time": "right"})


def test_a_phones_scaled_counter_is_named_through_adb(tmp_path):
    """Its counters are behind a switch. glibc's linker stands in for Android's."""
    products = f"/build/{android_layers(MACHINE).relative_to(BUILD)}"
    gpu = drawing_adreno(tmp_path, faults={"SP_PIXELS": 4})
    gpu.write_sysfs(perfcounter=0)
    phone = Phone(tmp_path, gpu, sources=["linux.ftrace"])
    for name in GL_LIBRARIES:
        (tmp_path / name).symlink_to("/build/tests/fakes/gles.so")
    (phone.products / LOAD).write_text(f"""#!/bin/sh
        export FAKE_ROOT=/gpu FAKE_GLES_RENDERER_1=Phone FAKE_GLES_BUSY_PERCENT=100
        exec {interpreter_of(BUILD / LOAD)} --preload /build/{SHIM} --library-path /gpu \
            {products}/{LOAD} "$@" """)

    def over_adb():
        result = phone.gputap("selftest", "--unlock", "--duration", "2s", "--period", "2ms",
                              "--format", "json", status=None)
        assert result.stdout and "no frame" not in result.stderr, result.stderr
        return result.returncode, json.loads(result.stdout)

    with phone:
        conclusive(over_adb, {"gpu_time": "right", "vertices": "right", "fragments": "off",
                              "texture_samples_per_fragment": "off"})
    assert (gpu.root / "sys/class/kgsl/kgsl-3d0/perfcounter").read_text().strip() == "0"
    assert not [*phone.tracer_files.iterdir(), *phone.pushed.glob("traces/*")]
