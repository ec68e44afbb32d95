// Describes what a call is asked to move. traffic.def names these functions.
//
// They run before the call, so that a hung call has left its description; hence the care for nulls.
#pragma once

#include "common/lengths.hpp"
#include "wrappers/groups.hpp"
#include "wrappers/run.hpp"

namespace mpimux::record {

using format::Type;

// What a function that returns no error code returns.
template <class Value>
struct Answer {
  operator Value() const { return value; }
  Value value;
};
inline int code_of(int code) { return code; }
template <class Value>
int code_of(Answer<Value> /*answer*/) {
  return MPI_SUCCESS;
}

// The type is a template argument, so that each wrapper drops at compile time what it has no use for.
template <Type type, class Handle = MPI_Comm>
struct Transfer {
  Handle handle;
  int peer = format::nobody;
  int tag = format::any_tag;
  std::uint64_t bytes = 0;
};

inline std::array<std::atomic<std::uint32_t>, abi::Standard::predefined_limit> predefined_sizes{};

[[gnu::noinline]] inline std::uint64_t ask_size(MPI_Datatype datatype) noexcept {
  const auto index = reinterpret_cast<std::uintptr_t>(datatype);
  MPI_Count size = 0;
  if (datatype != nullptr && datatype != MPI_DATATYPE_NULL) internal_calls.Type_size_x(datatype, &size);
  if (size == MPI_UNDEFINED) return 0;
  if (index < predefined_sizes.size()) predefined_sizes[index] = static_cast<std::uint32_t>(size);
  return size;
}

inline std::uint64_t bytes(MPI_Count count, MPI_Datatype datatype) {
  const auto index = reinterpret_cast<std::uintptr_t>(datatype);
  std::uint64_t size =
      index < predefined_sizes.size() ? predefined_sizes[index].load(std::memory_order_relaxed) : 0;
  if (size == 0) [[unlikely]]
    size = count > 0 ? ask_size(datatype) : 0;
  return count * size;
}

template <class Count>
std::uint64_t total(const Count* counts, MPI_Datatype datatype, int length) {
  MPI_Count sum = 0;
  for (int i = 0; counts != nullptr && i < length; ++i) sum += counts[i];
  return bytes(sum, datatype);
}

template <class Count>
std::uint64_t total(const Count* counts, const MPI_Datatype* datatypes, int length) {
  std::uint64_t sum = 0;
  for (int i = 0; counts != nullptr && datatypes != nullptr && i < length; ++i)
    sum += bytes(counts[i], datatypes[i]);
  return sum;
}

template <class Count>
std::uint64_t own_part(const Count* counts, MPI_Datatype datatype, MPI_Comm comm) {
  int rank = 0;
  if (counts == nullptr || length::members(comm) == 0) return 0;
  internal_calls.Comm_rank(comm, &rank);
  return bytes(counts[rank], datatype);
}

inline Transfer<Type::send> send(MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  return {comm, dest, tag, dest == MPI_PROC_NULL ? 0 : bytes(count, datatype)};
}

// For a receive that does not block, the size of its buffer; else the status will tell.
inline Transfer<Type::receive> receive(MPI_Count count, MPI_Datatype datatype, int source, int tag,
                                       MPI_Comm comm) {
  return {comm, source, tag, source == MPI_PROC_NULL ? 0 : bytes(count, datatype)};
}
inline Transfer<Type::receive> receive(int source, int tag, MPI_Comm comm) { return {comm, source, tag}; }
inline Transfer<Type::probe> probe(int source, int tag, MPI_Comm comm) { return {comm, source, tag}; }

inline Transfer<Type::receive, Group> receive_matched(const MPI_Message* message, std::uint64_t size = 0) {
  return {take_message(message == nullptr ? MPI_MESSAGE_NULL : *message), format::any_source, format::any_tag,
          size};
}

template <class Amount>
Transfer<Type::collective> collective(MPI_Comm comm, Amount amount) {
  return {comm, format::nobody, format::any_tag, static_cast<std::uint64_t>(amount())};
}

// In the root's group of an intercommunicator, the arguments behind `amount` mean nothing.
template <class Amount>
Transfer<Type::collective> rooted(MPI_Comm comm, int root, Amount amount) {
  return {comm, root, format::any_tag, root < 0 ? 0 : amount()};
}

inline Transfer<Type::put, MPI_Win> put(MPI_Count count, MPI_Datatype datatype, int target, MPI_Win win) {
  return {win, target, format::any_tag, target == MPI_PROC_NULL ? 0 : bytes(count, datatype)};
}
inline Transfer<Type::get, MPI_Win> get(MPI_Count count, MPI_Datatype datatype, int target, MPI_Win win) {
  return {win, target, format::any_tag, target == MPI_PROC_NULL ? 0 : bytes(count, datatype)};
}

inline Transfer<Type::file, Group> file(MPI_Count count, MPI_Datatype datatype) {
  return {{}, format::nobody, format::any_tag, bytes(count, datatype)};
}

inline Transfer<Type::use> use(MPI_Comm comm) { return {comm}; }

inline const Group& group_of(Groups& /*groups*/, const Group& group) { return group; }
template <class Handle>
const Group& group_of(Groups& groups, Handle* handle) {
  return groups.find(handle);
}

}  // namespace mpimux::record
