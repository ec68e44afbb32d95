// Follows a program's libraries, with mpimux's fronts in place of any MPI.
#include "simulate/modules.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <regex>
#include <set>

#include "cli/fronts.hpp"
#include "loader/environment.hpp"
#include "loader/failure.hpp"
#include "loader/files.hpp"
#include "loader/identify.hpp"
#include "loader/one_abi.hpp"
#include "loader/sonames.hpp"
#include "simulate/simgrid.hpp"

namespace mpimux::simulate {
namespace {

using loader::Failure;
using loader::Family;
using loader::Library;

std::map<std::string, const Module*> by_path;  // null for a library that is shared
std::map<std::string, std::string> path_by_name;
std::set<std::string> further_names;
loader::OneAbi one_abi;
bool is_program_ready = false;

std::string own_file(const std::string& name) {
  const std::string folder = loader::parent_of(cli::own_program());
  const std::string beside = loader::concat(loader::parent_of(folder), "/", name);
  return loader::resolved(loader::exists(beside) ? beside : loader::concat(folder, "/fronts/", name));
}

// Empty unless the name is that of an MPI or of a part of mpimux.
std::string front_for(const std::string& name) {
  if (loader::name_in(name).starts_with("libmpimux_")) return own_file(loader::name_in(name));
  switch (loader::meaning_of(name.c_str()).family) {
    case Family::none: return {};
    case Family::standard: return own_file("libmpi_abi.so.1");
    case Family::mpich: return own_file("libmpimux_mpich.so");
    case Family::openmpi: return own_file("libmpimux_openmpi.so");
    default:
      throw Failure("cannot simulate a program that needs ", name,
                    ", whose ABI its name does not tell. Rebuild it with mpimux's mpicc.");
  }
}

std::string path_of(const std::string& name, const std::string& needed_by) {
  if (std::string front = front_for(name); !front.empty()) return front;
  if (!path_by_name.contains(name)) path_by_name.merge(cli::linkage_of(needed_by, {}).libraries);
  // The list has the dynamic linker itself by its path only.
  if (name.starts_with("ld-linux")) return name;
  if (path_by_name[name].empty())
    throw Failure(needed_by, " needs ", name, ", which the dynamic linker cannot find.");
  return loader::resolved(path_by_name[name]);
}

// "libfoo" and "foo" stand for "libfoo.so.1".
bool is_meant_by(const std::string& asked, const std::string& path) {
  const std::string name = loader::name_in(path);
  return (name + ".").starts_with(asked + ".") || name.starts_with("lib" + asked + ".");
}

bool is_asked_for(const std::string& path) {
  return std::ranges::any_of(further_names, [&](const std::string& each) { return is_meant_by(each, path); });
}

// Whatever needs a module is one too, or it would bind to another rank's copy.
const Module* module_at(const std::string& path, bool must_be = false) {
  if (path.starts_with("ld-linux")) return nullptr;
  if (const auto [known, is_new] = by_path.try_emplace(path); !is_new) return known->second;
  const auto elf = cli::open_if_elf(path);
  std::map<std::string, const Module*> libraries;
  cli::Words shared;
  for (const std::string_view needed : elf ? elf->strings(DT_NEEDED) : std::vector<std::string_view>{}) {
    const std::string name(needed);
    const std::string library = path_of(name, path);
    const Module* module = module_at(library, !front_for(name).empty());
    module == nullptr ? shared.push_back(library) : static_cast<void>(libraries[name] = module);
  }
  if (!must_be && libraries.empty() && !is_asked_for(path)) return nullptr;
  auto* module = new Module(path);
  module->libraries = libraries;
  // A wrapper has the standard ABI beside any program.
  if (!is_program_ready) one_abi.add(path, module->image.elf);
  // Globally, since a program's copy of a variable is filled from there.
  for (const std::string& library : shared) {
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr)
      throw Failure("cannot load ", dlerror(), ".");
  }
  return by_path[path] = module;
}

// The dynamic linker takes two equal names for one library, and descriptors are used again.
std::string new_name_for(int descriptor) {
  static unsigned count = 0;
  // A debugger would take "self" for itself.
  static const std::string process = loader::resolved("/proc/self");
  std::string name = process + "/fd/";
  for (unsigned digits = ++count; digits != 0; digits /= 2) name += digits % 2 == 0 ? "/" : "./";
  return name + std::to_string(descriptor);
}

const Copy* copy_of(const Module& module, const std::vector<Copy>& copies) {
  const auto found = std::ranges::find(copies, &module, &Copy::module);
  return found == copies.end() ? nullptr : &*found;
}

// Returns the name of the module's copy.
std::string write_copies(const Module& module, std::vector<Copy>& copies, std::vector<int>& descriptors) {
  if (const Copy* copy = copy_of(module, copies)) return copy->name;
  std::map<std::string, std::string> renamed;
  for (const auto& [name, library] : module.libraries)
    renamed[name] = write_copies(*library, copies, descriptors);
  const int descriptor = descriptors.emplace_back(memfd_create("mpimux-copy", MFD_CLOEXEC));
  module.image.write_copy(descriptor, renamed);
  return copies.emplace_back(Copy{&module, Library(nullptr), new_name_for(descriptor)}).name;
}

// The dynamic linker has taken a module's variables from the program itself, and passed over the simulator's
// copies.
void fill_copied_variables(const Copy& program, std::span<const Copy> libraries) {
  static const Library simulator = Library::all().front();
  for (const auto& [name, address, size] : program.module->image.copied_variables()) {
    void* const own = reinterpret_cast<void*>(program.library.object().l_addr + address);
    if (const void* shared = dlsym(RTLD_DEFAULT, name.c_str());
        shared != nullptr && simulator.contains(shared))
      std::memcpy(own, shared, size);
    for (const Copy& each : libraries) {
      if (const void* original = each.library.find(name.c_str()); each.contains(original))
        std::memcpy(own, original, size);
    }
  }
}

}  // namespace

const Module& prepare_program(const std::string& path, const cli::Words& further) {
  for (const std::string& name : further) further_names.insert(loader::name_in(loader::resolved(name)));
  const std::set<std::string> asked = further_names;
  for (const std::string& name : asked) {
    for (const char* shared : {"libc.so.6", "libstdc++.so.6", "libgcc_s.so.1"}) {
      if (is_meant_by(name, shared))
        throw Failure("--private cannot take ", name, ", which SimGrid shares with the ranks.");
    }
  }
  // It holds Fortran's units, arguments and random numbers.
  further_names.insert("libgfortran");
  by_path[loader::resolved(simgrid->library.path())] = nullptr;
  const Module& program = *module_at(loader::resolved(path), true);
  for (const std::string& name : asked) {
    if (std::ranges::none_of(by_path, [&](const auto& each) { return is_meant_by(name, each.first); }))
      throw Failure("cannot use \"", name, "\" (from --private): the program needs no such library.");
  }
  is_program_ready = true;
  return program;
}

// The dynamic linker's own search would start from the simulator, and load what it finds.
std::string file_for_dlopen(const std::string& name, const Module& caller) {
  if (name.find('/') != std::string::npos || !front_for(name).empty()) return name;
  if (!path_by_name[name].empty()) return path_by_name[name];
  const auto run_path = [&](Elf64_Sxword tag) {
    const std::string folders = loader::listed(caller.image.elf.strings(tag), std::identity{}, ":");
    return std::regex_replace(folders, std::regex(R"(\$ORIGIN|\$\{ORIGIN\})"),
                              loader::parent_of(caller.image.path), std::regex_constants::format_sed);
  };
  const loader::Setting folders{
      "", loader::concat(run_path(DT_RPATH), ":", loader::setting("LD_LIBRARY_PATH").value, ":",
                         run_path(DT_RUNPATH))};
  for (const std::string& folder : folders.items()) {
    if (const std::string path = loader::concat(folder, "/", name); loader::exists(path))
      return path_by_name[name] = path;
  }
  // In the system's folders or in its cache. That copy stays unused if the library turns out to be a module.
  void* const shared = dlopen(name.c_str(), RTLD_LAZY);
  return shared == nullptr ? name : path_by_name[name] = Library(shared).path();
}

const Module* module_named(const std::string& name) {
  static std::map<std::string, const Module*> known;
  if (const auto found = known.find(name); found != known.end()) return found->second;
  std::string path = front_for(name);
  const bool is_front = !path.empty();
  if (!is_front && name.find('/') != std::string::npos) path = loader::resolved(name);
  const std::string own_folder = loader::parent_of(cli::own_program());
  if (loader::parent_of(path) == own_folder + "/wrappers")
    path = own_folder + "/simulated/" + loader::name_in(path);
  return known[name] = path.empty() || !cli::open_if_elf(path) ? nullptr : module_at(path, is_front);
}

bool Copy::contains(const void* address) const {
  const Elf64_Addr offset = reinterpret_cast<Elf64_Addr>(address) - library.object().l_addr;
  return std::ranges::any_of(module->image.elf.segments(), [&](const Elf64_Phdr& each) {
    return each.p_type == PT_LOAD && offset - each.p_vaddr < each.p_memsz;
  });
}

void load_copies(const Module& module, std::vector<Copy>& copies) {
  const std::size_t had = copies.size();
  std::vector<int> descriptors;
  const std::string name = write_copies(module, copies, descriptors);
  if (dlopen(name.c_str(), RTLD_LAZY | RTLD_NODELETE) == nullptr)
    throw Failure("cannot load a rank's copy of ", module.image.path, ": ", dlerror(), ".");
  for (Copy& copy : std::span(copies).subspan(had)) {
    copy.library = Library(dlopen(copy.name.c_str(), RTLD_LAZY | RTLD_NOLOAD));
    copy.module->image.complete(copy.library);
  }
  std::ranges::for_each(descriptors, close);
  if (had == 0) fill_copied_variables(copies.back(), std::span(copies).first(copies.size() - 1));
}

}  // namespace mpimux::simulate
