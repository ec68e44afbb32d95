// A program or a library of which each rank gets a copy.
//
// The dynamic linker loads a file only once, so each copy is a file in memory. That holds only what
// relocation needs, and no constructors. Once it is loaded, its constant parts are mapped from one file for
// all ranks, and its variables move to plain memory. Then the copy's file is gone, and nothing is ever on a
// disk.
#pragma once

#include <map>
#include <span>

#include "loader/elf.hpp"
#include "loader/library.hpp"

namespace mpimux::simulate {

class Image {
 public:
  explicit Image(std::string file);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  // Writes a copy into that empty file. `renamed` has the names under which to load some of its libraries.
  void write_copy(int descriptor, const std::map<std::string, std::string>& renamed) const;
  // For a copy that has just been loaded.
  void complete(const loader::Library& copy) const;

  void construct(const loader::Library& copy, int argc, char** argv) const;
  void destroy(const loader::Library& copy) const;

  // The variables of libraries that a program keeps in its own memory.
  struct CopiedVariable {
    std::string name;
    Elf64_Addr address;
    std::size_t size;
  };
  [[nodiscard]] std::vector<CopiedVariable> copied_variables() const;

  [[nodiscard]] const Elf64_Phdr* segment(Elf64_Word type) const;
  [[nodiscard]] Elf64_Addr entry_point() const { return header().e_entry; }

  const std::string path;
  const loader::Elf elf;  // of the file as it is
  const bool is_part_of_mpimux;

 private:
  [[nodiscard]] Elf64_Ehdr& header() const { return *reinterpret_cast<Elf64_Ehdr*>(bytes_.data()); }
  [[nodiscard]] std::span<Elf64_Phdr> segments() const;
  [[nodiscard]] std::span<Elf64_Dyn> dynamic() const;
  [[nodiscard]] Elf64_Xword entry(Elf64_Sxword tag) const;
  [[nodiscard]] Elf64_Off offset_of(Elf64_Addr address) const;
  [[nodiscard]] std::span<const Elf64_Rela> relocations(Elf64_Sxword table, Elf64_Sxword size) const;
  template <class Item>
  Item* at(Elf64_Addr address) const {
    return reinterpret_cast<Item*>(&bytes_[offset_of(address)]);
  }
  [[nodiscard]] std::span<Elf64_Addr> functions(const loader::Library& copy, Elf64_Sxword table,
                                                Elf64_Sxword size) const;

  void put_off_constructors();
  void prepare_symbols();
  void add_page_for_names();
  void rename_libraries(int descriptor, const std::map<std::string, std::string>& renamed) const;

  int descriptor_;  // of the file for all ranks
  std::span<char> bytes_;
  std::map<Elf64_Sxword, Elf64_Xword> put_off_;  // the dynamic entries of constructors and destructors
  bool runs_code_when_loaded_ = false;
  Elf64_Phdr names_{};
};

}  // namespace mpimux::simulate
