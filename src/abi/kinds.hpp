// One tag type for each kind of parameter, with its constants in every ABI.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <type_traits>

namespace mpimux {

static_assert(sizeof(void*) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "the vendors' columns hold the values of 64-bit little-endian Linux");

enum class Family { number, constant, handle, record, pointer, callback };
enum class Form { absent, number, address_of, stored_in, result_of, duplicate_of };

struct VendorValue {
  Form form = Form::absent;
  std::intptr_t number = 0;
  const char* symbol = nullptr;
  int since = 0;  // the first level that has this constant
};

struct Constant {
  const char* name;
  std::intptr_t standard;
  VendorValue mpich, simgrid, openmpi;
  int openmpi_fortran;  // -1 if it has none
  bool is_extension;    // mpi.h lacks it
};

template <class... Types>
struct List {};

namespace kind {
#include "generated/kinds.inc"
using Handles = List<Comm, Datatype, Errhandler, File, Group, Info, Message, Op, Request, Session, Win>;
}  // namespace kind

template <class Kind>
concept HandleKind = Kind::family == Family::handle;

// Converters look for a predefined handle first in these, and for an address in the heap in the others.
template <class Kind>
concept MostlyPredefined = std::is_same_v<Kind, kind::Datatype> || std::is_same_v<Kind, kind::Op>;

}  // namespace mpimux
