"""Gives each function that can end in a jump one bad argument at a time. A jump is safe only if the back end passes every
error to a handler. Arguments: libmpi_abi.so.1, functions.def and the generated adapters."""
import ctypes
import os
import re
import signal
import sys
from pathlib import Path

WORLD, SELF, INFO_NULL = (ctypes.c_void_p(value) for value in (0x101, 0x102, 0x130))
HANDLED, ESCAPED = 41, 42
BAD = {"Comm": [0x100], "Win": [0x110], "Datatype": [0x200], "Op": [0x20, 0x38], "Group": [0x108]}

mpi = ctypes.CDLL(sys.argv[1], mode=ctypes.RTLD_GLOBAL)
seen = []
note = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(lambda handle, code: seen.append(code))
handler, window, group, memory = (ctypes.c_void_p() for _ in range(4))
mpi.MPI_Init(None, None)
mpi.MPI_Win_allocate(ctypes.c_long(4096), 1, INFO_NULL, WORLD, ctypes.byref(memory), ctypes.byref(window))
mpi.MPI_Comm_group(WORLD, ctypes.byref(group))
mpi.MPI_Comm_create_errhandler(note, ctypes.byref(handler))
for comm in WORLD, SELF:
    mpi.MPI_Comm_set_errhandler(comm, handler)
mpi.MPI_Win_create_errhandler(note, ctypes.byref(handler))
mpi.MPI_Win_set_errhandler(window, handler)
good = {"Comm": WORLD.value, "Win": window.value, "Datatype": 0x209, "Op": 0x21, "Group": group.value, "Count": 1}


def outcome(name, arguments):
    """In a child, since the call may crash or wait for ever."""
    child = os.fork()
    if child == 0:
        os.close(2)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        for each in signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS:
            signal.signal(each, signal.SIG_DFL)
        code = getattr(mpi, "MPI_" + name)(*map(ctypes.c_long, arguments))
        os._exit(HANDLED if seen else ESCAPED if code != 0 else 0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


jumping = set(re.findall(r"address_of\((\w+)_jump", Path(sys.argv[3]).read_text()))
handled = 0
for name, text in re.findall(r"^(\w+)(?: \+c)?  (.*(?:\n +.*)*)", Path(sys.argv[2]).read_text(), re.M):
    if name not in jumping:
        continue
    parameters = re.findall(r"\w+: ([a-z ]*)([A-Z]\w+)(\[)?", text)
    rooms = [ctypes.create_string_buffer(4096) if array or "out" in marks or re.search("Buffer|Status|String|Memory|Location", kind) else None
             for marks, kind, array in parameters]
    usual = [good.get(kind, 0) if room is None else ctypes.addressof(room) for room, (_, kind, _) in zip(rooms, parameters)]
    for place, (_, kind, _) in enumerate(parameters):
        for value in BAD.get(kind, [-7, 99]) if rooms[place] is None else [0]:
            result = outcome(name, usual[:place] + [value] + usual[place + 1:])
            handled += result == HANDLED
            if result == ESCAPED:
                print(f"no handler saw the error of MPI_{name} with {value} as argument {place + 1}")
print(handled, flush=True)
mpi.MPI_Win_free(ctypes.byref(window))
mpi.MPI_Finalize()
