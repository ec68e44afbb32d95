// This rank's part in one recorded run: the folder, its text file, and its place among the ranks.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "common/hidden_status.hpp"
#include "wrappers/clock.hpp"
#include "wrappers/format.hpp"

namespace mpimux::record {

// Read on every call.
inline std::atomic<bool> paused = false;
inline bool threaded = true;
inline StatusLayout status_layout = StatusLayout::opaque;

class Run {
 public:
  // "profile", "trace" or "check"; defined by that wrapper.
  static const char* const kind;

  // After MPI has started, through `session` unless that is null. Returns false if it had already begun. With
  // the world it is collective, whatever sessions a rank has opened before.
  bool begin(const MPI_Session* session);
  // Collective, before MPI ends.
  void end();

  // Appends a line of tab-separated fields to this rank's text file. Early lines wait for the file.
  template <class... Fields>
  void note(const char* key, const Fields&... fields) {
    write_line(format::line(key, fields...));
  }

  // These two return the descriptor of one of this rank's files, or -1.
  int create(const std::string& suffix);
  int reopen(const std::string& suffix);
  // False, and remembered for the one message at the end, if the bytes do not fit or cannot be written.
  bool write(int descriptor, const void* bytes, std::size_t size, std::size_t offset);
  bool reserve(int descriptor, std::size_t size);

  // Causes beside errno's. `failed` keeps the first, and returns false.
  static constexpr int reached_limit = 1000, spared_disk = 1001;
  bool failed(int cause);
  [[nodiscard]] std::string shortfall() const { return cause_text(error_); }

  [[nodiscard]] bool has_folder();
  [[nodiscard]] std::uint64_t free_bytes();
  // In the child of a fork nothing is written.
  [[nodiscard]] bool is_forked() const { return is_forked_; }

  [[nodiscard]] double nanoseconds_per_tick() const;
  [[nodiscard]] double wall_seconds() const;

  int rank = 0;
  int size = 1;
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;  // for the wrapper's own messages; null without MPI_Init

 private:
  static std::string cause_text(int cause);

  void join_world();
  void choose_folder();
  void move_to(const std::string& agreed);
  [[nodiscard]] std::string path_of(const std::string& suffix, const std::string& folder) const;
  void note_clocks();
  void write_line(const std::string& line);
  void note_clock(Instant instant, std::int64_t offset);
  bool fits(std::size_t end);
  void report_failure();

  std::recursive_mutex mutex_;
  std::string folder_;  // empty if nothing can be written
  std::vector<std::string> suffixes_;
  bool is_forked_ = false;
  std::string waiting_;
  int text_file_ = -1;
  std::size_t text_size_ = 0;
  std::atomic<int> error_ = 0;
  bool error_reported_ = false;
  Instant loaded_ = Instant::now(), begun_, ended_;
};

// Never destroyed: MPI may be called from exit handlers.
Run& run();

}  // namespace mpimux::record
