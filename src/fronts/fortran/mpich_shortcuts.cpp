// The shortcuts from Fortran to MPICH's ABI.
#include "fronts/fortran/shortcut_code.hpp"

template void mpimux::fortran::fill_shortcuts<abi::Mpich>(const core::Connection& connection, Forms& forms);
