// MPIs that cannot be installed, played by Debian's under their names and version texts.
#include "support.hpp"

namespace {

// A program that was linked to such a library runs on both families.
void check_switched(const Mpi& family, const std::string& library) {
  const std::string folder = fs::path(library).parent_path();
  // The real library, under the other's soname, has the symbols to link against.
  const std::string stub = folder + "/link.so";
  succeed({"patchelf", "--set-soname", fs::path(library).filename(), "--output", stub, family.library});
  const std::string program = compile("prebuilt.c", folder + "/program",
                                      {"-I" + headers_of(family), stub, "-Wl,-rpath," + folder}, "cc");
  for (const Mpi& mpi : {mpich(), openmpi()})
    CHECK_HAS(succeed(on(mpi, {program})), "2 ranks on " + version_of(mpi));
}

std::string quirks_of(const std::string& library) {
  return succeed({built("lib/mpimux/prober"), "route"}, {{"MPI_DLL_NAME", library}});
}

}  // namespace

TEST_SUITE("other_mpis") {
  TEST_CASE("Fujitsu's and IBM's MPIs are of Open MPI's family, and Cray's of MPICH's") {
    for (const auto& [family, file, version] :
         {std::tuple{openmpi(), "fujitsu/lib/libmpi.so.0", "FUJITSU MPI Library 4.0.0"},
          {openmpi(), "ibm/lib/libmpi_ibm.so.3", "Open MPI v10.4.0, package: IBM Spectrum MPI"},
          {mpich(), "cray/lib/libmpi_cray.so.12", "MPI VERSION    : CRAY MPICH version 8.1.28"}}) {
      const std::string library = renamed(family, file, version);
      const std::string prefix = fs::path(library).parent_path().parent_path();
      CHECK_HAS(succeed({family.launcher(), "-n", "2", hello()}, {{"MPI_DLL_NAME", prefix}}),
                std::string("hello 1 of 2 on ") + version);
      check_switched(family, library);
    }
  }

  TEST_CASE("Open MPI 6 gets its own quirks, and a later one is not guessed at") {
    const std::string of_six = quirks_of(renamed(openmpi(), "six/libmpi.so", "Open MPI v6.0.0"));
    CHECK_HAS(of_six, "MPI_Alltoallw_c on one rank");
    CHECK_FALSE(has(of_six, "MPI_Ialltoallw crashes"));
    const std::string seven = renamed(openmpi(), "seven/libmpi.so", "Open MPI v7.0.0");
    refuse({hello()}, {{"MPI_DLL_NAME", seven}}, {seven, "newer major release", "libmpi_abi.so.1"});
  }

  TEST_CASE("a draft of the standard ABI is refused, as a back end and under a program") {
    const Words as_draft{"-I" + built("include"), "-Wl,-soname,libmpi_abi.so.0", "-DIS_DRAFT"};
    const std::string draft = compile_library("fake_mpi.c", "draft/libmpi_abi.so.0", as_draft, "cc");
    refuse({hello()}, {{"MPI_DLL_NAME", draft}}, {"a draft of the standard ABI"});
    write_file("for_draft.c", "int PMPI_Init(int*, char***); int main(void) { return PMPI_Init(0, 0); }");
    succeed({"cc", "for_draft.c", draft, "-Wl,-rpath," + fs::absolute("draft").string(), "-o", "for_draft"});
    refuse(on(mpich(), {"./for_draft"}), {}, {draft, "no front", "Rebuild"});
  }

  TEST_CASE("mpi_f08 reads the array descriptors of Intel's compilers") {
    const std::string program = compile("intel_descriptor.c", "descriptor", {"-lmpimux_fortran"});
    CHECK(succeed({program}) == "code 0: 1 3 5 7\n");
  }
}
