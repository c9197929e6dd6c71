"""Records games with one known fault each on the software drivers, and judges the findings.

Other work on the machine takes cores from the games, and is rightly found. So run it on a quiet
one. The traces that were judged wrongly are kept, or all of them with --keep.
"""
import argparse
import collections
import contextlib
import os
import random
import subprocess

from support.harness import BUILD, environment, gputap, summary
from support.known_causes import CAUSES
from support.vulkan import SWIFTSHADER

APIS = ("gl", "vulkan")
FOLDER = BUILD / "trial"


@contextlib.contextmanager
def rival_for_one_core():
    """Gives the words that put a command on the rival's core."""
    pin = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    with subprocess.Popen([*pin, "sh", "-c", "while :; do :; done"]) as rival:
        try:
            yield pin
        finally:
            rival.kill()


def record(api, cause, options, trace):
    env = environment(GALLIUM_DRIVER="softpipe", MESA_SHADER_CACHE_DISABLE="true",
                      VK_ICD_FILENAMES=SWIFTSHADER,
                      PATH=f"{BUILD}/tests/trial:{os.environ['PATH']}")
    with rival_for_one_core() if cause.has_rival else contextlib.nullcontext([]) as prefix:
        gputap("record", "--force", "-o", trace, "--", *prefix, f"{api}-game", *options, env=env)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cause", choices=CAUSES, action="append")
    parser.add_argument("--keep", action="store_true")
    arguments = parser.parse_args()

    FOLDER.mkdir(exist_ok=True)
    cases = [(name, api) for name in arguments.cause or CAUSES for api in APIS]
    right, tried = collections.Counter(), collections.Counter()
    for run in range(arguments.runs):
        name, api = case = cases[run % len(cases)]
        rng = random.Random(f"{arguments.seed} {run}")
        drawn = {"seconds": rng.uniform(2.5, 3.2), **CAUSES[name].options(rng)}
        options = [f"{key}={value:.4g}" for key, value in drawn.items()]
        trace = FOLDER / f"{name}.{api}.{run}.pftrace"
        record(api, CAUSES[name], options, trace)
        result = summary(trace)
        is_right = CAUSES[name].is_told_by(result["findings"])
        tried[case] += 1
        right[case] += is_right
        if not is_right:
            print(trace.name, *options, f"\n  {result['verdict']}",
                  *(f"\n  * {finding['text']}" for finding in result["findings"]), flush=True)
        elif not arguments.keep:
            trace.unlink()

    print(f"\n{'Cause':16}", *(f"{api:>9}" for api in APIS))
    for name in dict(cases):
        print(f"{name:16}", *(f"{right[name, api]} of {tried[name, api]}".rjust(9) for api in APIS))
    print(f"The right finding and no other in {right.total()} of {tried.total()} runs.")


if __name__ == "__main__":
    main()
