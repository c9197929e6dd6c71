"""Each GPU's UUID, driver version and total memory."""
from support import desktop, harness
from support.nvidia import FIRST, MIB, NOT_SUPPORTED, SECOND, Machine

UUID = "GPU-5eed0000-1111-2222-3333-00000000000"


def facts(rows):
    return {(row["gpu_id"], row["uuid"] or None, row["driver_version"] or None, row["memory_bytes"])
            for row in rows if row["gpu_id"] is not None}


def test_nvidia_has_all_three_and_a_trace_holds_no_uuid(tmp_path):
    machine = Machine(tmp_path, gpus=(FIRST, SECOND))
    for verb in "list", "doctor":
        assert facts(machine.query(verb)) == {(0, UUID + "0", "580.95.05", 8192 * MIB),
                                              (1, UUID + "1", "580.95.05", 8192 * MIB)}
    with machine.recording():
        machine.wait_for(busy_calls=4)
    assert b"5eed0000" not in machine.trace.read_bytes()


def test_unified_memory_has_no_total(tmp_path):
    machine = Machine(tmp_path, total=-NOT_SUPPORTED, lacks=["DeviceGetUUID"])
    assert facts(machine.query("doctor")) == {(0, None, "580.95.05", None)}


def test_amdgpu_has_its_modules_version_or_else_the_kernels(tmp_path):
    def query():
        return facts(harness.query("doctor", "--root", tmp_path))

    desktop.card(tmp_path, "amdgpu", mem_info_vram_used=1, mem_info_vram_total=16 << 30,
                 mem_info_gtt_used=1, mem_info_gtt_total=8 << 30)
    assert query() == {(0, None, None, 16 << 30)}
    harness.write_files(tmp_path, {"proc/sys/kernel/osrelease": "6.12.9"})
    assert query() == {(0, None, "Linux 6.12.9", 16 << 30)}
    desktop.card(tmp_path, "amdgpu", unique_id="0123456789abcdef",
                 **{"driver/module/version": "6.10.5"})
    assert query() == {(0, "GPU-0123456789abcdef", "6.10.5", 16 << 30)}
