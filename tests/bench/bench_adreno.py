"""CPU for each tick of the daemon on the fake Adreno, beside a bare loop with the same calls."""
import pathlib
import tempfile

from support.fake_adreno import FakeKgsl
from support.tick_cost import beside_bare_loop


def reserved(gpu):
    """The group and countable of each slot that the daemon reserved."""
    return (gpu.root / "reserved.txt").read_text().split()


for chip in "650", "740":
    with tempfile.TemporaryDirectory() as folder:
        gpus = [FakeKgsl(pathlib.Path(folder, name, "root"), chip) for name in ("ours", "bare")]
        figures = beside_bare_loop(gpus, "reads", "bare_kgsl", 1.25,
                                   lambda: ["1000000", *reserved(gpus[0])])
        countables = len(reserved(gpus[0])) // 2
        print(f"Adreno {chip}, default counters ({countables} countables) at 1 ms:", figures)
