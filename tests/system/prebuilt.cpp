// Programs that were built with a vendor's compiler.
#include <nlohmann/json.hpp>

#include "support.hpp"

namespace {

constexpr std::array vendors{"mpich", "openmpi"};

const Mpi& own_of(const std::string& vendor) { return vendor == "mpich" ? mpich() : openmpi(); }
const Mpi& other_than(const std::string& vendor) { return vendor == "mpich" ? openmpi() : mpich(); }

std::string greeting(const Mpi& mpi) { return "2 ranks on " + version_of(mpi); }

std::string built_with(const std::string& vendor, const Words& flags = {}) {
  return compile("prebuilt.c", vendor + "/program", flags, "mpicc." + vendor);
}

}  // namespace

TEST_SUITE("prebuilt") {
  TEST_CASE("the tests of translation pass through each front on every back end") {
    for (const std::string vendor : vendors) {
      const std::string program = built("tests/mpi/semantics." + vendor);
      for (const Mpi& mpi : mpis()) {
        // A wrapper takes a program of the back end's own family off the direct route.
        const bool in_family = name_of(mpi.identity.abi) == vendor;
        const Words wrappers = in_family ? Words{built("lib/mpimux/wrappers/profile.so")} : Words{};
        CHECK_HAS(succeed(on(mpi, {program}, wrappers)), "Status: SUCCESS");
        CHECK_HAS(succeed(on(mpi, {program, "--apart"})), "Status: SUCCESS");
      }
      // On the direct route the back end speaks for itself, and its MPI_Waitall does write MPI_ERROR.
      CHECK_HAS(succeed(on(own_of(vendor), {program, "--test-case-exclude=MPI_ERROR is left alone"})),
                "Status: SUCCESS");
    }
  }

  TEST_CASE("each vendor's three Fortran interfaces work on both families") {
    for (const std::string vendor : vendors) {
      const std::string program =
          compile_fortran_tests(vendor + "-fortran", "mpifort." + vendor, "mpicc." + vendor,
                                {"-DVENDOR", "-fallow-argument-mismatch"});
      for (const Mpi* mpi : {&mpich(), &openmpi()}) CHECK_HAS(succeed(on(*mpi, {program})), " checks passed");
      CHECK_HAS(succeed(on(own_of(vendor), {program}, {"trace"})), " checks passed");
    }
  }

  TEST_CASE("a vendor's own datatypes and error classes work or are refused, on every back end") {
    for (const std::string vendor : vendors) {
      const std::string program = compile("vendor_types.c", vendor + "/types", {}, "mpicc." + vendor);
      for (const Mpi& mpi : mpis()) CHECK_HAS(succeed(on(mpi, {program})), "ok");
    }
  }

  TEST_CASE("MPI_LB and MPI_UB work in the newer calls on the other family") {
    const std::string program = compile("bounds.c", "bounds", {}, "mpicc.mpich");
    CHECK_HAS(succeed(on(openmpi(), {program})), "from -8 for 40 to MPI_UB");
  }

  TEST_CASE("a program under AddressSanitizer, which intercepts dlopen, runs on both families") {
    for (const std::string vendor : vendors) {
      const std::string program = built_with(vendor, {"-fsanitize=address"});
      for (const Mpi* mpi : {&mpich(), &openmpi()})
        CHECK_HAS(succeed(on(*mpi, {program}), {{"ASAN_OPTIONS", "detect_leaks=0"}}), greeting(*mpi));
    }
  }

  TEST_CASE("an rpath, a script and a library that is loaded late all switch") {
    for (const std::string vendor : vendors) {
      const Mpi& other = other_than(vendor);
      const std::string folder = fs::path(own_of(vendor).library).parent_path();
      const std::string program = built_with(vendor, {"-Wl,--disable-new-dtags,-z,now,-rpath," + folder});
      CHECK_HAS(succeed(on(other, {program})), greeting(other));
      CHECK_HAS(succeed({built("bin/mpiexec"), "-n", "2", "sh", "-c", "ls / >/dev/null && " + program},
                        {{"MPI_DLL_NAME", other.name}}),
                greeting(other));
      const std::string library =
          compile_library("prebuilt.c", vendor + "/liblate.so", {}, "mpicc." + vendor);
      for (const Mpi* mpi : {&mpich(), &openmpi()}) {
        CHECK_HAS(
            succeed(on(*mpi, {"python3", "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run()", library},
                       {"profile"})),
            greeting(*mpi));
      }
    }
  }

  TEST_CASE("mpi4py runs on every MPI") {
    const std::string script =
        "from mpi4py import MPI; assert MPI.COMM_WORLD.allgather(MPI.COMM_WORLD.rank) == [0, 1]";
    succeed({mpimux_command(), "matrix", "-n", "2", "--", "/usr/bin/python3", "-c", script});
  }

  TEST_CASE("a wrapper sees the MPI_ calls and not the PMPI_ ones") {
    for (const std::string vendor : vendors) {
      succeed(on(own_of(vendor), {built_with(vendor)}, {"profile"}), {{"MPIMUX_OUTPUT", vendor + "/runs"}});
      const std::string functions = nlohmann::json::parse(succeed(
          {mpimux_command(), "report", "--json", vendor + "/runs"}))["functions"]
                                        .dump();
      CHECK_HAS(functions, "MPI_Allreduce");
      CHECK_FALSE(has(functions, "MPI_Barrier"));
    }
  }

  TEST_CASE("mpimux env serves a vendor's own launcher, and a helper needs no MPI") {
    const std::string script =
        "eval \"$(\"$0\" env -b openmpi)\" && \"$1\" -n 2 \"$2\" && LD_PRELOAD=libjemalloc.so.2 cat "
        "/proc/self/maps";
    const std::string output =
        succeed({"sh", "-c", script, mpimux_command(), openmpi().launcher(), built_with("mpich")});
    CHECK_HAS(output, greeting(openmpi()));
    CHECK_HAS(output, "libjemalloc");
    CHECK_FALSE(has(output, "/libmpi"));
    CHECK_HAS(succeed({mpimux_command(), "doctor", "-b", "openmpi", built_with("mpich")}),
              "libmpimux_mpich.so");
  }

  TEST_CASE("the folders of the fronts work as a library path") {
    const Variables variables{{"LD_LIBRARY_PATH", built("lib/mpimux/fronts/openmpi")}};
    const std::string program = built_with("openmpi");
    CHECK_HAS(succeed({mpich().launcher(), "-n", "2", program}, variables), greeting(mpich()));
    refuse({"env", "MPI_DLL_NAME=openmpi", program}, variables, {"mpimux run"});
  }

  TEST_CASE("no wrapper touches a device's buffers") {
    for (const char* program : {"semantics", "semantics.mpich", "semantics.openmpi"}) {
      const Words command{built("tests/mpi/") + program, "--test-case=device buffers*"};
      CHECK_HAS(succeed(on(openmpi(), command, {"trace", "profile"})), "Status: SUCCESS");
    }
  }

  TEST_CASE("a program for a libmpi_abi.so.0 that has the final ABI runs") {
    compile_library("fake_mpi.c", "old/libmpi_abi.so.0",
                    {"-I" + built("include"), "-Wl,-soname,libmpi_abi.so.0"}, "cc");
    const std::string program =
        compile("prebuilt.c", "old/program",
                {"-I" + built("include"), "-Wl,--no-as-needed", "old/libmpi_abi.so.0",
                 built("lib/libmpi_abi.so.1"), "-Wl,-rpath," + fs::absolute("old").string()},
                "cc");
    CHECK_HAS(succeed(on(openmpi(), {program})), greeting(openmpi()));
  }

  TEST_CASE("what cannot switch is refused before it starts") {
    refuse(on(openmpi(), {built_with("mpich", {"-DUSES_EXTENSION"})}), {}, {"MPIX_Comm_revoke", "Rebuild"});
    const std::string inside = write_file(
        "inside.c", "int puts(const char*); int main(void) { return !puts(\"MPIR\" \"_CVAR_CH4\"); }");
    succeed({"cc", "-static", "-s", inside, "-o", "static"});
    refuse(on(openmpi(), {"./static"}), {}, {"statically"});
  }
}
