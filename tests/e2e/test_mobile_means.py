"""The property of support/means.py, for Adreno and Mali."""
import time

import pytest

from support import means
from support.adreno_expected import expected_counters
from support.fake_adreno import CLOSED_ON_RETAIL, SYSFS, FakeKgsl, FakeMsm
from support.fake_device import Workload, refusing
from support.fake_gpu import averages, recording, wait_for
from support.fake_mali import JM_KINSTR, JM_VINSTR, FakeKbase, FakePanfrost, rate
from support.harness import write_files
from support.trace import Trace


class Adreno(means.Adapter):
    def __init__(self, gpu):
        self.gpu, self.root, self.env, self.set_load = gpu, gpu.root, gpu.env, gpu.set_load
        self.rates = expected_counters(gpu.chip, 100) | {"GPU busy": 100}

    def done(self):
        seconds = self.gpu.worked_seconds()
        return {name: self.rates[name] * seconds for name in self.names}

    def reset(self):
        self.gpu.cells["faults"] += 1


class Kgsl(Adreno):
    names = ("GPU busy", "GPU utilization", "Vertices", "Memory read bandwidth")
    closable = (f"{SYSFS}/gpu_clock_stats", f"{SYSFS}/reset_count")
    forgets = False

    def __init__(self, root):
        super().__init__(FakeKgsl(root, load=0))
        self.gpu.cells["forgets_in_slumber"] = self.forgets
        self.gpu.cells["starts_with_a_job"] = 1

    def sleep(self, is_asleep):
        """The GPU slumbers by itself, if gputap lets it."""


class KgslThatForgets(Kgsl):
    """In runs this short, a reset would leave no mean to check."""
    forgets, reset, closable = True, None, ()


class RetailKgsl(Kgsl):
    """Its `GPU busy` comes in windows of a second, too long for these runs."""
    names = ("GPU active cycles", "Vertices", "Memory read bandwidth")
    closed, closable = CLOSED_ON_RETAIL, ()


class RetailKgslThatForgets(RetailKgsl):
    forgets, reset = True, None


class Msm(Adreno):
    names = ("GPU utilization", "Vertices")

    def __init__(self, root):
        super().__init__(FakeMsm(root, load=0))

    def sleep(self, is_asleep):
        if is_asleep:
            time.sleep(0.066)  # the driver's autosuspend delay
        self.gpu.suspend(is_asleep)


class Mali(means.Adapter):
    def __init__(self, mali):
        self.mali, self.root, self.env = mali, mali.root, mali.env
        self.work = Workload(mali.root)
        self.set_load = self.work.set
        mali.cells["mali_has_workload"] = 1

    def done(self):
        seconds = self.work.seconds()
        return {"GPU active cycles": rate("FRONTEND", 6) * seconds,
                "Memory read bandwidth": 2 * 16 * rate("MEMORY", 32) * seconds}

    def reset(self):
        self.mali.cells["mali_resetting"] = 1
        time.sleep(0.02)
        self.mali.cells["mali_resetting"] = 0


class Vinstr(Mali):
    def __init__(self, root):
        super().__init__(FakeKbase(root, "G78", JM_VINSTR))


class Kinstr(Mali):
    def __init__(self, root):
        super().__init__(FakeKbase(root, "G78", JM_KINSTR))


class Batched:
    """At these periods the driver times the dumps."""
    periods_ms = (1, 2, 3)

    def reset(self):
        self.mali.cells["mali_resetting"] = 1
        wait_for(self.mali, "mali_readers_started", 1)
        self.mali.cells["mali_resetting"] = 0


class BatchedVinstr(Batched, Vinstr):
    pass


class BatchedKinstr(Batched, Kinstr):
    pass


class Panfrost(Mali):
    def __init__(self, root):
        super().__init__(FakePanfrost(root, "G78"))
        self.power = f"{self.mali.device}/power"
        write_files(root, {f"{self.power}/control": "auto",
                           f"{self.power}/autosuspend_delay_ms": 50})
        self.sleep(False)

    def sleep(self, is_asleep):
        """Counting holds the GPU awake."""
        is_asleep = is_asleep and not self.mali.cells["mali_held_awake"]
        write_files(self.root,
                    {f"{self.power}/runtime_status": "suspended" if is_asleep else "active"})


ADAPTERS = [Kgsl, KgslThatForgets, RetailKgsl, RetailKgslThatForgets, Msm, Vinstr, Kinstr, Panfrost,
            BatchedVinstr, BatchedKinstr]


# Each takes every other seed, to keep the run short.
@pytest.mark.parametrize("adapter, seed", [(adapter, seed) for i, adapter in enumerate(ADAPTERS)
                                           for seed in means.SEEDS[i % 2::2]])
def test_means_are_what_the_gpu_did(tmp_path, adapter, seed):
    means.check(adapter(tmp_path / "root"), seed)


@pytest.mark.parametrize("adapter", [Kgsl, KgslThatForgets, RetailKgslThatForgets])
def test_an_adreno_that_slumbers_between_bursts_has_means(tmp_path, adapter):
    adreno = adapter(tmp_path)
    gpu = adreno.gpu
    gpu.env = refusing(gpu.root, *adreno.closed, env=gpu.env)
    with recording(gpu, "--counters", ",".join(adreno.names)) as path:
        wait_for(gpu, "reads" if adreno.closed else "busy_reads", 8)
        for _ in range(3):
            gpu.set_load(100)
            time.sleep(0.3)
            gpu.set_load(0)
            time.sleep(0.43)
    assert adreno.closed or gpu.cells["slumbers"] >= 3

    trace, found = Trace(path), averages(path)
    for name, amount in adreno.done().items():
        samples = trace.samples(name)
        mean = amount / (samples[-1][0] - samples[0][0]) * 1e9
        assert found[name] == pytest.approx(mean, rel=0.03), name
