// Memory that only an MPI may touch: a GPU's, or a stand-in for it.
#pragma once

#include <cstddef>
#include <memory>

class DeviceMemory {
 public:
  static constexpr std::size_t size = 1 << 16;

  // Each is null where it cannot be had.
  static std::unique_ptr<DeviceMemory> on_gpu();
  // PROT_NONE, but for one instruction at a time.
  static std::unique_ptr<DeviceMemory> guarded();

  DeviceMemory() = default;
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  virtual ~DeviceMemory() = default;

  virtual void write(void* to, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, const void* from, std::size_t bytes) = 0;
  // How often mpimux or the program has touched it. On a GPU the first time is a crash.
  [[nodiscard]] virtual int trespasses() const { return 0; }

  int* start = nullptr;
};
