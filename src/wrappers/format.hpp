// The files of a profile or a trace. docs/formats.md describes them.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mpimux::format {

inline constexpr int version = 2;

// Special peers and tags. They are the standard ABI's, but for `unknown`: a process outside the world.
inline constexpr int any_source = -1, any_tag = -2, nobody = -3, unknown = -5;

// Bucket 0 holds empty messages, and bucket N those of 2^(N-1) to 2^N - 1 bytes.
inline constexpr int size_buckets = 65;
inline int size_bucket(std::uint64_t bytes) { return bytes == 0 ? 0 : 64 - __builtin_clzll(bytes); }

// Wall time runs from the end of the first of these to the start of the last.
inline bool outside_wall_time(std::string_view function) {
  return function == "MPI_Init" || function == "MPI_Init_thread" || function == "MPI_Session_init" ||
         function == "MPI_Finalize";
}

// A field of a text line, which may hold any bytes.
inline std::string escaped(std::string_view text) {
  std::string field;
  for (const char letter : text) {
    if (letter == '\\' || letter == '\t' || letter == '\n') field += '\\';
    field += letter == '\t' ? 't' : letter == '\n' ? 'n' : letter;
  }
  return field;
}

inline std::string field(std::string_view text) { return escaped(text); }
inline std::string field(std::integral auto number) { return std::to_string(number); }

template <class... Fields>
std::string line(const char* key, const Fields&... fields) {
  std::string text = key;
  ((text += '\t', text += field(fields)), ...);
  return text + '\n';
}

// The reverse, for a line without its end.
inline std::vector<std::string> fields_of(const std::string& line) {
  std::vector<std::string> fields(1);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\t') {
      fields.emplace_back();
    } else if (line[i] == '\\' && ++i < line.size()) {
      fields.back() += line[i] == 't' ? '\t' : line[i] == 'n' ? '\n' : line[i];
    } else if (i < line.size()) {
      fields.back() += line[i];
    }
  }
  return fields;
}

// In place of a file's time of change, for a site whose offset is a line of a script.
inline constexpr std::int64_t in_script = -1;

// An events file: a header, a window that the process has mapped, then the windows that have filled.
inline constexpr std::uint64_t window_size = 128 << 10;
inline constexpr std::uint64_t largest_padding = 2048;

inline constexpr std::uint64_t header_size = 64;

struct Header {
  char magic[8] = {'m', 'p', 'i', 'm', 'u', 'x', 'E', 'V'};
  std::uint32_t format_version = version;
  std::uint32_t window = window_size;
  std::uint64_t position = 0;  // bytes recorded; those past the last multiple of `window` are in the window
  std::uint64_t lost = 0;      // bytes of full windows that were left out
  std::uint64_t kept = 0;      // bytes of the file's full windows that come after those; not in version 1
};

enum class Type : std::uint8_t {
  padding,  // to the end of the window
  enter,
  leave,
  // What became of a request:
  request,
  persistent_request,
  started,
  freed,
  // What a call was asked to do:
  send,
  receive,
  probe,
  collective,
  put,
  get,
  file,
  use,
  // A status; and a request that a start exchanged for the one in `bytes`:
  completed,
  cancelled,
  replaced,
  // Further fruitless polls from one site, after the one that has its own records:
  tally,
  count
};

// The types before `send` have only the first 16 bytes.
struct Record {
  Type type;
  std::uint8_t unused[3];
  std::int32_t value;    // the call site, the error code or the communicator
  std::uint64_t second;  // the ticks, the request, or the peer in the communicator and the tag
  std::uint64_t bytes;
  std::uint64_t request;  // 0 when a blocking receive has completed

  [[nodiscard]] int peer() const { return static_cast<int>(second); }
  [[nodiscard]] int tag() const { return static_cast<int>(second >> 32); }
  // A tally has the end of its last call in `second`.
  [[nodiscard]] std::uint64_t ticks() const { return bytes; }
  [[nodiscard]] std::uint64_t calls() const { return request; }
};

inline bool is_description(Type type) { return type >= Type::send && type <= Type::use; }
inline std::size_t size_of(Type type) { return type < Type::send ? 16 : 32; }
inline std::uint64_t head(Type type, int value) {
  return static_cast<std::uint64_t>(type) | static_cast<std::uint64_t>(value) << 32;
}

}  // namespace mpimux::format
