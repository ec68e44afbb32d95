"""Spack's recipe for mpimux. It builds the checkout that it lies in."""

from pathlib import Path
from typing import Any

from spack.package import CMakePackage, depends_on, find_libraries, license, provides, version


class Mpimux(CMakePackage):
    """One binary for every MPI: a forwarding layer with the MPI 5.0 standard ABI.

    It needs no MPI to be built. Load one, or name it in MPI_DLL_NAME, to run a program.
    """

    git = Path(__file__).resolve().parents[4].as_uri()

    license("MIT")
    version("main", branch="main")
    provides("mpi@:5.0")

    for language in ("c", "cxx", "fortran"):
        depends_on(language, type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("cli11@2:", type="build")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("utf8cpp", type="build")
    depends_on("elfutils")
    depends_on("fmt@8:")
    depends_on("otf2@3:")
    depends_on("pugixml")

    def setup_dependent_package(self, module: Any, dependent_spec: Any) -> None:
        self.spec.mpicc = self.prefix.bin.mpicc
        self.spec.mpicxx = self.prefix.bin.mpicxx
        self.spec.mpifc = self.spec.mpif77 = self.prefix.bin.mpifort

    def setup_dependent_build_environment(self, env: Any, dependent_spec: Any) -> None:
        compilers = dependent_spec.package.module
        for variable, name in (("MPIMUX_CC", "spack_cc"), ("MPIMUX_CXX", "spack_cxx"), ("MPIMUX_FC", "spack_fc")):
            if hasattr(compilers, name):
                env.set(variable, getattr(compilers, name))

    @property
    def libs(self) -> Any:
        return find_libraries("libmpi_abi", root=self.prefix.lib)
