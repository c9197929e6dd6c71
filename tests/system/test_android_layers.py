"""The very libraries that go to a device: their headers, and their work under glibc's linker."""
import os
import re

import pytest

from support import frames
from support.android_layers import (BIONIC_29, GLES_LAYER, SHIM, VULKAN_LAYER, VULKAN_LIBRARY,
                                    android_layers)
from support.harness import BUILD, REPO, environment
from support.system import need_programs, need_tool, run
from support.vulkan import APP, SWIFTSHADER, on_driver

PAGE = 16384
HOST = os.uname().machine
EXPORTS = {
    GLES_LAYER: {"AndroidGLESLayer_Initialize", "AndroidGLESLayer_GetProcAddress"},
    VULKAN_LIBRARY: {"vkGetInstanceProcAddr", "vkGetDeviceProcAddr",
                     *(f"vkEnumerate{owner}{what}Properties" for owner in ("Instance", "Device")
                       for what in ("Layer", "Extension"))},
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("machine", ["aarch64", "armv7l", "x86_64"])
def test_the_headers_are_as_androids_linker_wants_them(machine, name):
    need_programs("readelf")
    text = run("readelf", "-W", "-hldr", "--dyn-syms", android_layers(machine) / name).stdout
    assert re.findall(r"\(NEEDED\).*\[(.*)\]", text) == ["libc.so"]
    assert "(GNU_HASH)" in text and "NODELETE" in text
    assert not re.search(r"VERNEED|TEXTREL|STATIC_TLS|TPOFF|TPREL|hard-float", text)

    symbols = re.findall(r"(?:GLOBAL|WEAK) +DEFAULT +(\w+) (\w+)", text)
    assert {symbol for place, symbol in symbols if place != "UND"} == EXPORTS[name]
    imports = {symbol for place, symbol in symbols if place == "UND"}
    assert "open" in imports and imports <= BIONIC_29 | {"__errno", "__tls_get_addr"}
    assert not imports & {"lseek", "ftruncate"}, "their offsets have 32 bits on armv7"

    segments = [(kind, *(int(number, 16) for number in numbers)) for kind, *numbers in re.findall(
        r"(LOAD|GNU_RELRO) +(\w+) (\w+) \w+ \w+ (\w+) [RWE ]+ (\w+)", text)]
    assert {kind for kind, *_ in segments} == {"LOAD", "GNU_RELRO"}
    for kind, offset, address, size, alignment in segments:
        if kind == "LOAD":
            assert alignment == PAGE and (address - offset) % PAGE == 0
        else:
            assert (address + size) % PAGE == 0


@pytest.mark.parametrize("machine, emulator, debian_name, triplet", [
    ("aarch64", "qemu-aarch64", "arm64", "aarch64-linux-gnu"),
    ("armv7l", "qemu-arm", "armel", "armv7a-linux-gnueabi"),
])
def test_both_layers_time_one_app(tmp_path, machine, emulator, debian_name, triplet):
    need_programs(emulator)
    layers, sysroot = android_layers(machine), need_tool(f"sysroot-{debian_name}")
    cc = ["clang", f"--target={triplet}", f"--sysroot={sysroot}", "-fuse-ld=lld", "-D_GNU_SOURCE",
          "-I.", "-idirafter", BUILD / "android/include"]
    run(*cc, "-shared", "-fPIC", "-Wl,-soname,libc.so", "tests/system/bionic_shim.c",
        "-o", tmp_path / "libc.so", cwd=REPO)
    run(*cc, "tests/system/programs/android_app.c", "tests/gl/null_gl.c",
        "tests/vulkan/fake_driver.c", "-o", tmp_path / "app", cwd=REPO)

    file = tmp_path / "gputap.frames"
    file.touch()
    (tmp_path / "gputap.frames.passes").touch()
    run(emulator, "-L", sysroot, "-E", f"LD_PRELOAD={tmp_path}/libc.so", tmp_path / "app", 30,
        layers / GLES_LAYER, layers / VULKAN_LIBRARY, VULKAN_LAYER,
        env=environment(GPUTAP_FRAMES_FILE=file))

    def times_of(kind, api):
        """Of the GPU, and of the interval."""
        return [record[12:14] for record in frames.read_batches(file, kind, api)]

    for api in frames.GL, frames.VULKAN:
        intervals = [interval_ns for _, interval_ns in times_of(frames.FRAME, api)]
        assert len(intervals) == 30 and all(13e6 <= each < 10e9 for each in intervals[2:])
    for kind in frames.FRAME, frames.SUBMISSION, frames.DISPATCH:
        assert [gpu_ns for gpu_ns, _ in times_of(kind, frames.VULKAN)] == [3_000_000] * 30


def test_the_gles_layer_passes_its_unit_tests(tmp_path):
    """That program looks for the layer two folders above itself."""
    program = tmp_path / "tests/unit/test_gl_layer"
    program.parent.mkdir(parents=True)
    program.symlink_to(BUILD / "tests/unit/test_gl_layer")
    (tmp_path / GLES_LAYER).symlink_to(android_layers(HOST) / GLES_LAYER)
    run(program, env=environment(LD_PRELOAD=BUILD / SHIM, TMPDIR=tmp_path))


def test_the_vulkan_layer_times_passes_on_a_real_driver(tmp_path):
    """This system's loader can use the same entry points as Android's."""
    name = "vulkan/implicit_layer.d/gputap.json"
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text((BUILD / name).read_text().replace(
        "../../libgputap-vulkan.so", str(android_layers(HOST) / VULKAN_LIBRARY)))
    file = tmp_path / "gputap.frames"
    file.touch()
    (tmp_path / "gputap.frames.passes").touch()
    run(APP, "frames=7", "windows=1", "classic:1:Sky", env=on_driver(
        SWIFTSHADER, XDG_DATA_DIRS=tmp_path, GPUTAP_VULKAN=1, GPUTAP_FRAMES_FILE=file,
        LD_PRELOAD=BUILD / SHIM))
    assert file.read_bytes().count(b"Sky\0") == 7
