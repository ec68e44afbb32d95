"""Opens an MPI by its name and asks for its ABI, as mpi4py's wheels and MPI.jl do."""
import ctypes
import sys

mpi = ctypes.CDLL(sys.argv[1], mode=ctypes.RTLD_GLOBAL)
number = ctypes.c_int(-1)
if hasattr(mpi, "MPI_Abi_get_version"):
    mpi.MPI_Abi_get_version(ctypes.byref(number), ctypes.byref(ctypes.c_int()))
if number.value > 0:
    abi, world = "standard", ctypes.c_void_p(0x101)
elif hasattr(mpi, "ompi_mpi_comm_world"):
    abi, world = "openmpi", ctypes.byref(ctypes.c_char.in_dll(mpi, "ompi_mpi_comm_world"))
else:
    abi, world = "mpich", ctypes.c_int(0x44000000)

version = ctypes.create_string_buffer(8192)
mpi.MPI_Init(None, None)
mpi.MPI_Get_library_version(version, ctypes.byref(number))
mpi.MPI_Comm_size(world, ctypes.byref(number))
sys.stdout.write(f"{abi} ABI, {number.value} ranks on {version.value.decode().splitlines()[0]}\n")
mpi.MPI_Finalize()
