"""Whom an app sends its frames to. The test becomes other users, so it needs root."""
import os
import shutil
import socket
import subprocess
import tempfile

import pytest

from support.harness import BUILD, environment
from support.system import need_namespaces, need_programs

APP_USER, SERVICE_USER = 1000, 987


def listen_as(uid, name):
    """A socket's peer is whoever called listen."""
    server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
    server.bind("\0" + name[1:])
    os.seteuid(uid)
    try:
        server.listen()
    finally:
        os.seteuid(0)
    return server


@pytest.mark.parametrize("uid, is_trusted", [
    (0, True), (APP_USER, True), (SERVICE_USER, True),
    (33, False), (1001, False), (60100, False), (65534, False), (1234500, False)])
def test_an_app_sends_only_to_root_itself_or_the_service(uid, is_trusted):
    need_namespaces("--mount")
    need_programs("setpriv")
    name = f"@gputap-test-{os.urandom(8).hex()}"
    with tempfile.TemporaryDirectory() as folder, listen_as(uid, name) as server:
        os.chmod(folder, 0o755)
        for file in "tests/gl/null_app", "tests/gl/libnull-gl.so", "libgputap-layer.so":
            shutil.copy(BUILD / file, folder)
        with open(f"{folder}/passwd", "w") as file:
            file.write(f"gputap2:x:1001:1::/:\ngputap:x:{SERVICE_USER}:1::/:\n")
        subprocess.run(
            ["unshare", "--mount", "sh", "-ec", f"""
                mount --bind passwd /etc/passwd
                exec setpriv --reuid {APP_USER} --clear-groups \\
                    env LD_PRELOAD=./libgputap-layer.so ./null_app 1000 1"""],
            cwd=folder, env=environment(GPUTAP_FRAMES=name), check=True, stdout=subprocess.DEVNULL)
        with server.accept()[0] as connection:
            assert bool(connection.recv(1)) == is_trusted
