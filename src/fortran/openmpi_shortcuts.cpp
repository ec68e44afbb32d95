// The shortcuts from Fortran to Open MPI's ABI.
#include "fortran/shortcut_code.hpp"

template void mpimux::fortran::install_shortcuts<abi::OpenMpi>(const AdapterState& state);
