"""Calls MPI from two lines of a script."""
from mpi4py import MPI


def reduce() -> None:
    MPI.COMM_WORLD.allreduce(1)


MPI.COMM_WORLD.Barrier()
reduce()
