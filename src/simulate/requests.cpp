// Gives ranks requests of the simulator's own, each with at most one of SimGrid's inside.
//
// SimGrid is right in waiting for and testing one plain request. It is not with null, inactive, persistent or
// generalized ones, with MPI_PROC_NULL, or in asking for a status. Its MPI_Testall completes some and not
// others.
#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "simulate/functions.hpp"
#include "simulate/rank.hpp"

namespace mpimux::simulate {
namespace {

using Status = abi::SimGrid::Status;

constexpr int no_rank = simgrid_value<kind::Rank>(MPI_PROC_NULL),
              any_tag = simgrid_value<kind::Tag>(MPI_ANY_TAG);
constexpr Status empty_status{simgrid_value<kind::Rank>(MPI_ANY_SOURCE), any_tag, MPI_SUCCESS, 0, 0};
constexpr Status cancelled_status = [] {
  Status status = empty_status;
  status.cancelled = 1;
  return status;
}();

MPI_Status* as_standard(Status& status) { return reinterpret_cast<MPI_Status*>(&status); }

// SimGrid leaves out the data of a last element that is not whole.
void require_whole_elements(const Status& status, MPI_Datatype type) {
  if (status.MPI_SOURCE < 0 || status.count == 0 || !is_derived(type) || size_of(type) == 0 ||
      status.count % size_of(type) == 0)
    return;
  end_job(1,
          "a message ends within an element of its receive's derived datatype, which SimGrid cannot deliver. "
          "Receive it with the datatype that it was sent with.");
}

struct Request {
  enum class Sort : std::uint8_t { other, send, receive, generalized };
  enum class State : std::uint8_t { inactive, under_way, complete };

  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() {
    if (type != nullptr) release_datatype(type);
  }

  int start() {
    status = empty_status;
    const int code = post(&inner);
    if (code == MPI_SUCCESS) state = inner == nullptr ? State::complete : State::under_way;
    if (inner == nullptr) status.MPI_SOURCE = no_rank;
    return code;
  }

  void note_completion() {
    state = State::complete;
    inner = nullptr;
    if (sort == Sort::receive) require_whole_elements(status, type);
    if (sort == Sort::other) status = empty_status;
  }

  bool is_over(bool waits) {
    if (state != State::under_way) return true;
    if (sort == Sort::generalized) {
      if (waits)
        end_job(
            1,
            "a rank waits for a generalized request, which no other thread could complete in a simulation.");
      return false;
    }
    int flag = 1;
    waits ? simgrid->quiet.Wait(&inner, as_standard(status))
          : simgrid->quiet.Test(&inner, &flag, as_standard(status));
    if (flag != 0) note_completion();
    return flag != 0;
  }

  Sort sort = Sort::other;
  State state = State::inactive;
  bool is_persistent = false, is_freed = false;
  MPI_Request inner = nullptr;
  MPI_Datatype type = nullptr;
  std::function<int(MPI_Request*)> post;
  Status status = empty_status;
  MPI_Grequest_query_function* query = nullptr;
  std::function<int()> forget;
  std::function<int(int)> cancel;
  void* extra_state = nullptr;
};

using State = Request::State;

Request* own(MPI_Request handle) { return reinterpret_cast<Request*>(handle); }
MPI_Request handle_of(Request* request) { return reinterpret_cast<MPI_Request>(request); }
bool is_active(MPI_Request handle) { return handle != nullptr && own(handle)->state != State::inactive; }
bool is_complete(MPI_Request handle) { return handle != nullptr && own(handle)->state == State::complete; }

// Of one that is not under way. Returns its error.
int read_status(MPI_Request handle, MPI_Status* statuses, int place = 0) {
  Status status = is_active(handle) ? own(handle)->status : empty_status;
  if (is_active(handle) && own(handle)->query != nullptr) {
    const int code = own(handle)->query(own(handle)->extra_state, as_standard(status));
    status.MPI_ERROR = code;
  }
  if (statuses != nullptr) reinterpret_cast<Status*>(statuses)[place] = status;
  return status.MPI_ERROR;
}

void destroy(MPI_Request& handle) {
  if (own(handle)->forget) own(handle)->forget();
  delete own(std::exchange(handle, nullptr));
}

int finish(MPI_Request& handle, MPI_Status* statuses, int place = 0) {
  const int code = read_status(handle, statuses, place);
  if (handle != nullptr)
    own(handle)->is_persistent ? static_cast<void>(own(handle)->state = State::inactive) : destroy(handle);
  return code;
}

constexpr int error_in_status = simgrid_value<kind::ErrorCode>(MPI_ERR_IN_STATUS);

int complete_all(std::span<MPI_Request> requests, bool waits, int* flag, MPI_Status* statuses) {
  *flag = 1;
  for (MPI_Request each : requests) {
    if (each != nullptr && !own(each)->is_over(waits)) *flag = 0;
  }
  bool has_failed = false;
  for (int i = 0; *flag != 0 && i < std::ssize(requests); ++i)
    has_failed |= finish(requests[i], statuses, i) != MPI_SUCCESS;
  return has_failed ? error_in_status : MPI_SUCCESS;
}

// Brings at least one to completion if it `waits`, and any is active.
void advance_any(std::span<MPI_Request> requests, bool waits) {
  if (std::ranges::any_of(requests, is_complete)) return;
  std::vector<Request*> active;
  std::vector<MPI_Request> inner;
  for (MPI_Request each : requests) {
    if (is_active(each)) inner.push_back(active.emplace_back(own(each))->inner);
  }
  const auto is_message = [](const Request* each) {
    return each->sort == Request::Sort::send || each->sort == Request::Sort::receive;
  };
  if (waits && !active.empty() && std::ranges::all_of(active, is_message)) {
    int index = -1;
    Status status = empty_status;
    simgrid->quiet.Waitany(static_cast<int>(inner.size()), inner.data(), &index, as_standard(status));
    active.at(index)->status = status;
    return active[index]->note_completion();
  }
  const bool is_alone = active.size() == 1;
  while (!active.empty() && std::ranges::none_of(active, [&](Request* each) {
    return each->is_over(waits && is_alone);
  }) && waits)
    continue;
}

int complete_any(std::span<MPI_Request> requests, bool waits, int* index, int* flag, MPI_Status* status) {
  advance_any(requests, waits);
  const auto found = std::ranges::find_if(requests, is_complete);
  *index = found == requests.end() ? MPI_UNDEFINED : static_cast<int>(found - requests.begin());
  *flag = found != requests.end() || std::ranges::none_of(requests, is_active) ? 1 : 0;
  return found != requests.end() ? finish(*found, status)
         : *flag != 0            ? read_status(nullptr, status)
                                 : MPI_SUCCESS;
}

int complete_some(std::span<MPI_Request> requests, bool waits, int* count, int* indices,
                  MPI_Status* statuses) {
  advance_any(requests, waits);
  *count = std::ranges::none_of(requests, is_active) ? MPI_UNDEFINED : 0;
  bool has_failed = false;
  for (int i = 0; i < std::ssize(requests); ++i) {
    if (!is_complete(requests[i])) continue;
    has_failed |= finish(requests[i], statuses, *count) != MPI_SUCCESS;
    indices[(*count)++] = i;
  }
  return has_failed ? error_in_status : MPI_SUCCESS;
}

// Checks the array and the places of the results.
template <class Body>
int with_array(int count, MPI_Request* requests, std::initializer_list<const void*> results, Body body) {
  if (count < 0) return raise_error(MPI_ERR_COUNT);
  if ((count > 0 && requests == nullptr) || std::ranges::count(results, nullptr) > 0)
    return raise_error(MPI_ERR_ARG);
  return body(std::span(requests, count));
}

void replace_completion(Table& functions) {
  static int unused = 0;
  functions.Wait = [](MPI_Request* request, MPI_Status* status) {
    return with_array(1, request, {}, [&](auto) {
      if (*request != nullptr) own(*request)->is_over(true);
      return finish(*request, status);
    });
  };
  functions.Test = [](MPI_Request* request, int* flag, MPI_Status* status) {
    return with_array(1, request, {flag},
                      [&](auto one) { return complete_any(one, false, &unused, flag, status); });
  };
  functions.Waitany = [](int count, MPI_Request* requests, int* index, MPI_Status* status) {
    return with_array(count, requests, {index},
                      [&](auto all) { return complete_any(all, true, index, &unused, status); });
  };
  functions.Testany = [](int count, MPI_Request* requests, int* index, int* flag, MPI_Status* status) {
    return with_array(count, requests, {index, flag},
                      [&](auto all) { return complete_any(all, false, index, flag, status); });
  };
  functions.Waitall = [](int count, MPI_Request* requests, MPI_Status* statuses) {
    int flag = 0;
    return with_array(count, requests, {},
                      [&](auto all) { return complete_all(all, true, &flag, statuses); });
  };
  functions.Testall = [](int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
    return with_array(count, requests, {flag},
                      [&](auto all) { return complete_all(all, false, flag, statuses); });
  };
  functions.Waitsome = [](int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
    return with_array(count, requests, {done},
                      [&](auto all) { return complete_some(all, true, done, indices, statuses); });
  };
  functions.Testsome = [](int count, MPI_Request* requests, int* done, int* indices, MPI_Status* statuses) {
    return with_array(count, requests, {done},
                      [&](auto all) { return complete_some(all, false, done, indices, statuses); });
  };
  functions.Request_get_status = [](MPI_Request request, int* flag, MPI_Status* status) {
    if (flag == nullptr) return raise_error(MPI_ERR_ARG);
    *flag = request == nullptr || own(request)->is_over(false) ? 1 : 0;
    return *flag == 0 ? MPI_SUCCESS : read_status(request, status);
  };
}

int start_all(int count, MPI_Request* requests) {
  return with_array(count, requests, {}, [](auto all) {
    for (MPI_Request each : all) {
      if (each == nullptr || !own(each)->is_persistent || is_active(each))
        return raise_error(MPI_ERR_REQUEST);
      if (const int code = own(each)->start(); code != MPI_SUCCESS) return code;
    }
    return MPI_SUCCESS;
  });
}

// Ends a receive, unless a message has matched it. SimGrid's MPI_Cancel would drop a message that is on its
// way, and lets other ranks run first. Only the receive's activity knows, and only a member leads to that.
bool withdraw(MPI_Request& receive) {
  static const auto state_of =
      simgrid->find<const char* (*)(void*)>("_ZNK7simgrid6kernel8activity12ActivityImpl13get_state_strEv");
  static const auto cancel = simgrid->find<void (*)(MPI_Request)>("_ZN7simgrid4smpi7Request6cancelEv");
  constexpr std::size_t word_of_activity = 17;  // in version 3.32, with 64 bits
  if (std::string_view(state_of(reinterpret_cast<void**>(receive)[word_of_activity])) != "WAITING")
    return false;
  cancel(receive);
  simgrid->quiet.Wait(&receive, nullptr);
  return true;
}

void replace_lifetime(Table& functions) {
  functions.Startall = start_all;
  functions.Start = [](MPI_Request* request) { return start_all(1, request); };
  functions.Cancel = [](MPI_Request* handle) {
    if (handle == nullptr || *handle == nullptr) return raise_error(MPI_ERR_REQUEST);
    Request& request = *own(*handle);
    if (request.cancel) return request.cancel(request.state == State::complete ? 1 : 0);
    if (request.sort == Request::Sort::receive && !request.is_over(false) && withdraw(request.inner)) {
      request.status = cancelled_status;
      request.note_completion();
    }
    return MPI_SUCCESS;
  };
  functions.Request_free = [](MPI_Request* handle) {
    if (handle == nullptr || *handle == nullptr) return raise_error(MPI_ERR_REQUEST);
    Request& request = *own(*handle);
    // One of SimGrid's that is under way stays, as its mailbox points to it.
    request.is_freed = request.sort == Request::Sort::generalized && request.state == State::under_way;
    request.is_freed ? static_cast<void>(*handle = nullptr) : destroy(*handle);
    return MPI_SUCCESS;
  };
  functions.Grequest_start = [](MPI_Grequest_query_function* query, MPI_Grequest_free_function* forget,
                                MPI_Grequest_cancel_function* cancel, void* extra_state,
                                MPI_Request* handle) {
    auto* request = new Request;
    request->sort = Request::Sort::generalized;
    request->state = State::under_way;
    request->query = query;
    request->extra_state = extra_state;
    if (forget != nullptr) request->forget = [=] { return forget(extra_state); };
    if (cancel != nullptr)
      request->cancel = [=](int is_complete) { return cancel(extra_state, is_complete); };
    *handle = handle_of(request);
    return MPI_SUCCESS;
  };
  functions.Grequest_complete = [](MPI_Request handle) {
    if (handle == nullptr || own(handle)->sort != Request::Sort::generalized)
      return raise_error(MPI_ERR_REQUEST);
    own(handle)->state = State::complete;
    if (own(handle)->is_freed) destroy(handle);
    return MPI_SUCCESS;
  };
}

// A persistent request posts a new message at each start.
template <auto post, bool is_persistent, class Void>
int make_message(Void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                 MPI_Request* handle) {
  if (handle == nullptr) return raise_error(MPI_ERR_ARG);
  auto request = std::make_unique<Request>();
  request->sort = std::is_const_v<Void> ? Request::Sort::send : Request::Sort::receive;
  request->is_persistent = is_persistent;
  request->post = [=](MPI_Request* inner) {
    return peer == no_rank ? MPI_SUCCESS
                           : (simgrid->raising.*post)(buffer, count, type, peer, tag, comm, inner);
  };
  if (const int code = is_persistent ? MPI_SUCCESS : request->start(); code != MPI_SUCCESS) return code;
  hold_datatype(request->type = type);
  *handle = handle_of(request.release());
  return MPI_SUCCESS;
}

template <auto post, auto prepare>
void replace_message(Table& functions) {
  functions.*post = make_message<post, false>;
  functions.*prepare = make_message<post, true>;
}

template <auto entry, class... Arguments>
void check_receive(int (*&replaced)(Arguments...)) {
  replaced = [](Arguments... arguments) {
    std::tuple given(arguments...);
    Status spare = empty_status;
    auto*& status = std::get<MPI_Status*>(given);
    if (status == nullptr) status = as_standard(spare);
    const int code = std::apply(simgrid->raising.*entry, given);
    constexpr std::size_t type = sizeof...(Arguments) > 9 ? 7 : 2;
    if (code == MPI_SUCCESS)
      require_whole_elements(*reinterpret_cast<Status*>(status), std::get<type>(given));
    return code;
  };
}

}  // namespace

MPI_Request adopt_request(MPI_Request inner) {
  auto* request = new Request;
  request->inner = inner;
  request->state = inner == nullptr ? State::complete : State::under_way;
  return handle_of(request);
}

void replace_requests(Table& functions) {
  replace_completion(functions);
  replace_lifetime(functions);
  replace_message<&Table::Isend, &Table::Send_init>(functions);
  replace_message<&Table::Ibsend, &Table::Bsend_init>(functions);
  replace_message<&Table::Irsend, &Table::Rsend_init>(functions);
  replace_message<&Table::Issend, &Table::Ssend_init>(functions);
  replace_message<&Table::Irecv, &Table::Recv_init>(functions);
  check_receive<&Table::Recv>(functions.Recv);
  check_receive<&Table::Sendrecv>(functions.Sendrecv);
}

}  // namespace mpimux::simulate
