// The installed tree, moved to a path with spaces, as build systems and packages meet it.
#include <fmt/format.h>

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

TEST_CASE("a check that only links finds the conversions and the removed calls") {
  for (const std::string name : {"MPI_Comm_f2c", "MPI_Status_c2f", "MPI_Type_extent"}) {
    write_file("check.c", fmt::format("char {0}(void); int main(void) {{ return {0}(); }}", name));
    succeed({prefix() + "/bin/mpicc", "check.c", "-o", "check"});
    // Another library with the standard ABI would not have it.
    CHECK_FALSE(has(succeed({"nm", "-D", "--undefined-only", "check"}), " " + name + "\n"));
  }
}

TEST_CASE("mpi.h passes -Wold-style-cast") {
  write_file(
      "strict.cpp",
      "#include <mpi.h>\nint main() { return MPI_Bcast(MPI_IN_PLACE, 0, MPI_INT, 0, MPI_COMM_WORLD); }");
  succeed({prefix() + "/bin/mpicxx", "-Wall", "-Wold-style-cast", "-Werror", "-fsyntax-only", "strict.cpp"});
}

TEST_CASE("a site's file in the prefix is read") {
  const std::string file = write_file(prefix() + "/etc/mpimux.env", "MPI_DLL_NAME=openmpi\n");
  succeed({prefix() + "/bin/mpicc", source("examples/ring.c"), "-o", "at-site"});
  CHECK_HAS(succeed({"./at-site"}, {{"MPIMUX_CONFIG", ""}}), "on Open MPI");
  fs::remove(file);
}

TEST_CASE("completion in bash and zsh") {
  const auto in_bash = [](const Words& typed) {
    const std::string script =
        R"(. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _mpimux; echo "${COMPREPLY[*]}")";
    return succeed(Words{"bash", "-c", script, prefix() + "/share/bash-completion/completions/mpimux",
                         prefix() + "/bin/mpimux"} +
                       typed,
                   {{"MPI_DLL_PATH", ""}});
  };
  CHECK(in_bash({"ma"}) == "matrix\n");
  CHECK(in_bash({"matrix", "--j"}) == "--junit\n");
  CHECK(in_bash({"run", "-b", "op"}) == "openmpi\n");
  CHECK(in_bash({"run", "--", "-"}) == "\n");
  const std::string in_zsh =
      R"(fpath=("$0/share/zsh/site-functions"); autoload _mpimux; compadd() { print $choices }
                                words=("$0/bin/mpimux" run -w ''); CURRENT=4; _mpimux)";
  CHECK(succeed({"zsh", "-f", "-c", in_zsh, prefix()}) == "check profile trace none\n");
}

TEST_CASE("the GitHub Action's step") {
  const Variables inputs{{"INPUT_PREFIX", prefix()},
                         {"INPUT_BUILD", "mpicc '" + source("examples/ring.c") + "' -o 'a ring'"},
                         {"INPUT_RUN", "'./a ring' an argument"},
                         {"INPUT_BACK_ENDS", ""},
                         {"INPUT_RANKS", "1,2"},
                         {"INPUT_TIMEOUT", "60"},
                         {"INPUT_JUNIT", "results.xml"},
                         {"GITHUB_PATH", "path"},
                         {"MPI_DLL_PATH", ""}};
  CHECK_HAS(succeed({source("packaging/github-action")}, inputs), "4 of 4 runs passed");
  CHECK_HAS(read_file("results.xml"), "tests=\"4\"");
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
      "\"a ring of\")\n"
      "mpimux_add_test(NAME idle COMMAND echo a ring PROPERTIES PASS_REGULAR_EXPRESSION ring)\n",
      "-DCMAKE_PREFIX_PATH=" + prefix());
  const Words ctest{"ctest", "--test-dir", "package/build", "--output-on-failure", "-R"};
  const Outcome idle = run(ctest + Words{"idle"}, {{"MPI_DLL_PATH", ""}});
  CHECK_HAS(idle.output, "2 tests failed out of 2");
  CHECK_HAS(idle.output, "no process of the run called");
  const auto output = succeed(ctest + Words{"ring"}, {{"MPI_DLL_PATH", ""}});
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
