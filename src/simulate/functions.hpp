// The MPI that the ranks' copies of mpimux get: SimGrid's, in its own ABI, made to do what the standard says.
#pragma once

#include "simulate/simgrid.hpp"

namespace mpimux::simulate {

Table functions_for_ranks();

// Its parts. Each changes entries of the table.
void repair_functions(Table& functions);
void replace_datatypes(Table& functions);
void replace_requests(Table& functions);
void separate_shared_objects(Table& functions);

// The first thing that MPI_Finalize does.
void delete_attributes_of_self();

// For the request of a collective or of a one-sided call, which may be null.
MPI_Request adopt_request(MPI_Request inner);

// Calls the handler of the world, and returns SimGrid's code.
int raise_error(int standard_class);

// The bytes of a datatype's data.
MPI_Count size_of(MPI_Datatype type);
bool is_derived(MPI_Datatype type);
// Keep it usable though the program has freed it.
void hold_datatype(MPI_Datatype type);
int release_datatype(MPI_Datatype type);

}  // namespace mpimux::simulate
