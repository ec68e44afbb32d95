// Decides which libraries each rank needs for itself, and loads a rank's copies.
#pragma once

#include "cli/process.hpp"
#include "simulate/image.hpp"

namespace mpimux::simulate {

// The program, or a library of which each rank has its own copy.
struct Module {
  explicit Module(const std::string& path) : image(path) {}

  Image image;
  std::map<std::string, const Module*> libraries;  // those that are modules too, by the names that it needs
};

// `further` are the names of libraries that are to be modules though they use no MPI.
const Module& prepare_program(const std::string& path, const cli::Words& further);

// The file that dlopen finds by that name, when `caller` calls it. The name itself if there is none.
std::string file_for_dlopen(const std::string& name, const Module& caller);

// What a rank's dlopen of that file means. Null for a library that all ranks share.
const Module* module_named(const std::string& name);

struct Copy {
  const Module* module;
  loader::Library library;
  std::string name;  // under which the dynamic linker knows it

  [[nodiscard]] bool contains(const void* address) const;
};

// Adds what `copies` lack of the module and its libraries, each after those that it needs. No constructor
// runs.
void load_copies(const Module& module, std::vector<Copy>& copies);

}  // namespace mpimux::simulate
