"""Runs gputap selftest, and reads its verdicts."""
import json
import subprocess

from support.harness import BUILD, Daemon

SHORT = "--duration", "1.5s", "--period", "2ms"
WRONG = "off", "dead"
TRIES = 12


def selftest(root, env, *arguments, program=BUILD / "gputap"):
    """Returns the exit status and the report of a short run. `root` may be a Daemon."""
    where = ("--socket", root.socket) if isinstance(root, Daemon) else ("--root", root)
    result = subprocess.run([program, "selftest", *where, *SHORT, "--format", "json",
                             *map(str, arguments)], env=env, text=True, capture_output=True)
    assert result.stdout, f"exit {result.returncode}\n{result.stderr}"
    return result.returncode, json.loads(result.stdout)


def verdicts(report):
    """By key. Of a key's several checks, the worst that was judged counts."""
    order = ["not_judged", "right", *WRONG]
    checks = sorted(report["checks"], key=lambda check: order.index(check["verdict"]))
    return {check["key"]: check["verdict"] for check in checks}


def conclusive(run, wanted):
    """Repeats `run`, which gives an exit status and a report, until each wanted verdict has come.

    On a loaded machine a run may leave a figure unjudged. No run may give a false verdict.
    Returns the last report, with the latest judged check of each key in "judged".
    """
    judged = {}
    for _ in range(TRIES):
        status, report = run()
        for check in report["checks"]:
            if check["verdict"] != "not_judged":
                assert check["verdict"] == wanted.get(check["key"], "right"), check
                judged[check["key"]] = check
        found = {*verdicts(report).values()}
        assert status == (3 if found & {*WRONG} else 0 if "right" in found else 4)
        if judged.keys() >= wanted.keys():
            return report | {"judged": judged}
    raise AssertionError(f"{wanted.keys() - judged.keys()} were never judged: {report}")
