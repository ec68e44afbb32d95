// Makes thunks as closures of libffi, for processors without thunks in assembly.
#include <ffi.h>

#include <array>
#include <map>
#include <mutex>

#include "dispatch/thunks.hpp"

namespace mpimux {
namespace {

using Pair = std::pair<void*, void*>;

void enter(ffi_cif* /*form*/, void* result, void** arguments, void* data) {
  const auto [target, context] = *static_cast<Pair*>(data);
  const auto at = [&](int index) { return *static_cast<Unused*>(arguments[index]); };
  using Target = int (*)(Unused, Unused, Unused, Unused, Unused, Unused, void*);
  *static_cast<ffi_sarg*>(result) =
      reinterpret_cast<Target>(target)(at(0), at(1), at(2), at(3), at(4), at(5), context);
}

}  // namespace

void* make_thunk(void* target, void* context) noexcept try {
  static std::mutex mutex;
  static auto& made = *new std::map<Pair, void*>;
  static std::array<ffi_type*, 6> parameters{};
  static ffi_cif form;
  const std::lock_guard lock(mutex);
  if (made.empty()) {
    parameters.fill(&ffi_type_pointer);
    ffi_prep_cif(&form, FFI_DEFAULT_ABI, parameters.size(), &ffi_type_sint, parameters.data());
  }
  auto& [pair, thunk] = *made.try_emplace({target, context}).first;
  if (thunk != nullptr) return thunk;
  auto* closure = static_cast<ffi_closure*>(ffi_closure_alloc(sizeof(ffi_closure), &thunk));
  if (closure != nullptr) ffi_prep_closure_loc(closure, &form, enter, const_cast<Pair*>(&pair), thunk);
  return thunk;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace mpimux
