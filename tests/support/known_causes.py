"""The faults of the trial's game, and the finding that each must get."""
import dataclasses
import re
from collections.abc import Callable


@dataclasses.dataclass
class Cause:
    options: Callable   # of the game, drawn from a random.Random
    kind: str = ""      # of its one finding; empty for none
    words: str = ""     # a pattern that the finding's text must have
    has_rival: bool = False

    def is_told_by(self, findings):
        return [finding["kind"] for finding in findings] == ([self.kind] if self.kind else []) \
            and all(re.search(self.words, finding["text"]) for finding in findings)


def hitches(name):
    return lambda rng: {"fps": rng.uniform(40, 60), "hitch_every_s": rng.uniform(0.4, 0.7),
                        name: rng.uniform(45, 120)}


CAUSES = {
    "steady": Cause(lambda rng: {"fps": rng.choice([30, 60, 72]), "main_ms": rng.uniform(0, 5)}),
    "limiter": Cause(lambda rng: {"fps": rng.uniform(14, 59.5), "main_ms": rng.uniform(0, 5)}),
    "main-thread": Cause(lambda rng: {"fps": 60, "main_ms": rng.uniform(18, 45)},
                         "cpu_bound", "main thread"),
    "worker": Cause(lambda rng: {"fps": 60, "worker_ms": rng.uniform(18, 45)},
                    "cpu_bound", "thread physics"),
    "rival": Cause(lambda rng: {"fps": 60, "main_ms": rng.uniform(10, 14)},
                   "other_process", "waited for a core", has_rival=True),
    "sleep-hitches": Cause(hitches("sleep_ms"), "stutter", "went to waiting"),
    "work-hitches": Cause(hitches("work_ms"), "stutter", "CPU work"),
    "compile-hitches": Cause(hitches("compile_ms"), "stutter", "went to compiling"),
    "more-pixels": Cause(lambda rng: {"fps": 60, "seconds": rng.uniform(3.4, 4),
                                      "layers_later": rng.randint(8, 30)}, "more_work"),
    "leak": Cause(lambda rng: {"fps": rng.uniform(40, 60), "seconds": rng.uniform(6.2, 6.6),
                               "leaks": rng.randint(1, 2)}, "memory_growth"),
}
