// Open MPI's predefined objects, whose addresses are its handles. A program copies each into its own memory,
// so the sizes have to be the real ones. They lie in a library of their own, behind a real Open MPI if that
// is the back end.
#include <mpi.h>

namespace size {
constexpr int Group = 256, Info = 256, Request = 256, Message = 256;
constexpr int Comm = 512, Datatype = 512, Win = 512, Session = 512;
constexpr int Errhandler = 1024, File = 1536, Op = 2048;
}  // namespace size

#define MPIMUX_OBJECT(Kind, object) alignas(8) MPIMUX_PUBLIC char object[size::Kind];
#define MPIMUX_KIND(kind)
#define MPIMUX_MPICH_HANDLE(...)
#define MPIMUX_OPENMPI_HANDLE(Kind, name, object, value) MPIMUX_OBJECT(Kind, object)
#include "generated/handles.inc"

// Those that only some builds have.
MPIMUX_OBJECT(Datatype, ompi_mpi_integer16)
MPIMUX_OBJECT(Datatype, ompi_mpi_real2)
MPIMUX_OBJECT(Datatype, ompi_mpi_complex4)
