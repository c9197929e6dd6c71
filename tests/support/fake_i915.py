"""An integrated Intel GPU with an OA unit, for tests/fakes/i915_oa.c and IGT's real library."""
import collections
import ctypes
import functools

import pytest

from support.desktop import CARD, DEVICE, add_render_node, card, faked, i915_gt
from support.fake_device import Cells, Workload
from support.harness import write_files

LIBRARY = "libi915_perf.so.1.5"
PARANOID = "proc/sys/dev/i915/perf_stream_paranoid"
IDLE_HZ, BUSY_HZ = 0.3e9, 1.2e9

Chip = collections.namedtuple("Chip", "pci_id gen subslices")
CHIPS = {
    "Broadwell": Chip(0x1616, 80, 3), "Skylake": Chip(0x1912, 90, 3),
    "Ice Lake": Chip(0x8a52, 110, 8), "Tiger Lake": Chip(0x9a49, 120, 6),
    "Alder Lake": Chip(0x46a6, 120, 6), "DG2": Chip(0x56a5, 125, 8),
    "Meteor Lake": Chip(0x7d55, 127, 8)}


@functools.cache
def _has_library():
    try:
        return bool(ctypes.CDLL(LIBRARY))
    except OSError:
        return False


class FakeI915:
    """It starts out awake and idle, and its user has CAP_PERFMON."""

    def __init__(self, root, chip=CHIPS["Tiger Lake"], needs_library=True):
        if needs_library and not _has_library():
            pytest.skip(f"{LIBRARY}, of intel-gpu-tools, is not installed")
        add_render_node(i915_gt(card(root, "i915", f"8086:{chip.pci_id:04x}", "0000:00:02.0")))
        (root / CARD / "metrics").mkdir()
        write_files(root, {PARANOID: 1})
        self.root, self.chip, self.cells, self.work = root, chip, Cells(root), Workload(root)
        self.env = faked(root, "i915_oa", FAKE_CHIP=chip.pci_id, FAKE_GEN=chip.gen,
                         FAKE_SUBSLICES=chip.subslices)
        self.give_perfmon(True)
        self.sleep(False)

    def give_perfmon(self, has_it):
        self.cells["has_perfmon"] = has_it
        write_files(self.root, {"proc/self/status": f"Name:\tgputap\nCapEff:\t{has_it << 38:016x}"})

    def sleep(self, is_asleep):
        write_files(self.root, {
            f"{DEVICE}/power/runtime_status": "suspended" if is_asleep else "active"})
