// Watchers: each is made just before a call, from the Call and its arguments, and is told the result
// with `done`. traffic.def and the
// generator name them. They are the same for both wrappers, which differ in the class Call that they
// define before they include this file.
#pragma once

#include "wrappers/saved_requests.hpp"
#include "wrappers/transfers.hpp"

namespace mpimux::record {

// Watchers are objects with a `done`; most need no more state than a lambda holds.
template <class Done>
struct OnSuccess {
  Done action;
  void done(Call& call, int code) {
    if (code == MPI_SUCCESS) [[likely]]
      action(call);
  }
};
template <class Done>
OnSuccess<Done> on_success(Done action) {
  return {action};
}

template <class... Transfers>
auto now([[maybe_unused]] Call& caller, Transfers... transfers) {
  (caller.announce(transfers), ...);
  return on_success([=]([[maybe_unused]] Call& call) { (call.moved(transfers), ...); });
}

template <class... Transfers>
auto later([[maybe_unused]] Call& caller, MPI_Request* request, Transfers... transfers) {
  (caller.announce(transfers), ...);
  return on_success([=](Call& call) { call.posted(*request, transfers...); });
}

template <class... Transfers>
auto at_each_start([[maybe_unused]] Call& caller, MPI_Request* request, Transfers... transfers) {
  return on_success([=](Call& call) { call.prepared(*request, transfers...); });
}

template <class>
inline constexpr bool is_receive = false;
template <class Handle>
inline constexpr bool is_receive<Transfer<Type::receive, Handle>> = true;

// A receive's source, tag and size are in its status, so it needs one even if the program does not.
template <class... Transfers>
auto into(Call& caller, MPI_Status*& status, MPI_Status& spare, Transfers... transfers) {
  constexpr bool receives = (is_receive<Transfers> || ...);
  if (receives && status == MPI_STATUS_IGNORE) status = &spare;
  (caller.announce(transfers), ...);
  return on_success([=](Call& call) {
    (call.moved(transfers), ...);
    if (receives) call.received(*status);
  });
}

inline auto matches([[maybe_unused]] Call& caller, MPI_Message* message, Transfer<Type::probe> probed) {
  caller.announce(probed);
  if (message != nullptr) *message = MPI_MESSAGE_NULL;  // MPI_Improbe need not set it
  return on_success([=](Call& /*call*/) {
    if (*message != MPI_MESSAGE_NULL) remember_message(*message, Call::groups().find(probed.handle));
  });
}

inline auto starts(Call& /*caller*/, const MPI_Request* requests, int count, Room&& room = {}) {
  const SavedRequests before(requests, count, room);
  return on_success([=](Call& call) {
    for (int i = 0; i < before.count; ++i) call.started(before.saved[i], requests[i]);
  });
}

inline auto frees(Call& caller, const MPI_Request* request) {
  if (request != nullptr) Call::freeing(*request);
  return now(caller);
}

// These two are templates so that a wrapper that does not follow requests need not define `completed`.
template <class Wrapper>
auto completes_one(Wrapper& caller, const MPI_Request* requests, int count, const int* index, const int* flag,
                   MPI_Status*& status, MPI_Status& spare, Room&& room = {}) {
  if constexpr (Wrapper::follows_requests) {
    const SavedRequests before(requests, count, room);
    if (status == MPI_STATUS_IGNORE) status = &spare;
    return on_success([=](Wrapper& call) {
      const int which = index == nullptr ? 0 : *index;
      if ((flag != nullptr && *flag == 0) || which < 0 || which >= before.count) return;
      call.completed(before.saved[which], *status, read_hidden(status_layout, *status));
    });
  } else {
    return now(caller);
  }
}

struct CompletesMany {
  void done(auto& call, int code) const {
    const bool partly = code == MPI_ERR_IN_STATUS;
    if (statuses == nullptr || before.count == 0 ||
        (!partly && (code != MPI_SUCCESS || (flag != nullptr && *flag == 0))))
      return;
    // One loop for each common case, so that no loop has to ask.
    if (!partly && status_layout == StatusLayout::mpich) return each(call, StatusLayout::mpich, false);
    if (!partly && status_layout == StatusLayout::openmpi) return each(call, StatusLayout::openmpi, false);
    each(call, status_layout, partly);
  }

  void each(auto& call, StatusLayout layout, bool partly) const {
    const std::int64_t count = how_many == nullptr ? before.count : *how_many;
    for (std::int64_t nth = 0; nth < count; ++nth) {
      if (partly && statuses[nth].MPI_ERROR == MPI_ERR_PENDING) continue;
      call.completed(before.saved[indices == nullptr ? nth : indices[nth]], statuses[nth],
                     read_hidden(layout, statuses[nth]));
    }
  }

  SavedRequests before;
  const int *how_many, *indices, *flag;
  const MPI_Status* statuses;
};

template <class Wrapper>
auto completes_many(Wrapper& caller, const MPI_Request* requests, int count, const int* how_many,
                    const int* indices, const int* flag, MPI_Status*& statuses, Room&& request_room = {},
                    Room&& status_room = {}) {
  if constexpr (Wrapper::follows_requests) {
    const SavedRequests before(requests, count, request_room);
    if (statuses == MPI_STATUSES_IGNORE) statuses = status_room.take<MPI_Status>(before.count);
    return CompletesMany{before, how_many, indices, flag, statuses};
  } else {
    return now(caller);
  }
}

template <class... Transfers>
auto makes([[maybe_unused]] Call& caller, MPI_Comm* made, Transfers... transfers) {
  (caller.announce(transfers), ...);
  return on_success([=](Call& /*call*/) { add_group(*made, *made); });
}

inline auto duplicates([[maybe_unused]] Call& caller, MPI_Comm comm, MPI_Comm* made, MPI_Request* request) {
  caller.announce(use(comm));
  return on_success([=](Call& call) {
    add_group(*made, comm);
    call.posted(*request, use(comm));
  });
}

// Before the call too, because afterwards another thread may already hold the same handle.
template <class Handle>
auto forgets([[maybe_unused]] Call& caller, const Handle* handle) {
  struct Forgets {
    // A delete callback may have used the handle again.
    void done(Call& /*call*/, int /*code*/) const { forget_group(handle); }
    const void* handle;
  };
  if (handle != nullptr) forget_group(*handle);
  return Forgets{handle == nullptr ? nullptr : *handle};
}

inline auto names([[maybe_unused]] Call& caller, MPI_Comm comm, const char* name) {
  return on_success([=](Call& /*call*/) {
    if (Run::kind == std::string_view("trace")) run().note("name", Call::groups().find(comm).number, name);
  });
}

inline auto begins([[maybe_unused]] Call& caller, const MPI_Session* session) {
  return on_success([=](Call& /*call*/) {
    if (run().begin(session)) Call::begin();
  });
}

inline auto ends([[maybe_unused]] Call& caller) {
  if (run().comm != MPI_COMM_NULL && !run().is_forked()) {
    run().end();
    Call::end();
    internal_calls.Comm_free(&run().comm);
  }
  return now(caller);
}

inline auto aborts([[maybe_unused]] Call& caller, MPI_Comm comm) {
  Call::save();
  return now(caller, use(comm));
}

inline auto controls([[maybe_unused]] Call& caller, int level) {
  paused = level == 0;
  return now(caller);
}

// traffic.def names these.
inline int peers(MPI_Comm comm) { return static_cast<int>(Call::groups().find(comm).size); }
using length::members;
using length::out_degree;

}  // namespace mpimux::record

using namespace mpimux;
using namespace mpimux::record;

// Marks the library as one whose frames are no call sites.
extern "C" MPIMUX_PUBLIC const char mpimux_part[] = "";

#include "generated/recorded.inc"
