// The shortcuts from Fortran to MPICH's ABI.
#include "fortran/shortcut_code.hpp"

template void mpimux::fortran::install_shortcuts<abi::Mpich>(const AdapterState& state);
