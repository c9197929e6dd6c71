"""Speaks the frame protocol of probes/app/transport/protocol.h, as an app would or as none should."""
import fcntl
import mmap
import os
import socket
import struct
import time

RING_MAGIC = 0x31525447
RING_RECORDS = 16384
RECORD = struct.Struct("=5qIHH48s")
WRITTEN, DROPPED, READ, IS_UNWANTED, PROCESS_NAME, RECORDS = 4, 8, 12, 16, 20, 792
UNFINISHED_SINCE = 280
RING_SIZE = RECORDS + RING_RECORDS * RECORD.size


def now_ns():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def frame_record(begin_ns, cpu_ns=0, gpu_ns=0, interval_ns=-1, stream=0, name=b"", layer=False):
    return RECORD.pack(begin_ns, cpu_ns, -1, gpu_ns, interval_ns, stream, 0, layer, name)


def connect(name):
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.connect("\0" + name[1:])
    return connection


def is_hung_up(connection):
    try:
        return connection.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionResetError:
        return True


class Ring:
    """An app's end of the shared memory, already handed to the recorder."""

    def __init__(self, socket_name, size=RING_SIZE, seals=fcntl.F_SEAL_SHRINK):
        with open(os.memfd_create("ring", os.MFD_ALLOW_SEALING), "r+b") as file:
            file.truncate(size)
            fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
            self.memory = mmap.mmap(file.fileno(), size)
            self[0] = RING_MAGIC
            struct.pack_into("3s", self.memory, PROCESS_NAME, b"app")
            self.connection = connect(socket_name)
            socket.send_fds(self.connection, [b"\0"], [file.fileno()])

    def __getitem__(self, offset):
        return struct.unpack_from("=I", self.memory, offset)[0]

    def __setitem__(self, offset, value):
        self.memory[offset:offset + 4] = struct.pack("=I", value % 2**32)

    def write(self, record):
        at = RECORDS + self[WRITTEN] % RING_RECORDS * RECORD.size
        self.memory[at:at + RECORD.size] = record
        self[WRITTEN] += 1

    def set_unfinished(self, since_ns):
        struct.pack_into("=q", self.memory, UNFINISHED_SINCE, since_ns)

    def is_drained(self):
        return self[READ] == self[WRITTEN]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.connection.close()
        self.memory.close()
