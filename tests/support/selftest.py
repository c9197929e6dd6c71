"""Runs gputap selftest, and reads its verdicts."""
import json
import subprocess

from support.harness import BUILD

SHORT = "--duration", "1.5s", "--period", "2ms"
WRONG = "off", "dead"
TRIES = 12


def selftest(root, env, *arguments, program=BUILD / "gputap"):
    """Returns the exit status and the report of a short run."""
    result = subprocess.run([program, "selftest", "--root", root, *SHORT, "--format", "json",
                             *map(str, arguments)], env=env, text=True, capture_output=True)
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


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
