// Writes an OTF2 archive, for Vampir, Scalasca and ViTE.
#include <otf2/otf2.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <optional>

#include "loader/failure.hpp"
#include "report/outputs.hpp"
#include "report/progress.hpp"
#include "report/replay.hpp"

namespace mpimux::report {
namespace {

using format::Type;
using Stage = Transfer::Stage;

void check(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS)
    throw loader::Failure("cannot write the OTF2 archive: ", OTF2_Error_GetDescription(code), ".");
}

template <class Object>
Object* checked(Object* object) {
  if (object == nullptr) check(OTF2_ERROR_FILE_CAN_NOT_OPEN);
  return object;
}

// OTF2 has operations for the blocking collectives over a whole group; other calls are regions only.
std::optional<OTF2_CollectiveOp> collective_of(const std::string& function) {
  static const std::map<std::string, OTF2_CollectiveOp> operations{
      {"MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER},
      {"MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST},
      {"MPI_Gather", OTF2_COLLECTIVE_OP_GATHER},
      {"MPI_Gatherv", OTF2_COLLECTIVE_OP_GATHERV},
      {"MPI_Scatter", OTF2_COLLECTIVE_OP_SCATTER},
      {"MPI_Scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
      {"MPI_Allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
      {"MPI_Allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
      {"MPI_Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
      {"MPI_Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
      {"MPI_Alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
      {"MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
      {"MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE},
      {"MPI_Reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
      {"MPI_Scan", OTF2_COLLECTIVE_OP_SCAN},
      {"MPI_Exscan", OTF2_COLLECTIVE_OP_EXSCAN},
      {"MPI_Reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK}};
  const auto found =
      operations.find(function.substr(0, function.size() - (function.ends_with("_c") ? 2 : 0)));
  return found == operations.end() ? std::nullopt : std::optional(found->second);
}

class Archive {
 public:
  Archive(Recording& recording, const Summary& summary, const std::string& folder)
      : recording_(recording),
        summary_(summary),
        archive_(checked(OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                           OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX,
                                           OTF2_COMPRESSION_NONE))),
        event_counts_(recording.size) {
    static constexpr OTF2_FlushCallbacks flush{
        [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
        nullptr};
    check(OTF2_Archive_SetFlushCallbacks(archive_, &flush, nullptr));
    check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_));
    for (const auto& function : recording.functions) collectives_.push_back(collective_of(function));
    // OTF2 cannot name a process of another job.
    for (const Comm& comm : recording.comms) {
      const auto inside = [](const std::vector<int>* group) {
        return std::all_of(group->begin(), group->end(), [](int rank) { return rank >= 0; });
      };
      comm_numbers_.push_back(!comm.is_window && inside(comm.first_group) && inside(comm.second_group)
                                  ? comm_count_++
                                  : OTF2_UNDEFINED_COMM);
    }
  }

  void write(const std::string& task) {
    Progress progress(task, summary_.outer_calls);
    check(OTF2_Archive_OpenEvtFiles(archive_));
    check(OTF2_Archive_OpenDefFiles(archive_));
    auto rank = recording_.ranks.begin();
    for (int number = 0; number < recording_.size; ++number) {
      write_rank(number, rank != recording_.ranks.end() && rank->number == number ? &*rank++ : nullptr,
                 progress);
    }
    check(OTF2_Archive_CloseEvtFiles(archive_));
    check(OTF2_Archive_CloseDefFiles(archive_));
    definitions_ = checked(OTF2_Archive_GetGlobalDefWriter(archive_));
    check(OTF2_GlobalDefWriter_WriteClockProperties(definitions_, 1'000'000'000, 0, summary_.span + 1,
                                                    OTF2_UNDEFINED_TIMESTAMP));
    define_regions();
    define_locations();
    define_comms();
    check(OTF2_Archive_Close(archive_));
  }

 private:
  static OTF2_LocationRef location(std::uint64_t rank, std::uint64_t thread) { return thread << 32 | rank; }

  // A rank without a readable file still gets its location, since communicators name it.
  void write_rank(int number, const Rank* rank, Progress& progress) {
    std::vector<OTF2_EvtWriter*> writers(
        std::max<std::size_t>(rank == nullptr ? 0 : rank->event_files.size(), 1));
    for (std::size_t thread = 0; thread < writers.size(); ++thread)
      writers[thread] = checked(OTF2_Archive_GetEvtWriter(archive_, location(number, thread)));
    if (rank != nullptr) {
      replay(recording_, *rank, [&](const Call& call) {
        write_call(writers[call.thread], call);
        progress.step();
      });
    }
    for (std::size_t thread = 0; thread < writers.size(); ++thread) {
      check(OTF2_EvtWriter_GetNumberOfEvents(writers[thread], &event_counts_[number].emplace_back()));
      check(OTF2_Archive_CloseEvtWriter(archive_, writers[thread]));
      check(OTF2_Archive_CloseDefWriter(
          archive_, checked(OTF2_Archive_GetDefWriter(archive_, location(number, thread)))));
    }
  }

  void write_call(OTF2_EvtWriter* writer, const Call& call) {
    const Nanoseconds end = call.finished ? call.end : summary_.span;
    check(OTF2_EvtWriter_Enter(writer, nullptr, call.start, call.site->function));
    for (const Transfer& transfer : call.transfers) {
      if (call.finished && comm_of(transfer) != OTF2_UNDEFINED_COMM) write_beginning(writer, call, transfer);
    }
    for (const Call& inner : call.nested) write_call(writer, inner);
    for (const Transfer& transfer : call.transfers) {
      if (call.finished && comm_of(transfer) != OTF2_UNDEFINED_COMM) write_ending(writer, call, transfer);
    }
    check(OTF2_EvtWriter_Leave(writer, nullptr, end, call.site->function));
  }

  [[nodiscard]] OTF2_CommRef comm_of(const Transfer& transfer) const {
    const bool to_nobody = transfer.type != Type::collective && transfer.peer < format::any_source;
    return transfer.comm == nullptr || to_nobody ? OTF2_UNDEFINED_COMM : comm_numbers_[transfer.comm->index];
  }

  void write_beginning(OTF2_EvtWriter* writer, const Call& call, const Transfer& transfer) {
    const auto& [type, stage, comm, peer, local_peer, tag, bytes, request, origin, posted, number] = transfer;
    if (type == Type::send && stage == Stage::whole)
      check(OTF2_EvtWriter_MpiSend(writer, nullptr, call.start, local_peer, comm_of(transfer), tag, bytes));
    if (type == Type::send && stage == Stage::posted)
      check(OTF2_EvtWriter_MpiIsend(writer, nullptr, call.start, local_peer, comm_of(transfer), tag, bytes,
                                    request));
    if (type == Type::receive && stage == Stage::posted)
      check(OTF2_EvtWriter_MpiIrecvRequest(writer, nullptr, call.start, request));
    if (type == Type::collective && collectives_[call.site->function])
      check(OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, call.start));
  }

  void write_ending(OTF2_EvtWriter* writer, const Call& call, const Transfer& transfer) {
    const auto& [type, stage, comm, peer, local_peer, tag, bytes, request, origin, posted, number] = transfer;
    const bool arrived = type == Type::receive && peer >= 0;
    if (arrived && stage == Stage::whole)
      check(OTF2_EvtWriter_MpiRecv(writer, nullptr, call.end, local_peer, comm_of(transfer), tag, bytes));
    if (arrived && stage == Stage::completed)
      check(OTF2_EvtWriter_MpiIrecv(writer, nullptr, call.end, local_peer, comm_of(transfer), tag, bytes,
                                    request));
    if (type == Type::send && stage == Stage::completed)
      check(OTF2_EvtWriter_MpiIsendComplete(writer, nullptr, call.end, request));
    if (stage == Stage::cancelled)
      check(OTF2_EvtWriter_MpiRequestCancelled(writer, nullptr, call.end, request));
    if (const auto operation = collectives_[call.site->function]; type == Type::collective && operation) {
      const bool given = *operation == OTF2_COLLECTIVE_OP_BCAST || *operation == OTF2_COLLECTIVE_OP_SCATTER ||
                         *operation == OTF2_COLLECTIVE_OP_SCATTERV;
      check(OTF2_EvtWriter_MpiCollectiveEnd(writer, nullptr, call.end, *operation, comm_of(transfer),
                                            local_peer < 0 ? OTF2_UNDEFINED_UINT32 : local_peer,
                                            given ? 0 : bytes, given ? bytes : 0));
    }
  }

  OTF2_StringRef string(const std::string& text) {
    const auto [entry, added] = strings_.try_emplace(text, strings_.size());
    if (added) check(OTF2_GlobalDefWriter_WriteString(definitions_, entry->second, text.c_str()));
    return entry->second;
  }

  void define_regions() {
    for (std::size_t i = 0; i < recording_.functions.size(); ++i) {
      const auto name = string(recording_.functions[i]);
      check(OTF2_GlobalDefWriter_WriteRegion(definitions_, i, name, name, string(""),
                                             OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI,
                                             OTF2_REGION_FLAG_NONE, string("MPI"), 0, 0));
    }
  }

  void define_locations() {
    check(OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, 0, string("job"), string("machine"),
                                                   OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    std::map<std::string, OTF2_SystemTreeNodeRef> hosts;
    std::vector<OTF2_SystemTreeNodeRef> host_of(recording_.size);
    for (const Rank& rank : recording_.ranks) {
      const auto [host, added] = hosts.try_emplace(rank.host, hosts.size() + 1);
      if (added)
        check(OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, host->second, string(rank.host),
                                                       string("node"), 0));
      host_of[rank.number] = host->second;
    }
    for (int rank = 0; rank < recording_.size; ++rank) {
      check(OTF2_GlobalDefWriter_WriteLocationGroup(definitions_, rank, string(fmt::format("rank {}", rank)),
                                                    OTF2_LOCATION_GROUP_TYPE_PROCESS, host_of[rank],
                                                    OTF2_UNDEFINED_LOCATION_GROUP));
      for (std::size_t thread = 0; thread < event_counts_[rank].size(); ++thread) {
        check(OTF2_GlobalDefWriter_WriteLocation(
            definitions_, location(rank, thread), string(fmt::format("thread {}", thread)),
            OTF2_LOCATION_TYPE_CPU_THREAD, event_counts_[rank][thread], rank));
      }
    }
  }

  OTF2_GroupRef group(const std::vector<int>* ranks, OTF2_GroupType type = OTF2_GROUP_TYPE_COMM_GROUP) {
    const auto [entry, added] = groups_.try_emplace(ranks, groups_.size());
    if (added) {
      const std::vector<std::uint64_t> members(ranks->begin(), ranks->end());
      check(OTF2_GlobalDefWriter_WriteGroup(definitions_, entry->second, string(""), type, OTF2_PARADIGM_MPI,
                                            OTF2_GROUP_FLAG_NONE, members.size(), members.data()));
    }
    return entry->second;
  }

  void define_comms() {
    std::vector<int> everyone(recording_.size);
    std::iota(everyone.begin(), everyone.end(), 0);
    group(&everyone, OTF2_GROUP_TYPE_COMM_LOCATIONS);
    for (const Comm& comm : recording_.comms) {
      const OTF2_CommRef number = comm_numbers_[comm.index];
      if (number == OTF2_UNDEFINED_COMM) continue;
      const auto name = string(comm.name);
      const auto first = group(comm.first_group);
      const auto second = group(comm.second_group);
      check(first == second ? OTF2_GlobalDefWriter_WriteComm(definitions_, number, name, first,
                                                             OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE)
                            : OTF2_GlobalDefWriter_WriteInterComm(definitions_, number, name, first, second,
                                                                  OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
    }
  }

  Recording& recording_;
  const Summary& summary_;
  OTF2_Archive* archive_;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::vector<std::vector<std::uint64_t>> event_counts_;
  std::vector<std::optional<OTF2_CollectiveOp>> collectives_;
  std::vector<OTF2_CommRef> comm_numbers_;
  OTF2_CommRef comm_count_ = 0;
  std::map<std::string, OTF2_StringRef> strings_;
  std::map<const std::vector<int>*, OTF2_GroupRef> groups_;
};

// It stops at the library's first error, some of which that would only print.
[[noreturn]] void write_in_child(Recording& recording, const Summary& summary,
                                 const std::string& folder) try {
  OTF2_Error_RegisterCallback(
      [](void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*, va_list) {
        if (code <= OTF2_SUCCESS) return code;
        loader::report(loader::concat("OTF2 says: ", OTF2_Error_GetDescription(code), "."));
        _exit(1);
      },
      nullptr);
  Archive(recording, summary, folder).write("writing " + folder);
  _exit(0);
} catch (const std::exception& error) {
  loader::report(error.what());
  _exit(1);
}

}  // namespace

void write_otf2(Recording& recording, const Summary& summary, const std::string& folder) {
  if (std::filesystem::exists(folder + "/traces") || std::filesystem::exists(folder + "/traces.otf2")) {
    throw loader::Failure("the folder ", folder,
                          " (from --otf2) already holds an archive. Remove it, or name another.");
  }
  // The library frees a buffer twice once a write has failed, so it gets a process of its own.
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) write_in_child(recording, summary, folder);
  int status = -1;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return;
  std::error_code ignored;
  const bool is_full = std::filesystem::space(folder, ignored).available < 1 << 20;
  for (const char* part : {"/traces", "/traces.otf2", "/traces.def"})
    std::filesystem::remove_all(folder + part, ignored);
  throw loader::Failure("cannot write the OTF2 archive in ", folder, is_full ? ": the disk is full." : ".");
}

}  // namespace mpimux::report
