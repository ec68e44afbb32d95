// The two kinds of device memory.
#include "device_memory.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace {

// CUDA's driver is opened by name, so that the tests build without it.
class GpuMemory : public DeviceMemory {
 public:
  ~GpuMemory() override {
    if (start != nullptr) call("cuMemFree_v2", start);
  }

  bool allocate() {
    int device = 0;
    void* context = nullptr;
    return driver_ != nullptr && call("cuInit", 0) && call("cuDeviceGet", &device, 0) &&
           call("cuDevicePrimaryCtxRetain", &context, device) && call("cuCtxSetCurrent", context) &&
           call("cuMemAlloc_v2", &start, size);
  }

  void write(void* to, const void* from, std::size_t bytes) override {
    if (!call("cuMemcpyHtoD_v2", to, from, bytes) || !call("cuCtxSynchronize"))
      throw std::runtime_error("cannot copy to the GPU");
  }
  void read(void* to, const void* from, std::size_t bytes) override {
    if (!call("cuMemcpyDtoH_v2", to, from, bytes)) throw std::runtime_error("cannot copy from the GPU");
  }

 private:
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(driver_, name))(arguments...) == 0;
  }

  void* driver_ = dlopen("libcuda.so.1", RTLD_NOW);
};

#ifdef __x86_64__

// Each access faults. The handler notes who made it, opens the memory, and has the processor trap after one
// instruction, to close it again.
class GuardedMemory : public DeviceMemory {
 public:
  GuardedMemory() {
    memory = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start = static_cast<int*>(memory);
    count = 0;
    is_trespass(nullptr);  // loads the unwinder, which a handler must not do
    handle(SIGSEGV, on_access, old_fault_);
    handle(SIGTRAP, on_step, old_trap_);
  }
  ~GuardedMemory() override {
    sigaction(SIGSEGV, &old_fault_, nullptr);
    sigaction(SIGTRAP, &old_trap_, nullptr);
    munmap(memory, size);
  }

  void write(void* to, const void* from, std::size_t bytes) override { read(to, from, bytes); }
  void read(void* to, const void* from, std::size_t bytes) override {
    mprotect(memory, size, PROT_READ | PROT_WRITE);
    std::memcpy(to, from, bytes);
    mprotect(memory, size, PROT_NONE);
  }
  [[nodiscard]] int trespasses() const override { return count; }

 private:
  static constexpr greg_t trap_flag = 0x100;

  static greg_t* registers_in(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs; }

  static void handle(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& old) {
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(signal, &action, &old);
  }

  // The code that counts is the first on the stack outside the C library and a sanitizer's.
  static bool is_trespass(const void* instruction) {
    std::array<void*, 16> frames{};
    backtrace(frames.data(), frames.size());
    Dl_info program{};
    dladdr(&memory, &program);
    bool is_past_handler = false;
    for (void* frame : frames) {
      Dl_info owner{};
      is_past_handler |= frame == instruction;
      if (!is_past_handler || dladdr(frame, &owner) == 0) continue;
      const auto is = [&](const char* name) { return std::strstr(owner.dli_fname, name) != nullptr; };
      if (is("/libc.so") || is("san.so")) continue;
      return owner.dli_fbase == program.dli_fbase || is("/libmpi_abi.") || is("/libmpimux_") ||
             is("/mpimux/fronts/") || is("/mpimux/wrappers/");
    }
    return true;
  }

  static void on_access(int /*signal*/, siginfo_t* fault, void* context) {
    const auto place = static_cast<char*>(fault->si_addr) - static_cast<char*>(memory);
    if (static_cast<std::size_t>(place) >= size) std::signal(SIGSEGV, SIG_DFL);
    if (is_trespass(reinterpret_cast<void*>(registers_in(context)[REG_RIP]))) count = count + 1;
    mprotect(memory, size, PROT_READ | PROT_WRITE);
    registers_in(context)[REG_EFL] |= trap_flag;
  }

  static void on_step(int /*signal*/, siginfo_t* /*trap*/, void* context) {
    mprotect(memory, size, PROT_NONE);
    registers_in(context)[REG_EFL] &= ~trap_flag;
  }

  static inline void* memory = nullptr;
  static inline volatile std::sig_atomic_t count = 0;
  struct sigaction old_fault_ {};
  struct sigaction old_trap_ {};
};

#endif

}  // namespace

std::unique_ptr<DeviceMemory> DeviceMemory::on_gpu() {
  auto memory = std::make_unique<GpuMemory>();
  return memory->allocate() ? std::move(memory) : nullptr;
}

std::unique_ptr<DeviceMemory> DeviceMemory::guarded() {
#ifdef __x86_64__
  return std::make_unique<GuardedMemory>();
#else
  return nullptr;
#endif
}
