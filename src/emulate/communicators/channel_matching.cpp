// On the carrier, a channel's tag is a hash of the communicator's name, the program's tag and the pair's
// number.
#include "emulate/communicators/channel_matching.hpp"

#include <set>

namespace mpimux::emulate {
namespace {

struct InUse {
  std::mutex mutex;
  std::set<std::tuple<const Carrier*, int, int, bool>> channels;
};

}  // namespace

bool has_channels(MPI_Comm comm) {
  const auto record = record_of(comm);
  return record != nullptr && record->carrier != nullptr;
}

Channel::Channel(MPI_Comm comm, int peer, int tag, bool sends) : comm_(comm), sends_(sends) {
  if (peer == MPI_PROC_NULL) return;
  if (!has_channels(comm)) {
    refuse(
        "on this back end, the call works only among real processes that were started together. Use one with "
        "MPI 4.",
        MPI_ERR_UNSUPPORTED_OPERATION, comm);
  }
  const auto record = record_of(comm);
  carrier_ = record->carrier;
  require(tag <= carrier_->last_tag, MPI_ERR_TAG, comm);
  peer_ = rank_on(*carrier_, comm, peer);
  std::unique_lock lock(the<InUse>().mutex);
  const std::uint64_t number = record->channels[{peer, tag, sends}]++;
  // Multiples of two irrational fractions keep nearby tags and numbers far apart.
  const std::uint64_t place = record->name + tag * 0x9e3779b97f4a7c15 + number * 0x6a09e667f3bcc909;
  tag_ = static_cast<int>((place >> 32) * carrier_->last_tag >> 32);
  if (the<InUse>().channels.emplace(carrier_.get(), peer_, tag_, sends).second) return;
  lock.unlock();
  refuse(
      "two emulated requests to one peer would share a tag. Free some partitioned requests, or use another "
      "tag.",
      MPI_ERR_OTHER, comm);
}

Channel::~Channel() {
  const std::lock_guard lock(the<InUse>().mutex);
  the<InUse>().channels.erase({carrier_.get(), peer_, tag_, sends_});
}

void Channel::prepare(const void* buffer, MPI_Count count, MPI_Datatype type, MPI_Request* request) const {
  MPI_Comm comm = carrier_ == nullptr ? comm_ : carrier_->comm;
  const int code =
      sends_ ? with_emulation.Send_init_c(buffer, count, type, peer_, tag_, comm, request)
             : with_emulation.Recv_init_c(const_cast<void*>(buffer), count, type, peer_, tag_, comm, request);
  if (comm != comm_) require(code == MPI_SUCCESS, code, comm_);
  check(code);
}

}  // namespace mpimux::emulate
