/* A library that is no MPI and no wrapper. */
int helper_of_fake_mpi(void) { return 0; }
