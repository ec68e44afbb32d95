// The tables (kinds, constants, functions, traffic) as values.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace mpimux::generator {

enum class Family { number, address, constant, handle, record, pointer, callback, rest };
enum class Direction { in, out, inout };

struct Constant {
  std::string name, standard, mpich, simgrid, openmpi;
  int openmpi_fortran = -1;
  bool is_extension = false;
};

// A row of src/fronts/fortran/kinds.def. A kind without one has no Fortran argument.
struct FortranKind {
  std::string converter, type, f08_type;  // "-" for none
};

struct Kind {
  std::string name;
  std::string family_name;
  Family family = Family::number;
  std::string type, large_type, written_type;
  std::vector<Constant> constants;
  std::optional<FortranKind> fortran;

  [[nodiscard]] bool converted() const {
    return family != Family::number && family != Family::address && family != Family::rest;
  }
  // Whether C passes it by value, so that writing it or making an array of it adds a pointer.
  [[nodiscard]] bool scalar() const {
    return family == Family::number || family == Family::constant || family == Family::handle;
  }
};

struct Parameter {
  std::string name;
  const Kind* kind = nullptr;
  Direction direction = Direction::in;
  bool async = false;
  bool large_only = false;
  std::optional<std::string> length;
  std::string context;

  [[nodiscard]] bool by_value() const { return kind->scalar() && !length && direction == Direction::in; }
};

// One C function. A row with a large-count twin gives two.
struct Function {
  std::string name;  // without MPI_
  std::string row;   // the name without _c
  std::string section;
  bool large = false;
  bool has_twin = false;
  const Kind* result = nullptr;
  std::vector<Parameter> parameters;
  std::string special_case;
  std::string traffic;  // its row of traffic.def
  bool persistent = false;
  std::string checks_before{}, checks_after{};  // its row of operations.def

  [[nodiscard]] const Parameter* find(const std::string& parameter) const;
  // The C type of a parameter in the standard ABI; `element` replaces its kind's own spelling.
  [[nodiscard]] std::string type_of(const Parameter& parameter, const std::string& element = {}) const;
  // "int count, MPI_Comm comm" and "count, comm".
  [[nodiscard]] std::string signature() const;
  [[nodiscard]] std::string arguments() const;
};

// Not copyable, as parameters point at kinds.
struct Model {
  explicit Model(const std::filesystem::path& source_root);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  [[nodiscard]] const Kind& kind(const std::string& name) const;

  std::vector<Kind> kinds;
  std::vector<Function> functions;  // sorted by name
};

}  // namespace mpimux::generator
