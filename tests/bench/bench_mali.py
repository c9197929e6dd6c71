"""CPU for each tick of the daemon on the fake Mali, beside a bare loop that asks for each dump."""
import itertools
import pathlib
import tempfile

from support.fake_mali import FakeKbase
from support.tick_cost import beside_bare_loop

for (product, cores), (counters, goal) in itertools.product([("G715", 7), ("G720", 16)],
                                                            [(None, 0.6), ("*", 2)]):
    with tempfile.TemporaryDirectory() as folder:
        gpus = [FakeKbase(pathlib.Path(folder, name, "root"), product, core_mask=(1 << cores) - 1,
                          l2_slices=4) for name in ("ours", "bare")]
        print(f"Mali-{product} with {cores} cores, {'all' if counters else 'default'} counters",
              "at 1 ms:", beside_bare_loop(gpus, "mali_dumps", "bare_kbase", goal,
                                           counters=counters))
