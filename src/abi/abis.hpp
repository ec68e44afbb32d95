// What each ABI's handles and status look like. Their constants are in constants.def.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "abi/kinds.hpp"

namespace mpimux::abi {

// What a status holds besides its three public fields.
struct Hidden {
  MPI_Count bytes;
  std::uint32_t cancelled;  // 0 or 1

  // Open MPI's MPI_Status_set_cancelled stores any number that it is given.
  [[nodiscard]] Hidden cleaned() const { return {bytes, cancelled != 0 ? 1U : 0U}; }
};

struct Standard {
  template <class Kind>
  using Handle = std::intptr_t;
  using Status = MPI_Status;

  // Every predefined handle is below this, and no other handle is.
  static constexpr std::intptr_t predefined_limit = 0x400;

  // Behind an adapter, a code of the back end's own has its class in the low bits.
  static constexpr int error_class_bits = 6;

  // Whatever back end lies behind it may.
  static constexpr bool start_replaces_requests = true;

  // One that the program has made. Those of an MPICH back end are negative.
  static bool is_added_keyval(int keyval) { return static_cast<unsigned>(keyval) >= predefined_limit; }
};

// The standard ABI with its handles as integers, as Fortran holds them; see integers.hpp.
struct Integers : Standard {
  template <class Kind>
  using Handle = std::uint32_t;
};

// MPICH 3.4 to 5, and what derives from it: Intel MPI, MVAPICH, Cray MPICH.
struct Mpich {
  template <class Kind>
  using Handle = std::conditional_t<std::is_same_v<Kind, kind::File>, std::intptr_t, std::uint32_t>;

  struct Status {
    std::uint32_t count_low, count_high_and_cancelled;
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;

    [[nodiscard]] Hidden hidden() const {
      return {MPI_Count{count_high_and_cancelled >> 1} << 32 | count_low, count_high_and_cancelled & 1};
    }
    void set(Hidden hidden) {
      count_low = static_cast<std::uint32_t>(hidden.bytes);
      count_high_and_cancelled = 2 * static_cast<std::uint32_t>(hidden.bytes >> 32) + hidden.cancelled;
    }
  };

  static bool is_predefined(std::uint32_t handle) { return handle >> 30 == 1; }

  static constexpr auto column = &Constant::mpich;
  static constexpr bool start_replaces_requests = false;
  // Its keyvals have high bits set, so they already differ from the standard's predefined ones.
  static constexpr int keyval_offset = 0;
  // An error code carries its class in the low bits, and the place of its message above them.
  static constexpr int error_class_mask = 0x7f;
};

// Open MPI 4.1 to 6, and what derives from it: Fujitsu's and IBM's.
struct OpenMpi {
  template <class Kind>
  using Handle = std::intptr_t;

  struct [[gnu::packed, gnu::aligned(4)]] Status {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
    std::uint32_t cancelled;
    MPI_Count count;

    [[nodiscard]] Hidden hidden() const { return {count, cancelled}; }
    void set(Hidden hidden) {
      count = hidden.bytes;
      cancelled = hidden.cancelled;
    }
  };

  static constexpr auto column = &Constant::openmpi;
  // Restarting a buffered send that is still in flight gives it a new request.
  static constexpr bool start_replaces_requests = true;
  // Its keyvals count up from 12, and would run into the standard's predefined ones.
  static constexpr int keyval_offset = 1024;
  static constexpr int error_class_mask = ~0;
};

// SimGrid's SMPI 3.32. No program has this ABI.
struct SimGrid {
  template <class Kind>
  using Handle = std::intptr_t;

  struct Status {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR, count, cancelled;

    [[nodiscard]] Hidden hidden() const { return {count, cancelled != 0 ? 1U : 0U}; }
    void set(Hidden hidden) {
      count = static_cast<int>(hidden.bytes);
      cancelled = static_cast<int>(hidden.cancelled);
    }
  };

  static constexpr auto column = &Constant::simgrid;
  static constexpr bool start_replaces_requests = false;
  // Its keyvals count up from 0, and have to stay clear of the predefined ones once Open MPI's offset is
  // taken off.
  static constexpr int keyval_offset = 2 * OpenMpi::keyval_offset;
  static constexpr int error_class_mask = ~0;
};

template <class Abi>
concept VendorAbi = !std::is_base_of_v<Standard, Abi>;

// Each with the integer that serves for it on a back end that lacks it.
inline const std::pair<MPI_Datatype, MPI_Datatype> sized_logicals[] = {{MPI_LOGICAL1, MPI_INT8_T},
                                                                       {MPI_LOGICAL2, MPI_INT16_T},
                                                                       {MPI_LOGICAL4, MPI_INT32_T},
                                                                       {MPI_LOGICAL8, MPI_INT64_T}};

}  // namespace mpimux::abi
