// What the tests that run as MPI programs share. They hold for any number of ranks from two, and use
// only MPI 3.1, so that a vendor's compiler builds them too.
#pragma once

#include <doctest/doctest.h>
#include <malloc.h>
#include <mpi.h>

#include <array>
#include <numeric>
#include <string>
#include <vector>

#define OK(call) REQUIRE(error_class(call) == MPI_SUCCESS)
#define FAILS_WITH(expected, call) CHECK(error_class(call) == (expected))
#define SKIP(reason)             \
  do {                           \
    MESSAGE("SKIPPED: " reason); \
    return;                      \
  } while (false)

extern const char* program_path;

#ifdef MPIMUX_SANITIZED
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

inline int error_class(int code) {
  int found = -1;
  return MPI_Error_class(code, &found) == MPI_SUCCESS ? found : -1;
}

inline int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = -1;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

inline int size_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = -1;
  MPI_Comm_size(comm, &size);
  return size;
}

inline int right() { return (rank_in() + 1) % size_of(); }
inline int left() { return (rank_in() + size_of() - 1) % size_of(); }

inline int count_of(const MPI_Status& status, MPI_Datatype datatype = MPI_INT) {
  int count = -1;
  MPI_Get_count(&status, datatype, &count);
  return count;
}

// For the few cases that a back end itself cannot do.
inline bool runs_on(const std::string& text) {
  std::string version(8192, '\0');
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return version.substr(0, version.find('\n')).find(text) != std::string::npos;
}

inline long heap_in_use() {
  const auto heap = mallinfo2();
  return static_cast<long>(heap.uordblks + heap.hblkhd);
}

// A communicator of its own, so that a test's handlers and stray messages reach no other test.
class Duplicate {
 public:
  explicit Duplicate(MPI_Comm original = MPI_COMM_WORLD) { MPI_Comm_dup(original, &comm_); }
  Duplicate(const Duplicate&) = delete;
  Duplicate& operator=(const Duplicate&) = delete;
  ~Duplicate() { MPI_Comm_free(&comm_); }
  operator MPI_Comm() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

// A file name that all ranks agree on.
std::string shared_file_name();
