"""A terminal of the test's own, in tmux, with a shell that tells what a program left behind."""
import os
import pathlib
import shlex
import shutil
import subprocess
import tempfile

import pytest

from support.harness import wait_until

# The shell survives Ctrl-C. `exec` makes the pid that it notes the program's.
SCRIPT = """trap : INT QUIT; stty -g >before; sh -c 'echo $$ >pid; exec "$@"' - {command}
status=$?; stty -g >after; echo "exit $status"; exec cat"""


class Terminal:
    def __init__(self, folder, *command, env=None, size=(80, 24), **variables):
        """Runs the command in `folder`. `variables` are for it alone, as is `env`."""
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")
        self.folder = folder
        self.sockets = tempfile.TemporaryDirectory()  # a socket's path must be short
        changed = {name: value for name, value in (env or {}).items()
                   if os.environ.get(name) != value}
        words = [f"{name}={value}"
                 for name, value in {"LC_ALL": "C.UTF-8", **changed, **variables}.items()]
        script = SCRIPT.format(command=shlex.join(["env", *words, *map(str, command)]))
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", folder, "sh", "-c",
                  script)

    def tmux(self, *arguments, check=True):
        return subprocess.run(
            ["tmux", "-u", "-f", os.devnull, "-S", pathlib.Path(self.sockets.name, "tmux"),
             *map(str, arguments)], check=check, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def wait_for(self, condition):
        """Returns the first screen that has a text, or for which a function is true."""
        screens = []

        def holds():
            screens[:] = [self.screen()]
            return condition(screens[0]) if callable(condition) else condition in screens[0]
        try:
            wait_until(holds)
        except AssertionError:
            raise AssertionError(f"never saw {condition!r}:\n{screens[0]}") from None
        return screens[0]

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def pid(self):
        return int((self.folder / "pid").read_text())

    def is_as_before(self):
        """Once the program has ended: the modes, the cursor and the screen."""
        return ((self.folder / "before").read_text() == (self.folder / "after").read_text() and
                self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}").split() == ["0", "1"])

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.tmux("kill-server", check=False)
        self.sockets.cleanup()
