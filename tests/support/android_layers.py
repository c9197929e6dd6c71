"""The layers as they are built for Android."""
import functools
import re

from support.harness import BUILD, REPO
from support.system import build_lock, make, need_programs, need_tool

GLES_LAYER, VULKAN_LIBRARY = "libgputap-layer-android.so", "libVkLayer_gputap.so"
VULKAN_LAYER = "VK_LAYER_GPUTAP_frames"
BIONIC_29 = {*re.sub("#.*", "", (REPO / "tests/system/bionic-29.txt").read_text()).split()}
SHIM = "tests/system/libc.so"


@functools.cache
def android_layers(machine):
    """Returns their folder."""
    need_programs("clang", "ld.lld")
    if machine == "armv7l":
        need_tool("sysroot-armel")
    with build_lock():
        make(f"android-layers-{machine}")
    return BUILD / "android" / machine
