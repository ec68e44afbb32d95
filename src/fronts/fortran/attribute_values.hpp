// Stores the values of Fortran's attributes, since C sees such an attribute as the address of its value
// (MPI 5.0, section 19.3.7). While they fit in the pool, reading one takes no lock, and nor does replacing
// one.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace mpimux::fortran {

class AttributeValue {
 public:
  // For a keyval made in Fortran the value is released with its attribute. Nothing tells when another
  // keyval's attribute goes, so there equal values share one for good.
  static AttributeValue* make(MPI_Aint value, int standard_keyval) {
    AttributeValue* stored = spare_for(standard_keyval).exchange(nullptr);
    if (stored == nullptr || stored->owner_ != standard_keyval) [[unlikely]]
      return make_with_lock(stored, standard_keyval, value);
    stored->value_ = value;
    return stored;
  }

  // Takes any attribute. Fortran sees one that C has set as the address itself.
  static MPI_Aint value_of(void* attribute) {
    if (__builtin_expect(is_first(attribute), true) || is_further(attribute)) [[likely]]
      return static_cast<AttributeValue*>(attribute)->value_;
    return reinterpret_cast<MPI_Aint>(attribute);
  }

  // Takes any attribute, also twice. Returns MPI_SUCCESS, so that a delete function can end in it.
  static int release(void* attribute) {
    auto* stored = static_cast<AttributeValue*>(attribute);
    if (!is_first(stored) || !stored->is_owned()) [[unlikely]]
      return release_further(stored);
    return stored->make_spare();
  }

  // For a keyval made in Fortran. Takes over the copy of its extra state, until its number is given out
  // again.
  static void adopt_keyval(int standard_keyval, MPI_Aint* state);

 private:
  static constexpr std::size_t first_count = 4096;
  static constexpr int no_owner = 1;  // no keyval has this number

  // The first ones are known by their address, and any further ones by a list.
  static bool is_first(void* attribute) {
    return reinterpret_cast<std::uintptr_t>(attribute) - reinterpret_cast<std::uintptr_t>(first_) <
           first_count * sizeof(AttributeValue);
  }
  static bool is_further(void* attribute) { return has_further_ && is_listed(attribute); }

  [[nodiscard]] bool is_owned() const { return owner_ != no_owner; }
  int make_spare() {
    AttributeValue* displaced = spare_for(owner_).exchange(this);
    return displaced != nullptr ? give_back(displaced, this) : MPI_SUCCESS;
  }
  // The one that was released last, of those with such a keyval. Vendors count their keyvals up.
  static std::atomic<AttributeValue*>& spare_for(int keyval) {
    return spares_[static_cast<std::uint8_t>(keyval)];
  }

  [[gnu::cold]] static AttributeValue* make_with_lock(AttributeValue* unused, int standard_keyval,
                                                      MPI_Aint value);
  [[gnu::cold]] static bool is_listed(void* attribute) noexcept;
  [[gnu::cold]] static int release_further(AttributeValue* stored) noexcept;
  [[gnu::cold]] static int give_back(AttributeValue* displaced, const AttributeValue* by) noexcept;
  void add_to(AttributeValue*& released);

  static AttributeValue pool_[first_count];
  // The pool, whose address is quicker to read than to form.
  [[gnu::visibility("hidden")]] static AttributeValue* const first_;
  static inline std::atomic<bool> has_further_ = false;
  static inline std::array<std::atomic<AttributeValue*>, 256> spares_;

  AttributeValue() = default;

  union {
    MPI_Aint value_;
    AttributeValue* next_released_;
  };
  int owner_;  // its keyval; none if it is shared, or on the list of released ones
};

}  // namespace mpimux::fortran
