"""A machine with NVIDIA's driver, whose NVML is tests/fakes/nvml.c."""
import collections
import struct

from support import harness
from support.fake_device import Cells

MIB = 1 << 20
NOT_SUPPORTED, NO_PERMISSION, GPU_IS_LOST, UNKNOWN = 3, 4, 15, 999
FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"

# `kind` is the list that it is in: C(ompute), G(raphics) or M(PS).
Process = collections.namedtuple("Process", "kind pid bytes instance sm memory encoder decoder",
                                 defaults=(-1, 0, 0, 0, 0))

READINGS = dict(
    busy=61, memory_busy=23, graphics_mhz=1410, sm_mhz=1405, memory_mhz=5001, video_mhz=1275,
    total=8192 * MIB, reserved=200 * MIB, used=5000 * MIB, power_mw=120_500, instant_mw=131_250,
    limit_mw=250_000, celsius=64, memory_celsius=71, reasons=0, p_state=2, encoder=12, decoder=34,
    jpeg=5, optical_flow=6, fan=45, energy_mj=9_000_000_500, generation=4, lanes=16, sent_kb=300,
    received_kb=7000, mig=-NOT_SUPPORTED, gpm=0, event_types=0xff9f, corrected=17, uncorrected=2,
    corrected_rows=3, uncorrected_rows=1)


class Machine:
    def __init__(self, folder, gpus=(FIRST,), name="NVIDIA Test GPU", lacks=(), **readings):
        """`lacks` names functions that the library does not export."""
        self.root = folder / "root"
        self.trace = folder / "run.pftrace"
        self.cells = Cells(self.root)
        self.set(**{**READINGS, **readings})
        self.set_processes()
        self.raise_xids()
        for address in gpus:
            self.write({
                f"/sys/bus/pci/drivers/nvidia/{address}/uevent": "DRIVER=nvidia\nPCI_ID=10DE:2330",
                f"/proc/driver/nvidia/gpus/{address}/power": "Runtime D3 status:  ?"})

        library = (harness.BUILD / "tests/fakes/nvml.so").read_bytes()
        for function in lacks:
            library = library.replace(f"nvml{function}\0".encode(), f"gone{function}\0".encode())
        self.library = folder / "libnvidia-ml.so.1"
        self.library.write_bytes(library)
        self.env = harness.environment(LD_LIBRARY_PATH=folder, FAKE_ROOT=self.root,
                                       FAKE_NVML_NAME=name)

    def write(self, files):
        harness.write_files(self.root, files)

    def set(self, **cells):
        for name, value in cells.items():
            self.cells[name] = value

    def set_processes(self, *processes):
        new = self.root / "processes.new"
        new.write_bytes(b"".join(struct.pack("8q", ord(p.kind), *p[1:]) for p in processes))
        new.replace(self.root / "processes")

    def raise_xids(self, *xids, minor=0):
        with open(self.root / "xids", "ab") as file:
            file.write(b"".join(struct.pack("2q", minor, xid) for xid in xids))

    def query(self, verb):
        return harness.query(verb, "--root", self.root, env=self.env)

    def record(self, *arguments, **options):
        return harness.record(self.root, self.trace, *arguments, env=self.env, **options)

    def recording(self, *arguments):
        return harness.recording(self.root, self.trace, *arguments, env=self.env)

    def wait_for(self, **calls):
        """Until each tally has risen by so much."""
        goals = {name: self.cells[name] + more for name, more in calls.items()}
        harness.wait_until(lambda: all(self.cells[name] >= goal for name, goal in goals.items()))
