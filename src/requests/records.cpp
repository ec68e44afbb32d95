// Finds the record of a request, and opens and closes the routes that watch requests.
#include "requests/records.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "common/internal_calls.hpp"

namespace mpimux::requests {

LateRoute every_call, freeing;

namespace {

// The route closes after so many calls that had nothing to watch. The number doubles each time, up to what a
// rerouting costs, so that a loop that attaches now and then soon keeps its route.
constexpr int most_patience = 256;
std::atomic<int> patience = 1;

std::mutex mutex;
std::atomic<std::size_t> needing_every_call = 0;
std::atomic<int> idle_calls = 0;

// For each hash of a handle, how many records have it.
constexpr int filter_bits = 12;
std::array<std::atomic<std::uint32_t>, 1 << filter_bits> filter;

std::uint32_t hash(MPI_Request request, int bits) {
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(request)) * 0x9e3779b1 >> (32 - bits);
}

std::atomic<std::uint32_t>& filter_of(MPI_Request request) { return filter[hash(request, filter_bits)]; }

// The records are chained in their buckets, which spares each request the allocation of a node. Nothing here
// is ever destroyed: MPI may be called from exit handlers.
constexpr int first_bucket_bits = 8;
std::array<Record*, 1 << first_bucket_bits> first_buckets;
Record** buckets = first_buckets.data();
int bucket_bits = first_bucket_bits;
std::size_t record_count = 0;

std::deque<MPI_Request>& abandoned() {
  static auto& requests = *new std::deque<MPI_Request>;
  return requests;
}

// These five need the lock. Of two records with one handle, the newer is found.
Record* find(MPI_Request request) {
  Record* record = buckets[hash(request, bucket_bits)];
  while (record != nullptr && record->request != request) record = record->next_in_bucket;
  return record;
}

[[gnu::cold]] void double_buckets() {
  Record** const old = std::exchange(buckets, new Record*[2U << bucket_bits]());
  const std::size_t old_count = std::size_t{1} << bucket_bits++;
  for (std::size_t i = 0; i < old_count; ++i) {
    // One more bit of the hash splits the chain in two, each in the old order.
    std::array ends{&buckets[2 * i], &buckets[2 * i + 1]};
    for (Record* record = old[i]; record != nullptr; record = std::exchange(record->next_in_bucket, nullptr))
      *std::exchange(ends[hash(record->request, bucket_bits) % 2], &record->next_in_bucket) = record;
  }
  if (old != first_buckets.data()) delete[] old;
}

void enter(Record* record, MPI_Request request) {
  if (++record_count >> bucket_bits != 0) double_buckets();
  record->request = request;
  record->next_in_bucket = std::exchange(buckets[hash(request, bucket_bits)], record);
  ++filter_of(request);
}

void leave(Record* record) {
  Record** link = &buckets[hash(record->request, bucket_bits)];
  while (*link != record) link = &(*link)->next_in_bucket;
  *link = record->next_in_bucket;
  --record_count;
  --filter_of(record->request);
}

Record& record_for(MPI_Request request, Sort sort) {
  Record* record = find(request);
  if (record == nullptr || record->is_claimed) {
    enter(record = new Record, request);
    record->is_persistent = sort != Sort::nonblocking;
    record->is_active = sort == Sort::nonblocking;
  }
  freeing.open();
  if (sort != Sort::persistent_end_only && !std::exchange(record->needs_every_call, true)) {
    ++needing_every_call;
    idle_calls.store(0, std::memory_order_relaxed);
    every_call.open();
  }
  return *record;
}

[[gnu::cold]] void close_if_idle() {
  const std::lock_guard lock(mutex);
  idle_calls = 0;
  if (needing_every_call > 0 || !every_call.is_open()) return;
  every_call.close();
  patience = std::min(2 * patience, most_patience);
}

}  // namespace

void Record::tell_start() {
  for (Attachment* each = attachments.get(); each != nullptr; each = each->next.get()) each->starting();
  is_completion_told = false;
}

void Record::tell_completion() {
  if (!is_active || std::exchange(is_completion_told, true)) return;
  for (Attachment* each = attachments.get(); each != nullptr; each = each->next.get()) each->completed();
}

void attach(MPI_Request request, Sort sort, std::unique_ptr<Attachment> attachment) noexcept {
  if (request == MPI_REQUEST_NULL) return attachment->completed();
  const std::lock_guard lock(mutex);
  Record& record = record_for(request, sort);
  Attachment* last = attachment.get();
  while (last->next != nullptr) last = last->next.get();
  last->next = std::move(record.attachments);
  record.attachments = std::move(attachment);
}

void attach_operation(MPI_Request request, Sort sort, bool is_active,
                      std::unique_ptr<Emulated> operation) noexcept {
  const std::lock_guard lock(mutex);
  Record& record = record_for(request, sort);
  record.operation = std::move(operation);
  record.is_active = is_active;
}

void note_replacement(MPI_Request before, MPI_Request after) noexcept {
  const std::lock_guard lock(mutex);
  if (Record* record = find(before)) {
    leave(record);
    enter(record, after);
  }
}

FoundOperation find_operation(MPI_Request request) {
  if (filter_of(request) == 0) return {};
  const std::lock_guard lock(mutex);
  const Record* record = find(request);
  return record == nullptr
             ? FoundOperation{}
             : FoundOperation{record->operation.get(), record->is_active, record->attachments != nullptr};
}

bool may_have_record(const MPI_Request* requests, int count) {
  if (needing_every_call.load(std::memory_order_relaxed) == 0 && every_call.is_open() &&
      idle_calls.fetch_add(1, std::memory_order_relaxed) >= patience.load(std::memory_order_relaxed))
      [[unlikely]]
    close_if_idle();
  for (int i = 0; requests != nullptr && i < count; ++i) {
    if (filter_of(requests[i]).load(std::memory_order_relaxed) != 0) return true;
  }
  return false;
}

Claim::Claim(const MPI_Request* requests, int count) : requests_(requests) {
  const std::lock_guard lock(mutex);
  for (int i = count - 1; i >= 0; --i) {
    Record* record =
        filter_of(requests[i]).load(std::memory_order_relaxed) == 0 ? nullptr : find(requests[i]);
    if (record == nullptr || std::exchange(record->is_claimed, true)) continue;
    record->index = i;
    record->next_claimed = std::exchange(first_, record);
  }
}

Claim::~Claim() {
  Record* ended = nullptr;
  std::unique_lock lock(mutex);
  while (first_ != nullptr) {
    Record* record = std::exchange(first_, first_->next_claimed);
    MPI_Request now = requests_[record->index];
    record->is_claimed = false;
    if (now == record->request) continue;
    leave(record);
    if (now != MPI_REQUEST_NULL) {
      enter(record, now);
    } else {
      if (record->needs_every_call) --needing_every_call;
      record->next_claimed = std::exchange(ended, record);
    }
  }
  // Attachments call MPI as they go.
  lock.unlock();
  while (ended != nullptr) delete std::exchange(ended, ended->next_claimed);
}

void abandon(MPI_Request request) {
  tend_abandoned_requests();
  const std::lock_guard lock(mutex);
  abandoned().push_back(request);
}

// It looks at two for each new one, so the list cannot outgrow those that are really under way.
void tend_abandoned_requests() {
  for (int turn = 0; turn < 2; ++turn) {
    std::unique_lock lock(mutex);
    if (abandoned().empty()) return;
    MPI_Request request = abandoned().front();
    abandoned().pop_front();
    lock.unlock();
    int done = 0;
    internal_calls.Test(&request, &done, MPI_STATUS_IGNORE);
    if (request == MPI_REQUEST_NULL) continue;
    if (done != 0) {
      internal_calls.Request_free(&request);
    } else {
      lock.lock();
      abandoned().push_back(request);
    }
  }
}

}  // namespace mpimux::requests
