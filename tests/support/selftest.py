"""Reads the verdicts of gputap selftest."""
WRONG = "off", "dead"

# What it says when the load or the recorder was held up.
HELD_UP = {"the frame times varied too much", "its values came too seldom", "it had gaps meanwhile",
           "other work adds too much", "the GPU is too busy", "it had no value meanwhile",
           "the run is too short for a driver that reports late", "the frames were too short"}
TRIES = 12


def verdicts(report):
    """By key. Of a key's several checks, the worst that was judged counts."""
    order = ["not_judged", "right", *WRONG]
    checks = sorted(report["checks"], key=lambda check: order.index(check["verdict"]))
    return {check["key"]: check["verdict"] for check in checks}


def conclusive(run, wanted):
    """Repeats `run`, which gives an exit status and a report, until each wanted verdict has come.

    On a loaded machine a run may leave a figure unjudged. No run may give a false verdict.
    """
    missing = {*wanted}
    for _ in range(TRIES):
        status, report = run()
        found = verdicts(report)
        for check in report["checks"]:
            if check["verdict"] != "not_judged":
                assert check["verdict"] == wanted.get(check["key"], "right"), check
        assert status == (3 if {*found.values()} & {*WRONG} else
                          0 if "right" in found.values() else 4)
        missing -= {key for key in found if found[key] != "not_judged"}
        if not missing:
            return report
    raise AssertionError(f"{missing} were never judged: {report}")
