// A process can hold code for one ABI only. All of it binds to the first MPI_Send that the dynamic linker
// finds, and hands its handles around.
#pragma once

#include <optional>
#include <string>

#include "loader/identify.hpp"

namespace mpimux::loader {

class OneAbi {
 public:
  // Takes a program or a library of the process. Throws if it was built for another ABI than an earlier one.
  void add(const std::string& path, const Elf& elf);

 private:
  struct Module {
    std::string path, needs;
    Abi abi;
  };
  std::optional<Module> first_;
};

}  // namespace mpimux::loader
