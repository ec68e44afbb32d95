// Datatypes for counts that do not fit an int, built from the calls that take one.
#pragma once

#include "emulate/support.hpp"

namespace mpimux::emulate {

// Owns a datatype. Calls that are under way keep theirs alive, so it may go as soon as it has been passed.
class Type {
 public:
  Type() = default;
  explicit Type(MPI_Datatype handle) : handle_(handle) {}
  Type(Type&& other) noexcept : handle_(other.release()) {}
  Type& operator=(Type&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Type() {
    if (handle_ != MPI_DATATYPE_NULL) internal_calls.Type_free(&handle_);
  }

  template <class Make, class... Arguments>
  static Type from(Make make, Arguments... arguments) {
    return Type(result_of<MPI_Datatype>(make, arguments...));
  }

  operator MPI_Datatype() const { return handle_; }
  MPI_Datatype committed() {
    check(internal_calls.Type_commit(&handle_));
    return handle_;
  }
  MPI_Datatype release() { return std::exchange(handle_, MPI_DATATYPE_NULL); }

 private:
  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
};

struct Block {
  MPI_Count length;
  MPI_Aint place;  // in bytes
  MPI_Datatype type;
};

MPI_Count extent_of(MPI_Datatype type);
MPI_Count size_of(MPI_Datatype type);
// Fails with MPI_ERR_COUNT on overflow.
MPI_Count times(MPI_Count first, MPI_Count second);

Type contiguous(MPI_Count count, MPI_Datatype type);
Type strided(MPI_Count count, MPI_Count length, MPI_Aint stride, MPI_Datatype type);
Type joined(MPI_Count count, const std::function<Block(MPI_Count)>& block);
// One dimension of an array of `total` elements: blocks of `length` from `start`, `stride` elements apart.
Type dimension(MPI_Count total, MPI_Count start, MPI_Count length, MPI_Count stride, MPI_Datatype type);

// A count and a datatype that fit a plain call, and describe the same data.
class Narrowed {
 public:
  Narrowed(MPI_Count wide, MPI_Datatype given);
  int count;
  MPI_Datatype type;

 private:
  Type made_;
};

// Calls `each` with the place in bytes and the count of every piece. A piece holds at most 1 GiB, or one
// element.
void for_each_piece(MPI_Count count, MPI_Datatype type, const std::function<void(MPI_Aint, int)>& each);

}  // namespace mpimux::emulate
