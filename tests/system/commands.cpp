// mpimux list, doctor and matrix.
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <set>

#include "loader/environment.hpp"
#include "support.hpp"

namespace {

// Adds a truncated MPI, and one with a missing dependency, behind the working ones.
Variables with_broken_mpis() {
  write_file("cut/lib/libmpi.so.40", read_file(openmpi().library).substr(0, 9000));
  compile_library("helper.c", "gone/libhelper.so", {}, "cc");
  compile_library("fake_mpi.c", "needy/lib/libmpi.so.12",
                  {"-I" + built("include"), "-DNEEDS_HELPER", "-Lgone", "-lhelper"}, "cc");
  return {{"MPI_DLL_PATH", "/usr:cut:needy"}};
}

}  // namespace

TEST_SUITE_BEGIN("commands");

TEST_CASE("list gives each MPI a name that chooses it") {
  std::set<std::string> names;
  const auto listed = nlohmann::json::parse(succeed({mpimux_command(), "list", "--json"}));
  for (const Mpi& mpi : mpis()) {
    const auto entry = std::find_if(listed.begin(), listed.end(),
                                    [&](auto& each) { return each["library"] == mpi.library; });
    REQUIRE(entry != listed.end());
    CHECK(names.insert((*entry)["name"]).second);
    CHECK_HAS(version_of(mpi), (*entry)["version"]);
    CHECK((*entry)["launcher"] == mpi.launcher());
    CHECK(succeed({mpimux_command(), "run", "-b", (*entry)["name"], "printenv", "MPI_DLL_NAME"}) ==
          mpi.library + "\n");
  }
}

TEST_CASE("a broken installation is listed with its fault, and harms nothing") {
  const auto variables = with_broken_mpis();
  const auto table = succeed({mpimux_command(), "list"}, variables);
  CHECK_HAS(table, "libmpi.so.40 is truncated");
  CHECK_HAS(table, "libhelper.so: cannot open");
  const auto output = succeed({mpimux_command(), "matrix", "--", hello()}, variables);
  CHECK(occurrences(output, "skipping") == 2);
  CHECK_HAS(output, "2 of 2 runs passed");
}

TEST_CASE("doctor explains the route and tries it") {
  const auto output = succeed(
      {mpimux_command(), "doctor", "-b", "openmpi", "-w", compile_library("tool.c", "libtool.so"), hello()});
  for (const auto& part :
       Words{openmpi().library, "\"openmpi\" (from -b)", "libtool.so takes 4 functions",
             "MPI_Comm_size MPI_Finalize", "MPI_Aint_add", "MPI_Register_datarep_c",
             "MPI_Alltoallw on one rank misplaces its block.", "exchanged a message", "no problems"}) {
    CHECK_HAS(output, part);
  }
  CHECK_FALSE(has(output, "no multiple of 16"));
  const auto outcome = run({mpimux_command(), "doctor"}, {{"MPI_DLL_NAME", "mpch"}});
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.output, "no MPI named \"mpch\"");
}

TEST_CASE("matrix runs each MPI and rank count, and compares their output") {
  const auto output =
      succeed({mpimux_command(), "matrix", "-b", "mpich, OpenMPI", "-n", "1,3", "--compare", "--", hello()});
  CHECK_HAS(output, "[4/4] OpenMPI -n 3 ... passed");
  CHECK_HAS(output, "+ hello 2 of 3 on Open MPI");
  CHECK_HAS(succeed({mpimux_command(), "matrix", "-b", "mpich,openmpi", "--compare", "sh", "-c",
                     R"("$0" >/dev/null && echo "$1")", hello(), "--same"}),
            "the same on every MPI");
  refuse({mpimux_command(), "matrix", "-b", "mpich,mpch", "--", hello()}, {}, {"no MPI named \"mpch\""});
  refuse({mpimux_command(), "matrix", "-n", "0", "--", hello()}, {}, {"-n takes"});
}

TEST_CASE("matrix shows failures, and any bytes stay text in its XML") {
  const std::string noisy = R"(printf '<a> & ]]> \303\251 \377\000\033 \357\277\277\n'; exit 4)";
  const auto outcome = run(
      {mpimux_command(), "matrix", "-b", "mpich", "-n", "1", "--junit", "out.xml", "--", "sh", "-c", noisy});
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.output, "exit 4");
  CHECK_HAS(outcome.output, "<a> & ]]>");
  succeed({"python3", "-c", "import xml.dom.minidom as x; x.parse('out.xml')"});
  pugi::xml_document document;
  REQUIRE(document.load_file("out.xml"));
  CHECK(document.select_node("//testsuite/@failures").attribute().as_int() == 1);
  CHECK_HAS(document.select_node("//system-out").node().text().get(),
            "<a> & ]]> \xc3\xa9 \\xff\\x00\\x1b \\xef\\xbf\\xbf");
}

TEST_CASE("libxml2 reads the JUnit file of a talkative run") {
  const std::string talkative = R"("$0"; echo first; yes '<and so on>' | head -c 14000000; echo last)";
  succeed({mpimux_command(), "matrix", "-b", "mpich", "-n", "1", "--junit", "long.xml", "--", "sh", "-c",
           talkative, hello()});
  succeed({"xmllint", "--noout", "long.xml"});
  const std::string xml = read_file("long.xml");
  CHECK((has(xml, "first") && has(xml, "last")));
}

TEST_CASE("a timeout in matrix leaves no process behind") {
  const std::string stubborn = R"(trap '' TERM; setsid sleep 600 & echo $$ $! >>pids; exec "$0" hang)";
  // The check is made from inside, because the test's own runner would clean up as well.
  const std::string script =
      R"("$0" matrix -b mpich,openmpi --timeout 1.5 -- sh -c "$1" "$2"; echo "status $?"
                                for p in $(cat pids); do [ -e /proc/$p ] && echo "alive $p" || echo gone; done)";
  const auto output = succeed({"sh", "-c", script, mpimux_command(), stubborn, hello()});
  CHECK_HAS(output, "status 1");
  CHECK_HAS(output, "0 of 2 runs passed");
  CHECK(occurrences(output, "gone\n") == 8);
}

// So a rank of MPICH waits in MPI_Abort, with the launcher's proxy as its parent.
TEST_CASE("matrix ends a process before the parent that it waits for") {
  const std::string outliving = R"(
import os, signal
ready, tell_ready = os.pipe()
if os.fork() == 0:
    os.setsid()
    os.closerange(0, tell_ready)
    os.closerange(tell_ready + 1, 1024)
    from_parent, to_child = os.pipe()
    if os.fork() == 0:
        os.close(to_child)
        log = os.open("outliving", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.write(log, b"waits ")
        os.write(tell_ready, b".")
        os.read(from_parent, 1)
        os.write(log, b"went on ")
    signal.pause()
os.read(ready, 1))";
  succeed({mpimux_command(), "matrix", "-b", "mpich,openmpi", "--", "sh", "-c",
           R"("$0" && exec python3 -c "$1")", hello(), outliving});
  CHECK(read_file("outliving") == "waits waits waits waits ");
}

TEST_SUITE_END();
