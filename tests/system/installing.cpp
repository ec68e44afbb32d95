// The installed tree, moved to a path with spaces, as build systems and packages meet it.
#include "support.hpp"

namespace {

const std::string& prefix() {
  static const std::string path = [] {
    succeed({"cmake", "--install", built(""), "--prefix", fs::absolute("first")});
    fs::rename("first", "moved here");
    return fs::absolute("moved here").string();
  }();
  return path;
}

void runs_everywhere(const std::string& program, const std::string& installed = prefix()) {
  for (const Mpi& mpi : {mpich(), openmpi()}) {
    CHECK_HAS(succeed({installed + "/bin/mpiexec", "-n", "2", program}, {{"MPI_DLL_NAME", mpi.name}}),
              "a ring of 2 on " + version_of(mpi).substr(0, 12));
  }
  CHECK_HAS(succeed({"ldd", program}), "libmpi_abi.so.1 => " + installed);
}

void build_with_cmake(const std::string& folder, const std::string& lines, const std::string& option) {
  write_file(folder + "/CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.22)\nproject(user C)\nadd_executable(ring " +
                 source("examples/ring.c") + ")\n" + lines);
  succeed({"cmake", "-S", folder, "-B", folder + "/build", option});
  succeed({"cmake", "--build", folder + "/build"});
  runs_everywhere(folder + "/build/ring");
}

}  // namespace

TEST_SUITE_BEGIN("installing");

TEST_CASE("the compiler wrappers") {
  const std::string mpicc = prefix() + "/bin/mpicc";
  succeed({mpicc, source("examples/ring.c"), "-o", "ring"});
  runs_everywhere("./ring");
  succeed({prefix() + "/bin/mpicxx", "-x", "c++", source("examples/ring.c"), "-o", "ring++"});
  succeed({"sh", "-c", succeed({mpicc, "-show", source("examples/ring.c"), "-o", "it's \"$shown\""})});
  CHECK(fs::exists("it's \"$shown\""));
  CHECK(succeed({mpicc, "--showme:compile"}) == "-I\"" + prefix() + "/include\"\n");
  CHECK(succeed({mpicc, "-show", "-c", "a.c"}, {{"MPIMUX_CC", "ccache clang\r"}})
            .starts_with("ccache clang -I"));
  CHECK_FALSE(has(succeed({mpicc, "-cc=gcc", "-show", "-c", "a.c"}), "-lmpi_abi"));
  succeed({mpicc, "-v"}, {{"MPIMUX_CC", " "}});
  refuse({mpicc, "a.c"}, {{"MPIMUX_CC", "no-such-cc"}}, {"no-such-cc", "MPIMUX_CC"});
  succeed({prefix() + "/bin/mpimux", "doctor"});
}

TEST_CASE("FindMPI") {
  build_with_cmake("findmpi", "find_package(MPI 5.0 REQUIRED)\ntarget_link_libraries(ring MPI::MPI_C)\n",
                   "-DMPI_HOME=" + prefix());
}

TEST_CASE("find_package, and one test for each MPI") {
  build_with_cmake(
      "package",
      "find_package(mpimux REQUIRED)\ntarget_link_libraries(ring mpimux::mpi)\nenable_testing()\n"
      "mpimux_add_test(NAME ring COMMAND ring \"an argument\" RANKS 1 2 PROPERTIES PASS_REGULAR_EXPRESSION "
      "\"a ring of\")\n",
      "-DCMAKE_PREFIX_PATH=" + prefix());
  const auto output = succeed({"ctest", "--test-dir", "package/build"}, {{"MPI_DLL_PATH", ""}});
  CHECK_HAS(output, "ring.mpich.1");
  CHECK_HAS(output, "ring.openmpi.2");
}

TEST_CASE("pkg-config") {
  const auto flags = succeed({"pkg-config", "--cflags", "--libs", "mpimux"},
                             {{"PKG_CONFIG_PATH", prefix() + "/lib/pkgconfig"}});
  succeed({"sh", "-c", "cc -o from-pkg-config \"$0\" " + flags, source("examples/ring.c")});
  runs_everywhere("./from-pkg-config");
}

TEST_CASE("Meson") {
  fs::create_directories("meson");
  fs::copy_file(source("examples/ring.c"), "meson/ring.c");
  write_file("meson/meson.build",
             "project('user', 'c')\nexecutable('ring', 'ring.c', dependencies: dependency('mpi', language: "
             "'c', method: 'config-tool'))\n");
  succeed({"meson", "setup", "meson/build", "meson"}, {{"PATH", prefix() + "/bin:/usr/bin:/bin"}});
  succeed({"ninja", "-C", "meson/build"});
  runs_everywhere("meson/build/ring");
}

TEST_CASE("autoconf") {
  write_file("auto/configure.ac",
             "AC_INIT([user], [1])\nAC_PROG_CC([mpicc])\nAC_CHECK_FUNC([MPI_Session_init], [], "
             "[AC_MSG_ERROR([no])])\n"
             "AC_CHECK_HEADER([mpi.h], [], [AC_MSG_ERROR([no])])\nAC_OUTPUT\n");
  succeed({"sh", "-c",
           "cd auto && autoconf && PATH=\"$0/bin:$PATH\" ./configure && grep -q 'moved here' config.log",
           prefix()});
}

TEST_CASE("the modulefile") {
  const auto output =
      succeed({"bash", "-c", R"sh(eval "$(/usr/lib/*/modulecmd.tcl bash load mpimux)"; command -v mpicc)sh"},
              {{"MODULEPATH", prefix() + "/share/modulefiles"}});
  CHECK(output == prefix() + "/bin/mpicc\n");
}

TEST_CASE("the .deb and the tarball") {
  succeed({"cpack", "--config", built("CPackConfig.cmake"), "-B", fs::absolute("packages")});
  succeed(
      {"sh", "-c",
       "dpkg -x packages/*.deb deb && mkdir tar && tar -xf packages/*.tar.gz -C tar --strip-components=1"});
  CHECK(succeed({"ls", "deb"}) == "opt\n");
  for (const std::string installed : {fs::absolute("deb/opt/mpimux"), fs::absolute("tar")}) {
    CHECK(fs::exists(installed + "/share/man/man1/mpimux.1"));
    succeed({installed + "/bin/mpicc", source("examples/ring.c"), "-o", "packaged"});
    runs_everywhere("./packaged", installed);
  }
}

TEST_SUITE_END();
