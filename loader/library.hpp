// A loaded shared library, and the rewriting of its imports.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mpimux::loader {

class Library {
 public:
  // Opens it for good. The text of a Failure completes "the file ...".
  static Library open(const std::string& path, int flags = RTLD_LOCAL);
  static std::optional<Library> if_loaded(const char* name);
  static std::optional<Library> containing(const void* address);
  // Every object in the process, the program first.
  static std::vector<Library> all();
  explicit Library(void* handle);

  [[nodiscard]] const char* path() const { return object_->l_name; }
  // Empty if it has none.
  [[nodiscard]] const char* soname() const;
  [[nodiscard]] const link_map& object() const { return *object_; }
  bool operator==(const Library&) const = default;

  // Searches the library and its dependencies, as dlsym does. Only for one from `open` or `if_loaded`:
  // glibc prepares that search in dlopen.
  [[nodiscard]] void* find(const char* symbol) const;
  [[nodiscard]] bool contains(const void* address) const;

  // The library and what it depends on, directly or not, without going through any of `excluded`.
  [[nodiscard]] std::vector<Library> closure(const std::vector<Library>& excluded = {}) const;

  // Points each import for which `target` returns an address at that address.
  void rebind(const std::function<void*(std::string_view)>& target) const;
  // Replaces each pointer in its writable data for which `replacement` returns an address.
  void rewrite_pointers(const std::function<void*(void*)>& replacement) const;

 private:
  link_map* object_ = nullptr;  // glibc's handles are these
};

}  // namespace mpimux::loader
