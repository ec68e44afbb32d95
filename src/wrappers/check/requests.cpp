// Keeps the operations of each request.
#include "wrappers/check/requests.hpp"

namespace mpimux::check {

// MPIs give one and the same request to all sends that are complete at once. Nothing then tells which of them
// a call completes, until it is the last.
struct Request {
  Operation *first = nullptr, *last = nullptr;
  Operation* first_with_buffers = nullptr;
  int operations = 0;
  int copies = 0;           // that the program holds
  int awaited = 0;          // of those, by the present call
  bool was_polled = false;  // some copy
  const Site* ended_at = nullptr;
};

namespace {

using Action = Completion::Action;
using Sort = Operation::Sort;

// A record stays when its request has ended: MPIs soon use the value again, and it tells of a stale copy.
auto& records = *new std::unordered_map<MPI_Request, Request>;
std::size_t size_for_pruning = 4096;
int needing_statuses = 0;
std::uint64_t serials = 0;

// The table's own search divides, which takes longer than all else that is done with a request.
struct Recent {
  MPI_Request handle;
  Request* request;
};
std::array<Recent, 1024> recent{};

Request* find(MPI_Request handle) {
  Recent& last = recent[reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15 >> 54];
  if (last.handle == handle) [[likely]]
    return last.request;
  const auto found = records.find(handle);
  return found == records.end() ? nullptr : (last = {handle, &found->second}).request;
}

Request& record_for(MPI_Request handle) {
  if (Request* known = find(handle)) [[likely]]
    return *known;
  if (records.size() >= size_for_pruning) {
    std::erase_if(records, [](const auto& each) { return each.second.copies == 0; });
    size_for_pruning = std::max(size_for_pruning, 2 * records.size());
    recent = {};
  }
  return records[handle];
}

Request* find_live(MPI_Request handle) {
  Request* request = find(handle);
  return request != nullptr && request->copies > 0 ? request : nullptr;
}

void deactivate(Operation& operation, const Site* ending) {
  if (std::exchange(operation.is_active, false) && operation.needs_status()) --needing_statuses;
  operation.release_buffers(ending);
}

void drop_first(Request& request, const Site* ending) {
  Operation& operation = *std::exchange(request.first, request.first->next);
  if (request.first_with_buffers == &operation) request.first_with_buffers = request.first;
  --request.operations;
  deactivate(operation, ending);
  operation.discard(ending);
}

void release_buffers(Request& request, const Site* ending) {
  for (auto*& each = request.first_with_buffers; each != nullptr; each = each->next)
    each->release_buffers(ending);
}

// After a call that has ended some copies and not all. Any of their buffers may change from now on.
void blur(Request& request, const Site* ending) {
  constexpr int most_unsure = 64;
  release_buffers(request, ending);
  while (request.operations > request.copies + most_unsure) drop_first(request, nullptr);
}

void move_to_front(Request& request, Operation& operation) {
  if (request.first == &operation) return;
  Operation* before = request.first;
  while (before->next != &operation) before = before->next;
  before->next = std::exchange(operation.next, std::exchange(request.first, &operation));
  if (request.last == &operation) request.last = before;
}

// Returns whether there are further copies.
bool end_copy(Request& request, Operation& operation, const Site& site, const Site* ending) {
  request.awaited = 0;
  request.ended_at = &site;
  if (--request.copies > 0 && Thread::are_concurrent()) {
    release_buffers(request, nullptr);
    move_to_front(request, operation);
    drop_first(request, nullptr);
  }
  while (request.copies == 0 && request.first != nullptr) drop_first(request, ending);
  return request.copies > 0;
}

void lose_messages() { the_log.add({Type::lost}); }

void start(Call& call, Operation& operation) {
  if (!operation.is_persistent || operation.is_active) {
    return call.reject(Kind::request,
                       operation.is_persistent ? "a request is started while it is active."
                                               : "a request that is not persistent is started.",
                       {operation.site, "made it"});
  }
  operation.start(call, false);
  if (operation.needs_status()) ++needing_statuses;
}

void check_freeing(Call& call, const Operation& operation) {
  if (!operation.is_active) return;
  if (operation.sort == Sort::collective)
    complain(Kind::request, call.site, "the request of a collective is freed, and not completed.",
             {operation.site, "made it"});
  if (operation.sort == Sort::receive && !operation.is_cancelled)
    complain(Kind::freed_receive, call.site, "the request of a receive is freed, and not completed.",
             {operation.site, "made it"});
  if (!operation.needs_status()) return;
  for (const Event& event : operation.parts()) the_log.add({.type = Type::withdrawn, .slot = event.slot});
  lose_messages();
}

std::vector<std::uint32_t> slots_of(std::span<const MPI_Request> handles) {
  std::vector<std::uint32_t> slots;
  for (MPI_Request handle : handles) {
    if (handle == MPI_REQUEST_NULL) continue;
    const Request* request = find_live(handle);
    if (request != nullptr && !request->first->is_active) continue;
    // This one may complete at any time.
    if (request == nullptr || request->first->event_count != 1 ||
        request->first->events[0].has(flag::never_waits))
      return {};
    slots.push_back(request->first->first_slot);
  }
  return slots;
}

}  // namespace

[[gnu::flatten]] void add_request(MPI_Request handle, Operation& operation) {
  if (handle == MPI_REQUEST_NULL) return operation.discard(nullptr);
  Request& request = record_for(handle);
  if (request.copies++ == 0) request.was_polled = false;
  (request.first == nullptr ? request.first : request.last->next) = &operation;
  request.last = &operation;
  if (request.first_with_buffers == nullptr) request.first_with_buffers = &operation;
  ++request.operations;
  operation.serial = ++serials;
  if (operation.is_active && operation.needs_status()) ++needing_statuses;
}

void note_failure(const Operation& operation, int code) {
  int error_class = MPI_ERR_OTHER;
  internal_calls.Error_class(code, &error_class);
  if (error_class == MPI_ERR_TRUNCATE && !operation.is_wildcard) return;
  if (operation.is_active && operation.is_wildcard)
    the_log.add({.type = Type::withdrawn, .slot = operation.first_slot});
  lose_messages();
}

Completion::Completion(Call& call, Action action, int count, const MPI_Request* requests, Results results,
                       MPI_Status** statuses)
    : call_(call),
      action_(action),
      requests_(requests),
      results_(results),
      before_(requests, count, room_for_requests_) {
  // A poll of many would take several times as long.
  constexpr int most_checked_in_a_poll = 16;
  call.completion = this;
  call.counts(count, "the count");
  if (statuses != nullptr && needing_statuses > 0) {
    if (*statuses == MPI_STATUSES_IGNORE) *statuses = room_for_statuses_.take<MPI_Status>(std::max(count, 1));
    statuses_ = *statuses;
  }
  const std::span handles(before_.saved, before_.count);
  if (Thread::may_be_concurrent()) serials_ = room_for_serials_.take<std::uint64_t>(before_.count);
  for (int i = 0; serials_ != nullptr && i < before_.count; ++i) {
    const Request* const request = find_live(handles[i]);
    serials_[i] = request == nullptr ? 0 : request->last->serial;
  }
  if (action == Action::waits_for_all || action == Action::starts || count <= most_checked_in_a_poll) {
    for (MPI_Request handle : handles) prepare(handle);
  }
  if (action != Action::waits_for_any || Thread::are_concurrent()) return;
  the_log.set_alternatives([handles] { return slots_of(handles); });
  call.will_wait();
  the_log.add({Type::returned});
}

// Once the MPI has ended a request, another thread can get its value before this call has returned.
std::pair<Request*, Operation*> Completion::given_at(int index) const {
  Request* const request = index >= 0 && index < before_.count ? find_live(before_.saved[index]) : nullptr;
  if (request == nullptr) return {};
  if (serials_ == nullptr || !Thread::are_concurrent()) [[likely]]
    return {request, request->first};
  if (serials_[index] == 0) return {};
  Operation* own = request->first;
  while (own != nullptr && own->serial != serials_[index]) own = own->next;
  // Two sends may share it, and the other's thread may have taken this one's.
  return {request, own == nullptr ? request->first : own};
}

[[gnu::flatten]] void Completion::prepare(MPI_Request handle) {
  Request* const request = find(handle);
  if (request == nullptr) return;
  if (request->copies == 0)
    return call_.reject(Kind::request, "a request is used after it has ended.",
                        {request->ended_at, "ended it"});
  if (action_ == Action::starts) start(call_, *request->last);
  if (action_ == Action::frees) check_freeing(call_, *request->last);
  if (action_ != Action::waits_for_all || ++request->awaited < request->copies || request->was_polled) return;
  for (const Operation* each = request->first; each != nullptr; each = each->next) {
    if (each->is_active) each->tell_wait(call_, false);
  }
}

[[gnu::flatten]] void Completion::complete(int index, const MPI_Status* status) {
  const auto [request, given] = given_at(index);
  if (request == nullptr) return;
  Operation& operation = *given;
  if (operation.is_active && status != nullptr && operation.needs_status()) operation.tell_outcome(*status);
  if (action_ != Action::waits_for_all) {
    if (operation.is_active && request->operations == 1) operation.tell_wait(call_, true);
    request->was_polled = !operation.is_persistent;
  }
  if (action_ == Action::looks) {
    // It is complete, and only its request is left.
    request->operations == 1 ? deactivate(operation, &call_.site) : blur(*request, nullptr);
  } else if (operation.is_persistent) {
    request->awaited = 0;
    deactivate(operation, &call_.site);
  } else {
    has_shared_request_ |= end_copy(*request, operation, call_.site, &call_.site);
  }
}

// Only the handles tell what has ended.
void Completion::finish_after_failure(int code) {
  for (int i = 0; i < before_.count; ++i) {
    const auto [request, operation] = given_at(i);
    if (request == nullptr) continue;
    request->awaited = 0;
    if (operation->event_count > 0) note_failure(*operation, code);
    if (operation->is_persistent) deactivate(*operation, nullptr);
    if (requests_[i] == MPI_REQUEST_NULL && end_copy(*request, *operation, call_.site, nullptr))
      blur(*request, nullptr);
  }
}

void Completion::finish(int code) {
  if (action_ == Action::waits_for_any) the_log.set_alternatives(nullptr);
  if (code != MPI_SUCCESS) return finish_after_failure(code);
  if (action_ == Action::starts) {
    // Open MPI may replace a request.
    for (int i = 0; i < before_.count; ++i) {
      if (requests_[i] == before_.saved[i]) continue;
      Request* const replaced = find_live(before_.saved[i]);
      if (replaced == nullptr) continue;
      const Request moved = std::exchange(*replaced, {.ended_at = &call_.site});
      record_for(requests_[i]) = moved;
    }
  } else if (action_ == Action::frees) {
    const auto [request, operation] = given_at(0);
    if (request == nullptr || !end_copy(*request, *operation, call_.site, nullptr)) return;
    request->was_polled = true;
    blur(*request, nullptr);
  } else if (results_.flag == nullptr || *results_.flag != 0) {
    const int count = results_.count != nullptr     ? *results_.count
                      : results_.indices != nullptr ? 1
                                                    : before_.count;
    const auto index_of = [&](int nth) { return results_.indices == nullptr ? nth : results_.indices[nth]; };
    for (int nth = 0; nth < count; ++nth)
      complete(index_of(nth), statuses_ == nullptr ? nullptr : &statuses_[nth]);
    for (int nth = 0; has_shared_request_ && nth < count; ++nth) {
      if (Request* const request = find_live(before_.saved[index_of(nth)])) blur(*request, &call_.site);
    }
  }
}

void cancels(Call& call, const MPI_Request* handle) {
  Request* const request = handle == nullptr ? nullptr : find_live(*handle);
  if (request == nullptr || !request->last->is_active) return;
  Operation& operation = *request->last;
  // A send that shares its request is complete.
  if (request->operations > 1 && operation.sort == Sort::send) return;
  if (operation.sort == Sort::collective)
    return call.reject(Kind::request, "the request of a collective is cancelled.",
                       {operation.site, "made it"});
  if (!operation.needs_status()) ++needing_statuses;
  operation.is_cancelled = true;
  // A thread that is waiting for it may have left out its status.
  if (Thread::are_concurrent()) lose_messages();
}

void report_open_requests() {
  for (const auto& [handle, request] : records) {
    if (request.copies == 0) continue;
    const Operation& operation = *request.last;
    const char* const text = request.operations == request.copies
                                 ? "a request is never completed."
                                 : "a request is never completed: this one, or that of an earlier send.";
    operation.is_active ? complain(Kind::request, *operation.site, text)
                        : complain(Kind::leak, *operation.site, "this request is never freed.");
  }
}

}  // namespace mpimux::check
