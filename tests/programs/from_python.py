"""Uses the front library, whose path is the argument, opened RTLD_LOCAL and closed again."""
import _ctypes
import ctypes
import sys

mpi = ctypes.CDLL(sys.argv[1], mode=ctypes.RTLD_LOCAL)
size = ctypes.c_int()
mpi.MPI_Init(None, None)
_ctypes.dlclose(mpi._handle)
mpi.MPI_Comm_size(ctypes.c_void_p(0x101), ctypes.byref(size))
sys.stdout.write(f"python sees {size.value}\n")
sys.exit(mpi.MPI_Finalize())
