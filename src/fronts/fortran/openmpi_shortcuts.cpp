// The shortcuts from Fortran to Open MPI's ABI.
#include "fronts/fortran/shortcut_code.hpp"

template void mpimux::fortran::fill_shortcuts<abi::OpenMpi>(const core::Connection& connection, Forms& forms);
