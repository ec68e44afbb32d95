// Reads the dynamic section of an ELF object, from a file or from memory. Every access is checked,
// and a damaged object gives a Failure whose text completes "the file ...".
#pragma once

#include <elf.h>
#include <link.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mpimux::loader {

enum class Links { follow, refuse };

class Elf {
 public:
  struct Symbol {
    std::string_view name;  // followed by a NUL
    const Elf64_Sym* entry;

    [[nodiscard]] bool defined() const { return entry->st_shndx != SHN_UNDEF; }
  };

  // A place that the dynamic linker fills with a symbol's address.
  struct Import {
    Symbol symbol;
    Elf64_Addr address;
    Elf64_Sxword addend;
  };

  static Elf open(const std::string& path, Links links = Links::follow);
  static Elf from_bytes(std::span<const char> bytes);
  static Elf loaded(const link_map& object);

  [[nodiscard]] bool is_dynamic() const { return !dynamic_.empty(); }
  // A library, not a program: a position-independent executable has the same ELF type.
  [[nodiscard]] bool is_library() const;
  [[nodiscard]] std::span<const Elf64_Phdr> segments() const { return segments_; }

  // The strings of each dynamic entry with this tag: DT_NEEDED, DT_SONAME, DT_RPATH or DT_RUNPATH.
  [[nodiscard]] std::vector<std::string_view> strings(Elf64_Sxword tag) const;
  [[nodiscard]] std::size_t symbol_count() const;
  [[nodiscard]] std::vector<Symbol> symbols() const;
  void for_each_import(const std::function<void(const Import&)>& visit) const;

  // The function of a file that holds this address, from its full or its dynamic symbol table; or empty.
  [[nodiscard]] std::string_view function_at(Elf64_Addr address) const;

  // Whether the constant data of a file holds this text.
  [[nodiscard]] bool contains_text(std::string_view text) const;

 private:
  Elf() = default;
  void read_dynamic_section();
  [[nodiscard]] Elf64_Xword entry(Elf64_Sxword tag) const;
  [[nodiscard]] Elf64_Addr pointer(Elf64_Sxword tag) const;
  [[nodiscard]] std::string_view string_at(Elf64_Xword offset) const;
  [[nodiscard]] std::span<const Elf64_Shdr> sections() const;
  [[nodiscard]] std::string_view bytes_of(const Elf64_Shdr& section) const;

  template <class Item>
  std::span<const Item> in_file(Elf64_Off offset, std::size_t count) const;
  template <class Item>
  std::span<const Item> at(Elf64_Addr address, std::size_t count) const;

  std::shared_ptr<void> mapping_;
  std::span<const char> file_;  // empty for a loaded object
  Elf64_Addr base_ = 0;
  std::span<const Elf64_Phdr> segments_;
  std::span<const Elf64_Dyn> dynamic_;
  std::span<const char> strings_;
};

}  // namespace mpimux::loader
