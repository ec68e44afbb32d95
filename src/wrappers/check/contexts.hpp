// Gives each communicator, window and file an identity that its ranks share.
#pragma once

#include <mpi.h>

#include <memory>

#include "wrappers/check/events.hpp"

namespace mpimux::check {

class Call;

class Context {
 public:
  // One that the analysis does not follow: it reaches beyond the world, or its making was not seen.
  explicit Context(MPI_Comm comm);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Over the same ranks, made by the latest collective here.
  [[nodiscard]] std::shared_ptr<Context> duplicate() const;
  void follow(std::uint64_t with_identity, bool is_second_group = false);

  [[nodiscard]] bool is_followed() const { return number >= 0; }
  // The same on all ranks between two collectives.
  [[nodiscard]] std::uint64_t moment() const { return mixed(identity_, collectives); }

  int rank = 0, size = 0;
  int peers = 0;  // the size of the remote group, or else its own
  bool is_inter = false;
  int number = -1;  // in this rank's events
  std::uint64_t collectives = 0;

 private:
  Context() = default;

  std::uint64_t identity_ = 0;
  bool is_second_group_ = false;
};

// For a new communicator: from a collective of its parent, and of which only its own ranks know.
void derived(Call& call, MPI_Comm made);
void founded(Call& call, MPI_Comm made);
// For a communicator or file over the same ranks as the call's.
void duplicated(Call& call, const void* made);

}  // namespace mpimux::check
