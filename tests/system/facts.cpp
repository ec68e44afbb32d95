// Holds the tables against the library's exports and the vendors' real headers.
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "generator/model.hpp"
#include "loader/environment.hpp"
#include "support.hpp"

using namespace mpimux;

namespace {

const generator::Model& model() {
  static const generator::Model tables(source(""));
  return tables;
}

std::set<std::string> exports_of(const std::string& library) {
  std::set<std::string> names;
  const auto elf = loader::Elf::open(library);
  for (const auto& symbol : elf.symbols()) {
    if (symbol.defined()) names.emplace(symbol.name);
  }
  return names;
}

// A C condition that holds if the header agrees with a column of constants.def; empty if it has no say.
std::string agreement(const std::string& name, std::string column, const std::string& level,
                      const std::set<std::string>& exported) {
  if (const auto at = column.find('@'); at != std::string::npos) {
    if (level < column.substr(at + 1)) return {};
    column.erase(at);
  }
  if (name == "SESSION_NULL" && !exported.empty() && !exported.contains("PMPI_Session_init")) return {};
  if (column == "-" || (column[0] == '&' && !exported.contains(column.substr(1)))) return {};
  if (column[0] == '!') return {};  // only a running rank can call it
  if (column[0] == '&' || column[0] == '=')
    return fmt::format("(void*)MPI_{} == dlsym(RTLD_DEFAULT, \"{}\")", name, column.substr(1));
  if (column[0] == '*')
    return fmt::format("(void*)MPI_{} == *(void**)dlsym(RTLD_DEFAULT, \"{}\")", name, column.substr(1));
  return fmt::format("sizeof(MPI_{0}) == 4 ? (int)(long)MPI_{0} == (int){1} : (long)MPI_{0} == {1}", name,
                     column);
}

void check_conditions(const std::string& header, const Words& conditions, const Words& flags) {
  std::string text = fmt::format(
      "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stddef.h>\n#include <stdio.h>\n#include <{}>\n"
      "#define CHECK(x) if (!(x)) puts(#x)\nint main(void) {{\n",
      header);
  for (const auto& condition : conditions) text += "CHECK(" + condition + ");\n";
  succeed(Words{"cc", "-w", write_file("agree.c", text + "}\n"), "-o", "agree", "-Wl,--no-as-needed"} +
          flags);
  CHECK(succeed({"./agree"}) == "");
}

// As constants.def counts it, such as "4.1".
std::string level_of(const Mpi& mpi) {
  const char* const version = mpi.identity.abi == loader::Abi::openmpi
                                  ? "OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION"
                                  : "MPI_VERSION, MPI_SUBVERSION";
  const auto text = fmt::format(
      "#include <mpi.h>\n#include <stdio.h>\nint main(void) {{ printf(\"%d.%d\", {}); }}\n", version);
  succeed(Words{"cc", write_file("level.c", text), "-o", "level"} + native_flags(mpi));
  return succeed({"./level"});
}

Words constant_conditions(std::string generator::Constant::*column, const std::string& level,
                          const std::set<std::string>& exported) {
  Words conditions;
  for (const auto& kind : model().kinds) {
    for (const auto& constant : kind.constants) {
      if (auto text = agreement(constant.name, constant.*column, level, exported);
          !text.empty() && !constant.is_extension)
        conditions.push_back(text);
    }
  }
  return conditions;
}

}  // namespace

TEST_SUITE_BEGIN("facts");

TEST_CASE("the library exports the table's 664 functions, twice, and no other MPI name") {
  std::set<std::string> expected;
  for (const auto& function : model().functions)
    expected.insert({"MPI_" + function.name, "PMPI_" + function.name});
  CHECK(model().functions.size() == 664);
  auto exported = exports_of(built("lib/libmpi_abi.so.1"));
  std::erase_if(exported,
                [](auto& name) { return name.starts_with("mpimux_") || name.starts_with("MPIX_Query_"); });
  CHECK(exported == expected);
}

TEST_CASE("the library needs only what every C program has") {
  const auto elf = loader::Elf::open(built("lib/libmpi_abi.so.1"));
  for (const auto needed : elf.strings(DT_NEEDED)) {
    CHECK_MESSAGE(std::regex_search(std::string(needed),
                                    std::regex("^(libc|libm|libdl|libpthread|libgcc_s|ld-linux.*)\\.so")),
                  needed);
  }
}

TEST_CASE("each vendor's constants and status layout equal its header's") {
  for (const Mpi& mpi : mpis()) {
    CAPTURE(mpi.name);
    if (headers_of(mpi).empty()) {
      MESSAGE("SKIPPED: ", mpi.name, " has no headers");
      continue;
    }
    const bool open_mpi = mpi.identity.abi == loader::Abi::openmpi;
    Words conditions =
        constant_conditions(open_mpi ? &generator::Constant::openmpi : &generator::Constant::mpich,
                            level_of(mpi), exports_of(mpi.library));
    CHECK(conditions.size() > 270);
    conditions.emplace_back(
        open_mpi
            ? "sizeof(MPI_Status) == 24 && offsetof(MPI_Status, MPI_ERROR) == 8 && offsetof(MPI_Status, "
              "_ucount) == 16"
            : "sizeof(MPI_Status) == 20 && offsetof(MPI_Status, MPI_SOURCE) == 8 && sizeof(MPI_Comm) == 4");
    conditions.emplace_back(
        "sizeof(MPI_File) == 8 && sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8 && MPI_BOTTOM == 0 && "
        "MPI_ERRCODES_IGNORE == 0");
    check_conditions("mpi.h", conditions, native_flags(mpi));
  }
}

TEST_CASE("SimGrid's constants and status layout equal its header's") {
  const auto simulator = loader::find_simulator();
  if (!simulator) SKIP("SimGrid is not installed");
  Words conditions = constant_conditions(&generator::Constant::simgrid, "", exports_of(simulator->library));
  // Its header has these for C++ only.
  std::erase_if(conditions, [](const std::string& each) { return has(each, "MPI_CXX_"); });
  CHECK(conditions.size() > 200);
  conditions.emplace_back(
      "sizeof(MPI_Status) == 20 && offsetof(MPI_Status, count) == 12 && MPI_BOTTOM == (void*)-111");
  check_conditions("smpi/smpi.h", conditions, {simulator->library});
}

TEST_CASE("no vendor's strings or buffer overhead are longer than the standard's") {
  for (const auto& constant : model().kind("Int").constants) {
    if (!constant.name.starts_with("MAX_") && constant.name != "BSEND_OVERHEAD") continue;
    CHECK(std::max(std::stoi(constant.mpich), std::stoi(constant.openmpi)) <= std::stoi(constant.standard));
  }
}

TEST_CASE("the standard column and the prototypes equal MPICH 5's mpi_abi.h") {
  const Mpi* mpi = find_mpi(" 5.0.2");
  if (mpi == nullptr) SKIP("MPICH 5 is not installed");
  const Words flags{"-I" + headers_of(*mpi)};
  check_conditions("mpi_abi.h", constant_conditions(&generator::Constant::standard, {}, {}), flags);
  // C refuses a second declaration that differs from the first.
  const auto again = write_file(
      "again.c",
      "#include <mpi_abi.h>\n#define MPIMUX_PUBLIC\ntypedef int MPIMUX_Rank_range[3];\n#include \"" +
          built("include/mpimux/prototypes.h") + "\"\n");
  succeed(Words{"cc", "-fsyntax-only", again} + flags);
}

TEST_CASE("mpi.h is clean in old and new C and C++, and its constants are constant") {
  write_file(
      "header.c",
      "#include <mpi.h>\n#include <mpi-ext.h>\n#include <mpimux.h>\n"
      "MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE};\nchar name[MPI_MAX_PROCESSOR_NAME];\n"
      "#if MPI_VERSION != 5 || MPI_PROC_NULL != -3\n#error\n#endif\n"
      "int is_any(int rank) { switch (rank) { case MPI_ANY_SOURCE: return 1; default: return 0; } }\n");
  for (const std::string standard : {"c89", "c17", "c++98", "c++20"}) {
    succeed({built("bin/mpicc"), "-x", has(standard, "++") ? "c++" : "c", "-std=" + standard, "-pedantic",
             "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror", "-fsyntax-only", "header.c"});
  }
}

TEST_CASE("a folder includes only those before it, and translate and emulate do not know each other") {
  const Words folders{"loader", "dispatch", "abi",      "common", "requests", "translate", "emulate",
                      "core",   "fronts",   "wrappers", "report", "cli",      "simulate",  "generator"};
  const auto place_of = [&](const std::string& folder) {
    return std::find(folders.begin(), folders.end(), folder) - folders.begin();
  };
  const std::regex include("#include \"(\\w+)/");
  int checked = 0;
  for (const char* top : {"loader", "dispatch", "src"}) {
    for (const auto& entry : fs::recursive_directory_iterator(source(top))) {
      if (entry.path().extension() != ".cpp" && entry.path().extension() != ".hpp") continue;
      const std::string own =
          top == std::string("src") ? fs::relative(entry.path(), source(top)).begin()->string() : top;
      const std::string text = read_file(entry.path());
      REQUIRE(place_of(own) < std::ssize(folders));
      for (std::sregex_iterator found(text.begin(), text.end(), include), end; found != end;
           ++found, ++checked) {
        const std::string used = (*found)[1];
        INFO(entry.path().string(), " includes ", used);
        CHECK((used == "generated" ||
               (place_of(used) <= place_of(own) && (own != "emulate" || used != "translate"))));
      }
    }
  }
  CHECK(checked > 300);
}

TEST_CASE("env.example lists exactly the variables that the project reads, and one file reads them") {
  const auto names_in = [](const std::string& text, const std::regex& pattern) {
    std::set<std::string> names;
    for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end; ++match)
      names.insert((*match)[1]);
    return names;
  };
  auto read = names_in(read_file(source("loader/environment.hpp")), std::regex("= \"(MPI\\w+)\""));
  read.merge(names_in(read_file(source("src/cli/CMakeLists.txt")),
                      std::regex("compiler_wrapper\\(\\w+ (MPIMUX_\\w+)")));
  CHECK(names_in(read_file(source("env.example")), std::regex("\n#?(MPI\\w+)=")) == read);
  CHECK(succeed({"grep", "-rl", "getenv", source("src"), source("loader"), source("dispatch")}) ==
        source("loader/environment.cpp\n"));
}

TEST_CASE("the table's parameters agree with the MPI Forum's description") {
  const std::string path = loader::setting("MPI_APIS_JSON").value;
  if (path.empty()) SKIP("MPI_APIS_JSON does not name the Forum's mpi-apis.json");
  // A Forum kind that needs converting, and the kinds of ours that may stand for it.
  const std::map<std::string, std::string> converted{{"COMMUNICATOR", "Comm"},
                                                     {"DATATYPE", "Datatype"},
                                                     {"ERRHANDLER", "Errhandler"},
                                                     {"FILE", "File"},
                                                     {"GROUP", "Group"},
                                                     {"INFO", "Info"},
                                                     {"MESSAGE", "Message"},
                                                     {"OPERATION", "Op"},
                                                     {"REQUEST", "Request|RequestAddress"},
                                                     {"SESSION", "Session"},
                                                     {"WINDOW", "Win"},
                                                     {"STATUS", "Status|StatusFields"},
                                                     {"TAG", "Tag"},
                                                     {"KEYVAL", "Keyval"},
                                                     {"ACCESS_MODE", "FileMode"},
                                                     {"ASSERT", "WinAssert"},
                                                     {"THREAD_LEVEL", "ThreadLevel"},
                                                     {"ORDER", "Order"},
                                                     {"DISTRIB_ENUM", "Distribution"},
                                                     {"DTYPE_DISTRIBUTION", "DistributionSize"},
                                                     {"COMBINER", "Combiner"},
                                                     {"TYPECLASS", "TypeClass"},
                                                     {"COMM_COMPARISON", "Comparison"},
                                                     {"GROUP_COMPARISON", "Comparison"},
                                                     {"TOPOLOGY_TYPE", "Topology"},
                                                     {"SPLIT_TYPE", "SplitType"},
                                                     {"LOCK_TYPE", "LockType"},
                                                     {"UPDATE_MODE", "Whence"},
                                                     {"WEIGHT", "Weights"},
                                                     {"PVAR", "Pvar"},
                                                     {"PVAR_CLASS", "PvarClass"},
                                                     {"BIND_TYPE", "ToolBinding"},
                                                     {"VARIABLE_SCOPE", "ToolScope"},
                                                     {"TOOL_VAR_VERBOSITY", "Verbosity"},
                                                     {"CALLBACK_SAFETY", "CallbackSafety"},
                                                     {"SOURCE_ORDERING", "SourceOrder"},
                                                     {"TOOL_MPI_OBJ", "ToolObject"},
                                                     {"LOGICAL", "Logical"},
                                                     {"ERROR_CLASS", ".*Error.*"},
                                                     {"ERROR_CODE", ".*Error.*"},
                                                     {"RANK", "Rank|RankRanges"},
                                                     {"RANK_NNI", "Rank"}};
  // An exit status, and ranks that can only be members or MPI_UNDEFINED, which is one value in every ABI.
  const std::regex plain_numbers(
      "Abort|(Comm|Group|Cart)_rank|(Cart|Graph)_map|Graph_.*|Group_(incl|excl)|Type_create_darray(_c)?");
  // The Forum's file has a pointer where the C binding has a value, and no direction for a buffer.
  const std::regex other_directions("Info_create_env|Precv_init(_c)?");
  const auto forum = nlohmann::json::parse(std::ifstream(path));
  for (const auto& function : model().functions) {
    CAPTURE(function.name);
    auto ours = function.parameters.begin();
    for (const auto& theirs : forum.at("mpi_" + loader::lower_case(function.row)).at("parameters")) {
      if (has(theirs.at("suppress"), "c_parameter") || (theirs.at("large_only") && !function.large)) continue;
      REQUIRE(ours != function.parameters.end());
      CAPTURE(ours->name);
      CHECK(ours->name == theirs.at("name"));
      const std::string direction = std::array{"in", "out", "inout"}[static_cast<int>(ours->direction)];
      if (!std::regex_match(function.name, other_directions))
        CHECK(direction == theirs.at("param_direction"));
      const auto kinds = converted.find(theirs.at("kind"));
      if (kinds != converted.end() &&
          !(ours->kind->name == "Int" && std::regex_match(function.name, plain_numbers))) {
        CHECK(std::regex_match(ours->kind->name, std::regex(kinds->second)));
      }
      if (ours->kind->scalar()) CHECK(ours->length.has_value() == !theirs.at("length").is_null());
      if (theirs.at("asynchronous")) CHECK(ours->async);
      ++ours;
    }
    CHECK(ours == function.parameters.end());
  }
}

TEST_SUITE_END();
