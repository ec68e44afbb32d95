// The converter for a string that the callee writes, where the caller's ABI promises less room than the
// standard's.
#pragma once

#include <string_view>

#include "translate/link.hpp"

namespace mpimux::translate {

constexpr std::size_t row_of(std::string_view limit) {
  const auto& rows = kind::Int::constants;
  return std::find_if(rows.begin(), rows.end(), [&](const Constant& row) { return row.name == limit; }) -
         rows.begin();
}

template <class Link, std::size_t row>
class BoundedText : public Converter {
 public:
  explicit BoundedText(char* text, int* length = nullptr) : text_(text), length_(length) {}
  char* get() { return is_shorter && text_ != nullptr ? &(whole_[0] = '\0') : text_; }
  void done() const {
    if (!is_shorter || text_ == nullptr) return;
    const std::size_t length = std::string_view(whole_.data()).copy(text_, room - 1);
    text_[length] = '\0';
    if (length_ != nullptr) *length_ = static_cast<int>(length);
  }

 private:
  static constexpr Constant limit = kind::Int::constants[row];
  static constexpr auto room = [] {
    if constexpr (FromVendor<Link>) return (limit.*Link::CallerAbi::column).number;
    return limit.standard;
  }();
  static constexpr bool is_shorter = room < limit.standard;

  char* text_;
  int* length_;
  std::array<char, is_shorter ? limit.standard : 1> whole_;
};

}  // namespace mpimux::translate
