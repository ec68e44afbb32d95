// The start and the end of the check, which is also where an error or an abort comes by.
#pragma once

#include "wrappers/check/call.hpp"

namespace mpimux::check {

void initialises();
void initialised(Call& call);
void opened_session(const MPI_Session* session);
void finalises(Call& call);
void finalised();
void aborts();

// The world has a handler of the checker's in place of MPI_ERRORS_ARE_FATAL, which the program never sees.
void sets_handler(Call& call, MPI_Comm comm, MPI_Errhandler& handler);
void got_handler(MPI_Errhandler* handler);

}  // namespace mpimux::check
