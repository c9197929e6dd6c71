"""CPU for each tick of the daemon on the fake Adreno, beside a bare loop with the same calls."""
import pathlib
import tempfile

from support.fake_adreno import FakeKgsl
from support.tick_cost import beside_bare_loop

for chip in "650", "740":
    with tempfile.TemporaryDirectory() as folder:
        gpus = [FakeKgsl(pathlib.Path(folder, name, "root"), chip) for name in ("ours", "bare")]
        figures = beside_bare_loop(gpus, "reads", "bare_kgsl", 1.25,
                                   lambda: [1_000_000, *gpus[0].reserved()])
        countables = len(gpus[0].reserved()) // 2
        print(f"Adreno {chip}, default counters ({countables} countables) at 1 ms:", figures)
