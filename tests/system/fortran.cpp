// Programs built with mpifort.
#include <nlohmann/json.hpp>

#include "loader/elf.hpp"
#include "loader/environment.hpp"
#include "support.hpp"

namespace {

std::string mpifort() { return built("bin/mpifort"); }

}  // namespace

TEST_SUITE("fortran") {
  TEST_CASE("one binary with all three interfaces passes on every MPI") {
    const std::string program = compile_fortran_tests("own", mpifort(), built("bin/mpicc"), {});
    for (const Mpi& mpi : mpis()) {
      CHECK_HAS(succeed(on(mpi, {program})), " checks passed");
      // A wrapper closes the shortcuts.
      CHECK_HAS(succeed(on(mpi, {program}, {"profile"})), " checks passed");
    }
  }

  TEST_CASE("shortcuts open whenever the glue is loaded, and yield to a tool that rewrites its imports") {
    const std::string program = compile("loads_fortran.c", "loads-fortran");
    const std::string glue = built("lib/libmpimux_fortran.so.1");
    for (const Mpi* mpi : {&mpich(), &openmpi()}) {
      for (const char* when : {"early", "late"}) {
        const std::string output = succeed({program, glue, when}, {{"MPI_DLL_NAME", mpi->library}});
        CHECK_HAS(output, "by a shortcut\nthe tool sees it\nthrough C\n");
        if (mpi == &openmpi()) CHECK_HAS(output, "codes 7777 7777");
      }
    }
  }

  TEST_CASE("another compiler gets modules of its own, once") {
    const std::string flang = mpimux::cli::find_program("flang-new-19");
    if (flang.empty()) SKIP("flang-new-19 is not installed");
    const Variables variables{{"MPIMUX_FC", flang}, {"XDG_CACHE_HOME", fs::absolute("cache")}};
    const Words command{mpifort(), source("tests/programs/calls.f90"), "-o", "with-flang"};
    CHECK_HAS(run(command, variables, 300).errors, "building the Fortran modules");
    CHECK_FALSE(has(run(command, variables).errors, "building"));
    CHECK_HAS(succeed(on(openmpi(), {"./with-flang"})), "sum 8");
  }

  TEST_CASE("a wrapper in C sees each call once, with C's sentinels, and no conversion") {
    const std::string program = compile("calls.f90", "calls", {}, built("bin/mpif90"));
    const std::string tool = fs::absolute("libinplace.so");
    succeed({built("bin/mpicc"), "-shared", "-fPIC", "-o", tool, write_file("in_place.c", R"(
      #include <mpi.h>
      #include <stdio.h>
      int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
        if (from == MPI_IN_PLACE && type == MPI_INTEGER && comm == MPI_COMM_WORLD) puts("in place");
        return PMPI_Allreduce(from, to, count, type, op, comm);
      })")});
    for (const Mpi* mpi : {&mpich(), &openmpi()}) {
      const std::string output = succeed(on(*mpi, {program}, {tool, "profile"}), {{"MPIMUX_OUTPUT", "runs"}});
      CHECK(occurrences(output, "in place") == 6);
      CHECK(occurrences(output, "sum 8") == 2);
      const auto report = nlohmann::json::parse(succeed({mpimux_command(), "report", "--json", "runs"}));
      CHECK(report["functions"].size() == 3);
      CHECK(occurrences(succeed(on(*mpi, {program}, {tool})), "in place") == 6);
      CHECK(occurrences(succeed(on(*mpi, {"env", "LD_PRELOAD=" + tool, program})), "in place") == 6);
    }
  }

  TEST_CASE("a Fortran tool overrides the mpi_ names") {
    const std::string tool = write_file("tool.f90", R"(
      subroutine mpi_allreduce(from, to, count, type, op, comm, e)
        integer :: from(*), to(*), count, type, op, comm, e
        print *, 'overridden'
        call pmpi_allreduce(from, to, count, type, op, comm, e)
      end subroutine)");
    const std::string output = succeed(on(mpich(), {compile("calls.f90", "overriding", {tool}, mpifort())}));
    CHECK(occurrences(output, "overridden") == 4);
    CHECK(occurrences(output, "sum 8") == 2);
  }

  TEST_CASE("each procedure of mpif.h has four manglings, and their profiling twins") {
    const auto elf = mpimux::loader::Elf::open(built("lib/libmpimux_fortran.so.1"));
    std::map<std::string, Elf64_Addr> addresses;
    for (const auto& symbol : elf.symbols()) {
      if (symbol.defined()) addresses[std::string(symbol.name)] = symbol.entry->st_value;
    }
    int procedures = 0;
    for (const auto& entry : addresses) {
      const std::string& upper = entry.first;
      const auto address = entry.second;
      if (!upper.starts_with("MPI_")) continue;
      ++procedures;
      INFO(upper);
      const std::string lower = mpimux::loader::lower_case(upper);
      for (const char* ending : {"", "_", "__"}) {
        CHECK(addresses.at(lower + ending) == address);
        if (!has(upper, "_FN")) CHECK(addresses.at("p" + lower + ending) == addresses.at("P" + upper));
      }
    }
    CHECK(procedures > 430);
    CHECK(addresses.contains("MPI_TYPE_STRUCT"));
  }

  TEST_CASE("FindMPI finds the three interfaces, and the package has mpimux::fortran") {
    succeed({"cmake", "--install", built(""), "--prefix", fs::absolute("prefix")});
    write_file("project/CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.22)
      project(user Fortran)
      find_package(MPI REQUIRED)
      message("found ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE} ${MPI_Fortran_HAVE_F08_MODULE}")
      add_executable(found calls.f90)
      target_link_libraries(found MPI::MPI_Fortran)
      find_package(mpimux REQUIRED)
      add_executable(packaged calls.f90)
      target_link_libraries(packaged mpimux::fortran))");
    fs::copy_file(source("tests/programs/calls.f90"), "project/calls.f90");
    const std::string prefix = fs::absolute("prefix");
    CHECK_HAS(
        run({"cmake", "-S", "project", "-B", "user", "-DMPI_HOME=" + prefix, "-DCMAKE_PREFIX_PATH=" + prefix})
            .errors,
        "found TRUE TRUE TRUE");
    succeed({"cmake", "--build", "user"});
    for (const char* program : {"user/found", "user/packaged"})
      CHECK_HAS(succeed(on(openmpi(), {program})), "sum 8");
    CHECK_HAS(succeed({prefix + "/bin/mpimux", "doctor"}),
              "mpif.h, mpi and mpi_f08; modules for GNU Fortran");
  }
}
