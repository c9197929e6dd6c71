"""What can be said of the Android files without Android's tools."""
import pathlib
import re

import pytest

from support.android_layers import BIONIC_29
from support.harness import BUILD, REPO
from support.system import make, need_programs, run

HERE = REPO / "tests/system"
POLICY = REPO / "sepolicy"

# What glibc's headers turn standard names into.
GLIBC_SPELLINGS = r"^__(isoc\d+|xpg)_|(?<=[a-z])64$"
GLIBC_INTERNALS = (r"__(assert_fail|ctype_\w+_loc|environ|errno_location|libc_start_main|"
                   r"register_atfork|sysconf|tls_get_addr)")


def compile_policy(folder, extra_rule="", status=0):
    need_programs("m4", "checkpolicy", "setfiles")
    (folder / "extra.te").write_text(f"{extra_rule}\n")
    source = run("m4", "--fatal-warnings", "-s", HERE / "sepolicy/base.te",
                 *POLICY.glob("public/*.te"), *POLICY.glob("private/*.te"), folder / "extra.te",
                 HERE / "sepolicy/end.te").stdout
    (folder / "policy.conf").write_text(source)
    return run("checkpolicy", "-M", "-o", "policy", "policy.conf", cwd=folder, status=status)


def test_the_policy_compiles_and_has_the_types_that_its_contexts_name(tmp_path):
    compile_policy(tmp_path)
    run("setfiles", "-c", tmp_path / "policy", POLICY / "private/file_contexts")
    for name in re.findall(r"object_r:(\w+)", (POLICY / "private/property_contexts").read_text()):
        compile_policy(tmp_path, f"allow init {name}:property_service set;")


@pytest.mark.parametrize("rule", [
    "allow gputapd self:capability sys_ptrace;",
    "allow gputapd sysfs:file r_file_perms;",
    "allow gputapd debugfs_tracing:file rw_file_perms;",
    "unix_socket_connect(untrusted_app, gputapd, gputapd)",
])
def test_a_forbidden_rule_fails(tmp_path, rule):
    assert "neverallow" in compile_policy(tmp_path, rule, status=1).stderr


def test_init_the_policy_and_the_code_use_the_same_names():
    rc = (REPO / "init/gputapd.rc").read_text()
    platform = (REPO / "daemon/platform.h").read_text()
    labelled = [line.split()[0] for name in ("file_contexts", "property_contexts")
                for line in (POLICY / "private" / name).read_text().splitlines()]

    program, socket, folder = (re.search(rf"^\s*{keyword} (\S+)", rc, re.M)[1]
                               for keyword in ("service gputapd", "socket", "mkdir"))
    properties = set(re.findall(r"on property:(\S+)=", rc))
    for name in program, f"/dev/socket/{socket}", folder, "gputapd.start":
        assert f'"{name}"' in platform
    for name in program, f"/dev/socket/{socket}", folder, *properties:
        assert any(re.fullmatch(pattern, name) for pattern in labelled), name
    assert "gputapd.start" in properties


def blueprint_list(module, field):
    text = (REPO / "Android.bp").read_text()
    body = re.search(rf'name: "{module}",(.*?)^}}', text, re.S | re.M)[1]
    found = re.search(rf"\b{field}: \[(.*?)\]", body, re.S)
    return re.findall(r'"(.*?)"', found[1]) if found else []


def blueprint_sources(module):
    included, excluded = ({str(path.relative_to(REPO)) for glob in blueprint_list(module, field)
                           for path in REPO.glob(glob)} for field in ("srcs", "exclude_srcs"))
    return included - excluded


@pytest.mark.parametrize("target, modules", [
    ("gputapd", ["gputapd", "libgputap_recorder", "gputap_protos_defaults"]),
    ("gputap-recorder", ["gputap", "libgputap_recorder", "gputap_protos_defaults"]),
    ("android/aarch64/libgputap-layer-android.so", ["libgputap-layer-android"]),
    ("android/aarch64/libVkLayer_gputap.so", ["libVkLayer_gputap"]),
])
def test_the_blueprint_builds_from_the_same_files_as_make(tmp_path, target, modules):
    commands = make("--dry-run", tmp_path / target, build=tmp_path).stdout
    sources = set(re.findall(r" (\w\S+\.(?:c|proto))$", commands, re.M))
    assert set().union(*map(blueprint_sources, modules)) == sources


@pytest.mark.parametrize("name", ["gputapd", "gputap-recorder"])
def test_only_what_bionic_has_at_api_29_is_called(name):
    called = re.findall(r" U (\w+)@GLIBC", run("nm", "-D", "-u", BUILD / name).stdout)
    assert "open64" in called
    assert not [symbol for symbol in called if not re.fullmatch(GLIBC_INTERNALS, symbol)
                and not {symbol, re.sub(GLIBC_SPELLINGS, "", symbol)} & BIONIC_29]


# What the DRM headers of Android 12 have, and the recorder uses.
OLD_LIBDRM = """
AMDGPU_INFO_READ_MMR_REG DRM_AMDGPU_INFO drm_amdgpu_info DRM_I915_PERF_PROP_OA_EXPONENT
DRM_I915_PERF_PROP_OA_FORMAT DRM_I915_PERF_PROP_OA_METRICS_SET DRM_I915_PERF_PROP_SAMPLE_OA
DRM_I915_PERF_RECORD_OA_BUFFER_LOST DRM_I915_PERF_RECORD_SAMPLE DRM_I915_QUERY
DRM_I915_QUERY_TOPOLOGY_INFO DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM DRM_IOCTL_I915_GETPARAM
DRM_IOCTL_I915_PERF_ADD_CONFIG DRM_IOCTL_I915_PERF_OPEN DRM_IOCTL_I915_QUERY I915_CONTEXT_PARAM_SSEU
I915_PARAM_CHIPSET_ID I915_PARAM_CS_TIMESTAMP_FREQUENCY I915_PARAM_REVISION I915_PERF_FLAG_DISABLED
I915_PERF_FLAG_FD_CLOEXEC I915_PERF_FLAG_FD_NONBLOCK I915_PERF_IOCTL_ENABLE
drm_i915_gem_context_param drm_i915_gem_context_param_sseu drm_i915_getparam drm_i915_perf_oa_config
drm_i915_perf_open_param drm_i915_perf_record_header drm_i915_query drm_i915_query_item
drm_i915_query_topology_info
""".split()


def test_nothing_is_taken_from_a_newer_libdrm_than_androids():
    code = "".join(re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
                   for path in REPO.glob("probes/**/*.[ch]"))
    headers = "".join((pathlib.Path("/usr/include/libdrm") / name).read_text()
                      for name in re.findall(r"#include <(\w+_drm\.h)>", code))
    offered = re.findall(r"^(?:#define|struct|enum)?\s+((?:drm|DRM|I915|AMDGPU)_\w+)",
                         headers, re.M)
    used = {*offered} & {*re.findall(r"\w+", code)}
    assert "DRM_I915_QUERY" in used and not used - {*OLD_LIBDRM}
