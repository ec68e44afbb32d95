// What a library's name tells of the MPI that it belongs to. It uses no libc, as redirect.so has none.
#pragma once

#include <cstddef>

namespace mpimux::loader {

// A string that need not end in a NUL.
struct Text {
  const char* start = "";
  std::size_t size = 0;

  constexpr Text() = default;
  constexpr Text(const char* first, std::size_t length) : start(first), size(length) {}
  constexpr Text(const char* text) : start(text) {
    while (text[size] != '\0') ++size;
  }

  [[nodiscard]] constexpr bool starts_with(Text part) const {
    std::size_t same = 0;
    while (same < part.size && same < size && start[same] == part.start[same]) ++same;
    return same == part.size;
  }
  [[nodiscard]] constexpr bool equals(Text other) const { return size == other.size && starts_with(other); }
  [[nodiscard]] constexpr bool ends_with(Text part) const {
    return size >= part.size && from(size - part.size).starts_with(part);
  }
  [[nodiscard]] constexpr Text from(std::size_t place) const {
    return place < size ? Text(start + place, size - place) : Text();
  }
  // All of it, if the part does not occur.
  [[nodiscard]] constexpr Text before(Text part) const {
    std::size_t place = 0;
    while (place < size && !from(place).starts_with(part)) ++place;
    return {start, place};
  }
  [[nodiscard]] constexpr bool contains(Text part) const { return before(part).size < size; }
  [[nodiscard]] constexpr Text after_last(char letter) const {
    std::size_t place = size;
    while (place > 0 && start[place - 1] != letter) --place;
    return {start + place, size - place};
  }
};

enum class Family {
  none,  // no part of an MPI
  standard,
  mpich,
  openmpi,
  ask_contents,  // several ABIs share the name
  unknown        // a version of an MPI for which mpimux has no front
};

struct MpiName {
  Family family = Family::none;
  bool is_c_library = false;  // and not the bindings for Fortran or C++
};

namespace names {

struct Row {
  const char* stem;     // a * at its end stands for any letters
  const char* version;  // the first number after ".so"
  MpiName meaning;
};

// The first row that fits counts. Unless a row says otherwise, a name without a version is of its stem's
// first row, and so is one with the 0 that MVAPICH and Fujitsu give all their libraries.
inline constexpr Row rows[] = {
    {"libmpi", "", {Family::ask_contents, true}},
    {"libmpi", "12", {Family::mpich, true}},
    {"libmpi", "40", {Family::openmpi, true}},
    {"libmpi_abi", "1", {Family::standard, true}},
    {"libmpi_abi", "0", {Family::ask_contents, true}},  // MPICH 4.3's is a draft of the ABI
    {"libmpich", "12", {Family::mpich, true}},
    {"libmpich_*", "12", {Family::mpich, true}},  // this and the next six are Cray's
    {"libmpi_cray", "12", {Family::mpich, true}},
    {"libmpi_gnu*", "12", {Family::mpich, true}},
    {"libmpi_intel", "12", {Family::mpich, true}},
    {"libmpi_nvidia", "12", {Family::mpich, true}},
    {"libmpi_amd", "12", {Family::mpich, true}},
    {"libmpi_aocc", "12", {Family::mpich, true}},
    {"libmpichf*", "12", {Family::mpich}},
    {"libmpichcxx*", "12", {Family::mpich}},
    {"libmpifort*", "12", {Family::mpich}},
    {"libmpicxx*", "12", {Family::mpich}},
    {"libfmpich*", "12", {Family::mpich}},
    {"libmpi_mpifh", "40", {Family::openmpi}},
    {"libmpi_usempi*", "40", {Family::openmpi}},
    {"libmpi_cxx", "40", {Family::openmpi}},
    {"libmpi_ibm", "3", {Family::openmpi, true}},
    {"libmpi_ibm_mpifh", "3", {Family::openmpi}},
    {"libmpi_ibm_usempi*", "3", {Family::openmpi}},
};

constexpr bool has_stem(const Row& row, Text stem) {
  const Text pattern = row.stem;
  return pattern.ends_with("*") ? stem.starts_with(pattern.before("*")) : stem.equals(pattern);
}

}  // namespace names

// For a soname or a path. A wheel's copy has a hash in its name, as in libmpi-1a2b3c4d.so.12.3.
constexpr MpiName meaning_of(Text path) {
  const Text name = path.after_last('/');
  const Text head = name.before(".so");
  if (head.size == name.size) return {};
  const bool has_hash = head.size == head.before("-").size + Text("-1a2b3c4d").size;
  const Text stem = has_hash ? head.before("-") : head;
  const Text version = name.from(head.size + Text(".so.").size).before(".");
  const names::Row* first = nullptr;
  for (const names::Row& row : names::rows) {
    if (!has_stem(row, stem)) continue;
    if (version.equals(row.version)) return row.meaning;
    if (first == nullptr) first = &row;
  }
  if (first == nullptr) return {};
  return version.size == 0 || version.equals("0") ? first->meaning
                                                  : MpiName{Family::unknown, first->meaning.is_c_library};
}

}  // namespace mpimux::loader
