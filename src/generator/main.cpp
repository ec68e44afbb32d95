// Expands the tables into source files at build time. Usage: generator SOURCE_ROOT HEADERS SOURCES
#include <cstdio>
#include <fstream>
#include <sstream>

#include "generator/emitters.hpp"

namespace {

// An unchanged file keeps its time, so that what includes it is not compiled again.
void write_if_changed(const std::filesystem::path& path, const std::string& text) {
  std::ostringstream old_text;
  old_text << std::ifstream(path).rdbuf();
  if (old_text.str() == text) return;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace mpimux::generator;
  if (argc != 4) throw std::runtime_error("usage: generator SOURCE_ROOT HEADERS SOURCES");
  const Model model(argv[1]);
  const std::filesystem::path headers = argv[2];
  const std::filesystem::path sources = argv[3];
  const auto emit = [](const std::filesystem::path& path, const std::string& text) {
    write_if_changed(path, "/* Generated from mpimux's tables. Edit those instead. */\n" + text);
  };
  emit(headers / "mpimux/constants.h", public_constants(model));
  emit(headers / "mpimux/prototypes.h", public_prototypes(model));
  emit(sources / "functions.inc", function_list(model));
  emit(sources / "kinds.inc", kind_tags(model));
  emit(sources / "handles.inc", handle_list(model));
  emit(sources / "signatures.inc", signature_list(model));
  emit(sources / "adapters.inc", adapters(model));
  emit(sources / "narrowing.inc", narrowing_functions(model));
  emit(sources / "recorded.inc", recorded_functions(model));
  emit(sources / "checked.inc", checked_functions(model));
  emit(sources / "fortran.inc", fortran_glue(model));
  emit(sources / "shortcuts.inc", fortran_shortcuts(model));
  const auto emit_fortran = [&](const char* name, const std::string& text) {
    write_if_changed(headers / "mpimux/fortran" / name,
                     "! Generated from mpimux's tables. Edit those instead.\n" + text);
  };
  emit_fortran("constants.inc", fortran_constants(model, false));
  emit_fortran("constants_f08.inc", fortran_constants(model, true));
  emit_fortran("handles.inc", fortran_handles(model));
  emit_fortran("comparisons.inc", fortran_comparisons(model));
  emit_fortran("interfaces.inc", fortran_interfaces(model, false));
  emit_fortran("interfaces_f08.inc", fortran_interfaces(model, true));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "generator: %s\n", error.what());
  return 1;
}
