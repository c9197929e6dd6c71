"""Speaks the protocol of probes/app/transport/protocol.h, as an app would or as none should."""
import fcntl
import mmap
import os
import socket
import struct
import time

RING_MAGIC, BATCH_MAGIC = 0x32525447, 0x32425447
RING_RECORDS = 32768
RECORD = struct.Struct("=4B2HiII4x5q96s")
WRITTEN, DROPPED, READ, IS_UNWANTED, PROCESS_NAME = 4, 8, 12, 16, 20
GL_ORIGINS, UNFINISHED_SINCE, RECORDS = 276, 288, 800
RING_SIZE = RECORDS + RING_RECORDS * RECORD.size

FRAME, SUBMISSION, PASS, DISPATCH, RENDERER, DRIVER = 0, 1, 2, 3, 0x80, 0x81
GL, VULKAN = 0, 1
LAYER, LIBRARY, UNDER_GL, OFF_SCREEN = 0, 1, 2, 3


def now_ns():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def frame_record(begin_ns, cpu_ns=0, gpu_ns=0, interval_ns=-1, stream=0, name=b"", *, kind=None,
                 api=GL, origin=LIBRARY, no_gpu=0, queue=0, tid=0, number=0, submission=0,
                 gpu_begin_ns=-1, thread_cpu_ns=-1, compile_ns=-1, statistics=(-1, -1, -1, -1)):
    if kind is None:
        kind = FRAME if stream < 64 else PASS
    rest = (struct.pack("=2q", thread_cpu_ns, compile_ns) if kind == FRAME else
            struct.pack("=4q", *statistics) + name)
    return RECORD.pack(kind, api, origin, no_gpu, stream, queue, tid, number, submission, begin_ns,
                       cpu_ns, gpu_begin_ns, gpu_ns, interval_ns, rest)


def text_record(kind, text, stream=0, api=GL, origin=LIBRARY):
    """A stream's RENDERER or DRIVER."""
    return RECORD.pack(kind, api, origin, 0, stream, *[0] * 9, text)


def batch(pid, name, records, magic=BATCH_MAGIC):
    """A part of an Android app's file."""
    return struct.pack("=3Ii112s", magic, len(records), 0, pid, name) + b"".join(records)


def read_batches(path, kind, api):
    """The fields of each such record in an Android app's file, which may be growing."""
    data, records = path.read_bytes(), []
    while len(data) >= 128:
        magic, count = struct.unpack_from("=2I", data)
        end = 128 + count * RECORD.size
        assert magic == BATCH_MAGIC
        records += RECORD.iter_unpack(data[128:end] if end <= len(data) else b"")
        data = data[end:]
    return [record for record in records if record[:2] == (kind, api)]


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

    def __init__(self, socket_name, size=RING_SIZE, seals=fcntl.F_SEAL_SHRINK, magic=RING_MAGIC,
                 command_id=0, gl_origins=0):
        with open(os.memfd_create("ring", os.MFD_ALLOW_SEALING), "r+b") as file:
            file.truncate(size)
            fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
            self.memory = mmap.mmap(file.fileno(), size)
            self[0] = magic
            struct.pack_into("=IQ", self.memory, GL_ORIGINS, gl_origins, command_id)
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

    def set_unfinished(self, since_ns, stream=0):
        struct.pack_into("=q", self.memory, UNFINISHED_SINCE + 8 * stream, since_ns)

    def is_drained(self):
        return self[READ] == self[WRITTEN]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.connection.close()
        self.memory.close()
