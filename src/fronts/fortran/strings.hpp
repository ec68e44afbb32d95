// Converters for strings, which in Fortran have a length and are padded with blanks.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "fronts/fortran/values.hpp"

namespace mpimux::fortran {

struct Text {
  void* start;
  std::size_t length;

  // The nth string of an array that starts here.
  [[nodiscard]] std::string_view trimmed(bool at_both_ends, std::size_t nth = 0) const {
    std::string_view view(static_cast<const char*>(start) + nth * length, length);
    view = view.substr(0, view.find_last_not_of(' ') + 1);
    return view.substr(at_both_ends ? std::min(view.find_first_not_of(' '), view.size()) : 0);
  }
};

// Room for a string in C, and one letter to spare for an MPI that counts the terminator twice.
class TextBuffer : public Converter {
 public:
  [[nodiscard]] int refusal() const { return get() == nullptr ? MPI_ERR_NO_MEM : MPI_SUCCESS; }
  [[nodiscard]] char* get() const { return letters_.data(); }

 protected:
  explicit TextBuffer(std::int64_t length) : letters_(length + 2) {
    if (get() != nullptr) letters_[length] = '\0';
  }

 private:
  Scratch<char, 1032> letters_;
};

class TextIn : public TextBuffer {
 public:
  explicit TextIn(Text text, bool trim_start = false) : TextIn(text.trimmed(trim_start)) {}

 private:
  explicit TextIn(std::string_view text) : TextBuffer(static_cast<std::int64_t>(text.size())) {
    if (get() != nullptr) text.copy(get(), text.size());
  }
};

struct TrimmedText : TextIn {
  explicit TrimmedText(Text text) : TextIn(text, true) {}
};

// A string that the call does not write, as when a key is not found, stays as it was.
class TextOut : public TextBuffer {
 public:
  TextOut(Text text, std::int64_t most) : TextBuffer(std::max<std::int64_t>(most, 1)), text_(text) {
    if (get() != nullptr) std::memcpy(get(), mark, sizeof mark);
  }
  void done(int code) const {
    if (code != MPI_SUCCESS || std::memcmp(get(), mark, sizeof mark) == 0) return;
    const std::size_t length = std::min(std::strlen(get()), text_.length);
    std::fill(std::copy_n(get(), length, static_cast<char*>(text_.start)),
              static_cast<char*>(text_.start) + text_.length, ' ');
  }

 private:
  static constexpr char mark[] = "\xff";

  Text text_;
};

// C counts the terminator, and 0 asks only for the size.
class StringSize : public Converter {
 public:
  explicit StringSize(void* size)
      : size_(size), given_(at(size) > 0 ? at(size) + 1 : at(size)), in_c_(given_) {}
  int* get() { return &in_c_; }
  void done(int /*code*/) const {
    if (in_c_ != given_) at(size_) = std::max(in_c_ - 1, 0);
  }

 private:
  void* size_;
  int given_, in_c_;
};

// The lists of a spawn. Only its root reads them; elsewhere `count` is 0.
class StringLists : public Converter {
 protected:
  // Takes every `step`th string from `first`, up to a blank one or `most` of them.
  char** add_list(Text array, std::size_t first, std::size_t step, std::size_t most = SIZE_MAX) {
    auto& list = lists_.emplace_back();
    for (std::size_t n = 0; n < most; ++n) {
      const std::string_view word = array.trimmed(true, first + n * step);
      if (word.empty() && most == SIZE_MAX) break;
      list.push_back(words_.emplace_back(word).data());
    }
    list.push_back(nullptr);
    return list.data();
  }

 private:
  std::deque<std::string> words_;
  std::deque<std::vector<char*>> lists_;
};

class Commands : public StringLists {
 public:
  Commands(Text array, int count) : list_(add_list(array, 0, 1, std::max(count, 0))) {}
  [[nodiscard]] char** get() const { return list_; }

 private:
  char** list_;
};

class Arguments : public StringLists {
 public:
  Arguments(Text array, int count)
      : list_(count == 0 || Dialect::has_no_arguments(array.start) ? nullptr : add_list(array, 0, 1)) {}
  [[nodiscard]] char** get() const { return list_; }

 private:
  char** list_;
};

// Element (i, j) is command i's argument j.
class ArgumentLists : public StringLists {
 public:
  ArgumentLists(Text array, int count) {
    for (int i = 0; i < count && !Dialect::has_no_arguments(array.start); ++i)
      all_.push_back(add_list(array, i, count));
  }
  char*** get() { return all_.empty() ? nullptr : all_.data(); }

 private:
  std::vector<char**> all_;
};

}  // namespace mpimux::fortran
