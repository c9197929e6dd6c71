"""A daemon that writes a file for node_exporter, and a reader of that file."""
import contextlib
import re

from support import harness

LABEL = r'(\w+)="((?:[^"\\\n]|\\["\\n])*)"'
SERIES = re.compile(rf"gputap_(\w+)(?:\{{((?:{LABEL},?)+)\}})? (?P<value>\S+)")

# What a process may call itself. The file has "?" for what a terminal would act on.
ODD_NAME = b'a"b\\c\n}{,\x1b[2J\xff\xc3\xa9'
ODD_NAME_IN_FILE = 'a"b\\c?}{,?[2J?é'


class Metrics:
    """Each series of one version of the file, by its name without `gputap_`."""

    def __init__(self, text):
        self.text, self.series = text, {}
        for line in text.splitlines():
            if not line.startswith("#"):
                match = SERIES.fullmatch(line)
                labels = {name: re.sub(r"\\(.)", r"\1", value)
                          for name, value in re.findall(LABEL, match[2] or "")}
                self.series.setdefault(match[1], []).append((labels, float(match["value"])))

    def labels(self, name):
        return [labels for labels, _ in self.series.get(name, [])]

    def get(self, name, **wanted):
        """The value of the one series with these labels, or None."""
        values = [value for labels, value in self.series.get(name, [])
                  if all(labels.get(key) == str(text) for key, text in wanted.items())]
        assert len(values) <= 1
        return values[0] if values else None


class Exporter(harness.Daemon):
    def __init__(self, folder, gpu, *arguments, path=None, **options):
        self.path = path or folder / "gputap.prom"
        super().__init__(folder, "--root", gpu.root, "--prometheus-file", self.path,
                         "--prometheus-period", "100ms", *arguments, env=gpu.env, **options)

    def metrics(self, condition):
        """Waits for a version of the file that meets the condition."""
        def check():
            with contextlib.suppress(FileNotFoundError):
                metrics = Metrics(self.path.read_text())
                return condition(metrics) and metrics
        return harness.wait_until(check)


def add_process(machine, pid, name, uid=0, cgroup="0::/"):
    machine.write({f"proc/{pid}/cmdline": name + b"\0--flag\0", f"proc/{pid}/cgroup": cgroup,
                   f"proc/{pid}/status": f"Name:\tx\nUid:\t{uid}\t0\t0\t0\nGid:\t7\t7\t7\t7"})
