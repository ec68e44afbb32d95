// The wrapper `check`.
#include <unistd.h>

#include <pugixml.hpp>

#include "recorded.hpp"

namespace {

const std::string& faulty() {
  static const std::string path = compile("faulty.c", "faulty", {"-g", "-O0", "-pthread"});
  return path;
}

struct Checked {
  Outcome outcome;
  std::string printed, folder;
};

Checked check(const std::string& back_end, const Words& command, Variables variables = {}, int ranks = 2) {
  static int runs = 0;
  const std::string folder = variables["MPIMUX_OUTPUT"] = fmt::format("checked {}", ++runs);
  const std::string log = folder + ".log";
  const Words launcher{mpimux_command(),      "run", "-b", back_end, "-w", "check", "-n",
                       std::to_string(ranks), "--"};
  // Open MPI's launcher would wait a second before it ends a rank.
  variables["OMPI_MCA_odls_base_sigkill_timeout"] = "0";
  const Outcome outcome = run(launcher + with_errors_in(log, command), variables, 60);
  REQUIRE_FALSE(outcome.timed_out);
  return {outcome, read_file(log), folder};
}

void check_is_clean(const Checked& run) {
  INFO(run.outcome.errors);
  CHECK_HAS(run.printed, "mpimux check: no findings\n");
  CHECK_FALSE(has(run.printed, "could not follow"));
  CHECK(run.outcome.passed());
}

struct Scene {
  std::string name, severity, kind;
  Words says;
};

const std::vector<Scene> scenes{
    {"both_receive",
     "error",
     "deadlock",
     {"0 -> 1 -> 0", "rank 1: MPI_Recv in receive_one (faulty.c:", "from rank 0 with tag 3"}},
    {"both_receive_from_any", "error", "deadlock", {"from any rank"}},
    {"both_wait_for_any", "error", "deadlock", {"MPI_Irecv in both_wait_for_any"}},
    {"wrong_tag", "error", "deadlock", {"with tag 2", "a message with tag 1, which nothing receives"}},
    {"both_send", "error", "hidden-deadlock", {"rank 0: MPI_Send", "rank 1: MPI_Send", "seen 5 times"}},
    {"both_wait_for_sends", "error", "hidden-deadlock", {"MPI_Wait in", "MPI_Isend in"}},
    {"broadcast_before_send", "error", "hidden-deadlock", {"rank 0: MPI_Bcast", "rank 1: MPI_Recv"}},
    {"other_collective", "error", "collective-mismatch", {"rank 0: MPI_Barrier", "rank 1: MPI_Bcast"}},
    {"other_root", "error", "collective-mismatch", {"the root is 0", "the root is 1"}},
    {"other_operator", "error", "collective-mismatch", {"MPI_SUM", "MPI_MAX"}},
    {"other_counts",
     "error",
     "collective-mismatch",
     {"gives 4 bytes of MPI_INT", "expects 12 bytes of MPI_INT"}},
    {"other_structure",
     "error",
     "type-mismatch",
     {"{8 of MPI_DOUBLE, 4 of MPI_INT}", "{8 of MPI_DOUBLE, 4 of MPI_FLOAT}"}},
    {"other_type_after_probe", "error", "type-mismatch", {"rank 1: MPI_Mrecv", "MPI_FLOAT"}},
    {"too_long", "error", "type-mismatch", {"sends 8 bytes", "room for 4 bytes"}},
    {"never_received", "error", "unreceived", {"to rank 1 with tag 7"}},
    {"large_tag", "warning", "large-tag", {"40000"}},
    {"no_such_rank", "error", "argument", {"the source is 2"}},
    {"sum_of_bytes", "error", "operator", {"MPI_SUM is not defined for MPI_BYTE"}},
    {"freed_datatype", "error", "handle", {"has been freed", "MPI_Type_free in freed_datatype"}},
    {"uncommitted_datatype", "error", "handle", {"not committed"}},
    {"group_for_communicator", "error", "handle", {"the handle of this group"}},
    {"lost_request", "error", "request", {"never completed", "MPI_Irecv in lost_request"}},
    {"overlapping_receives", "error", "overlap", {"is not complete yet"}},
    {"changed_buffer", "error", "changed-buffer", {"MPI_Isend in changed_buffer"}},
    {"leak", "warning", "leak", {"this communicator is never freed", "seen 6 times"}},
    {"put_without_epoch", "error", "epoch", {"outside an epoch"}},
    {"put_beyond_window", "error", "outside-window", {"bytes 28 to 35", "has 32"}},
    {"puts_in_fences", "error", "conflict", {"writes bytes 0 to 7", "writes bytes 4 to 11"}},
    {"puts_under_shared_locks", "error", "conflict", {"rank 0: MPI_Put", "rank 1: MPI_Put"}},
    {"second_thread", "error", "threads", {"MPI_THREAD_FUNNELED", "ask_rank"}},
    {"no_finalize", "error", "start-and-end", {"without MPI_Finalize"}}};

void check_scene(const Checked& run, const Scene& scene) {
  INFO(scene.name, "\n", run.printed, run.outcome.errors);
  CHECK(run.outcome.passed() == (scene.severity == "warning"));
  CHECK(occurrences(run.printed, fmt::format("mpimux check: {}: ", scene.severity)) == 1);
  CHECK(has(run.printed, fmt::format("[{}]\n", scene.kind)));
  CHECK(has(run.printed, "  Rule: "));
  for (const std::string& part : scene.says) CHECK_MESSAGE(has(run.printed, part), part);
}

const Scene& scene_named(const std::string& name) { return *std::ranges::find(scenes, name, &Scene::name); }

}  // namespace

TEST_SUITE_BEGIN("checking");

TEST_CASE("each kind of fault is found once, on both families") {
  for (const Mpi* mpi : {&mpich(), &openmpi()}) {
    INFO(mpi->name);
    for (const Scene& scene : scenes) check_scene(check(mpi->name, {faulty(), scene.name}), scene);
  }
}

TEST_CASE("a race is found in a run that passes") {
  const Checked run = check(mpich().name, {faulty(), "race"}, {}, 3);
  // On a busy machine it may go the other way.
  CHECK_HAS(run.printed, run.outcome.passed() ? "[wildcard-race]" : "[deadlock]");
}

TEST_CASE("a correct program gets no finding on any MPI") {
  for (const Mpi& mpi : mpis()) check_is_clean(check(mpi.name, {faulty(), "correct"}));
  for (const char* scene : {"computes_for_long", "threads_send_late"})
    check_is_clean(check(openmpi().name, {faulty(), scene}));
}

TEST_CASE("it checks prebuilt programs and Fortran") {
  const std::string prebuilt = compile("faulty.c", "prebuilt", {"-g", "-w", "-pthread"}, "mpicc.mpich");
  check_is_clean(check(openmpi().name, {prebuilt, "correct"}));
  check_scene(check(openmpi().name, {prebuilt, "both_receive"}), scene_named("both_receive"));
  check_is_clean(check(mpich().name, {compile("simulated.f90", "fortran", {}, built("bin/mpifort"))}, {}, 3));
}

TEST_CASE("datatypes and copies that mpimux makes for a program are no findings") {
  const std::string tests =
      compile_fortran_tests("all of fortran", built("bin/mpifort"), built("bin/mpicc"), {});
  const Checked fortran = check(openmpi().name, {tests});
  CHECK_HAS(fortran.outcome.output, " checks passed");
  // It truncates a message on purpose.
  for (const char* kind : {"[handle]", "[changed-buffer]", "[leak]"})
    CHECK_FALSE_MESSAGE(has(fortran.printed, kind), fortran.printed);
}

TEST_CASE("the MPI tests, with all their wrong arguments, pass under it") {
  for (const Mpi* mpi : {&mpich(), &openmpi()}) {
    const Checked run = check(mpi->name, {built("tests/mpi/semantics")});
    CHECK(occurrences(run.outcome.output, "Status: SUCCESS") > 0);
    CHECK_FALSE(has(run.outcome.output, "Status: FAILURE"));
    CHECK_FALSE_MESSAGE(has(run.printed, "has been freed"), run.printed);
  }
}

TEST_CASE("threads that get each other's request values are no findings") {
  for (const Mpi* mpi : {&mpich(), &openmpi()}) {
    const Checked run =
        check(mpi->name, {built("tests/mpi/semantics"), "--apart", "--test-case=threads use*"});
    CHECK_HAS(run.outcome.output, "Status: SUCCESS");
    check_is_clean(run);
  }
}

TEST_CASE("it works in a simulation") {
  if (!mpimux::loader::find_simulator()) SKIP("SimGrid is not installed");
  const Words command{mpimux_command(), "run", "-b", "simgrid", "-w", "check", "-n"};
  refuse(command + Words{"2", faulty(), "both_send"}, {}, {"[hidden-deadlock]"});
  CHECK_HAS(run(command + Words{"256", compile("simulated.c", "simulated", {"-pthread"}), "exchange"}).errors,
            "no findings");
}

TEST_CASE("a deadlock is found across hosts") {
  if (geteuid() != 0) SKIP("making network namespaces takes root");
  const Outcome outcome =
      run({source("tests/system/two-hosts"), built("bin/mpiexec"), faulty(), "both_receive"},
          {{"MPI_DLL_NAME", openmpi().name}, {"MPI_WRAP_DLL_NAME", "check"}}, 60);
  CHECK_HAS(outcome.output, "rank on second");
  CHECK_HAS(outcome.errors, "0 -> 1 -> 0. [deadlock]");
  CHECK_FALSE(outcome.timed_out);
}

TEST_CASE("findings reach the report and the JUnit file") {
  const Checked run = check(mpich().name, {faulty(), "both_send"});
  const json finding = numbers(run.folder)["findings"].at(0);
  CHECK(finding["kind"] == "hidden-deadlock");
  CHECK(finding["count"] == 5);
  CHECK(finding["calls"].size() == 2);
  CHECK_HAS(succeed({mpimux_command(), "report", run.folder}), "Seen 5 times.");
  refuse({mpimux_command(), "report", "--html", "page.html", run.folder}, {}, {"findings of check"});
  refuse({mpimux_command(), "compare", run.folder, run.folder}, {}, {"findings of check"});

  const Outcome matrix = ::run({mpimux_command(), "matrix", "-b", mpich().name, "-w", "check", "--junit",
                                "results.xml", "--", faulty(), "too_long"});
  CHECK(matrix.status == 1);
  CHECK_HAS(matrix.output, "check: type-mismatch");
  pugi::xml_document results;
  REQUIRE(results.load_file("results.xml"));
  const auto failure = results.select_node("//failure").node();
  CHECK(std::string(failure.attribute("type").value()) == "type-mismatch");
  CHECK_HAS(failure.text().get(), "rank 1: MPI_Recv in receive_one");
}

TEST_CASE("a suppression silences a finding by file, function or source") {
  const auto with = [](const std::string& text, const std::string& scene) {
    return check(mpich().name, {faulty(), scene},
                 {{"MPIMUX_SUPPRESSIONS", write_file("known faults", text)}});
  };
  for (const char* text : {"hidden-deadlock faulty",
                           "\xef\xbb\xbf# ours\r\n\r\n  Hidden_Deadlock \t send_* # why\r\n", "* faulty.c"})
    check_is_clean(with(text, "both_send"));
  check_scene(with("leak *\n* libother.so*", "both_send"), scene_named("both_send"));
  check_scene(with("* *", "both_receive"), scene_named("both_receive"));
  CHECK_HAS(with("\nlek libhdf5*", "correct").printed, "line 2: \"lek\" is no kind of finding");
  CHECK_HAS(with("leak", "correct").printed, "line 1: name a library");
  CHECK_HAS(check(mpich().name, {faulty(), "correct"}, {{"MPIMUX_SUPPRESSIONS", "absent"}}).printed,
            "cannot read");
}

TEST_SUITE_END();
