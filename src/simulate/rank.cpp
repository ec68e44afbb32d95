// Starts and ends ranks as a launcher and the C library would.
#include "simulate/rank.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

#include <cstring>
#include <deque>

#include "common/scoped_value.hpp"
#include "loader/failure.hpp"
#include "loader/identify.hpp"
#include "simulate/libc.hpp"
#include "simulate/simgrid.hpp"
#include "wrappers/site_name.hpp"

namespace mpimux::simulate {
namespace {

using Main = int(int, char**, char**);

std::deque<Rank>* ranks = nullptr;
const Module* the_program = nullptr;
double last_end = 0;
int first_folder = -1, present_folder = -1;

// A program finds its thread-local variables just below the thread pointer. That is this program's place, so
// it has no others.
constexpr std::size_t thread_local_room = 65536, thread_local_alignment = 4096;
alignas(thread_local_alignment) thread_local char thread_locals[thread_local_room];

bool has_room_for(const Elf64_Phdr& variables) {
#ifdef __x86_64__
  return thread_locals + thread_local_room == reinterpret_cast<char*>(pthread_self()) &&
         variables.p_memsz <= thread_local_room - variables.p_align &&
         variables.p_align <= thread_local_alignment;
#else
  return variables.p_memsz == 0;
#endif
}

// A stripped program tells where its main is only to the C library's start.
Main* main_of(const Copy& program) {
  static std::jmp_buf back;
  static Main* volatile found = nullptr;
  const auto start = +[](Main* given) {
    found = given;
    std::longjmp(back, 1);  // NOLINT(cert-err52-cpp): the entry point cannot be unwound
  };
  program.library.rebind(
      [&](std::string_view name) { return name == "__libc_start_main" ? address_of(start) : nullptr; });
  if (setjmp(back) == 0)  // NOLINT(cert-err52-cpp)
    reinterpret_cast<void (*)()>(program.library.object().l_addr + program.module->image.entry_point())();
  return found;
}

std::size_t load(Rank& rank, const Module& module) try {
  const ScopedValue busy(rank.is_in_simulator, true);
  const std::size_t had = rank.copies.size();
  load_copies(module, rank.copies);
  if (had == 0) rank.program = rank.copies.size() - 1;
  for (const Copy& copy : std::span(rank.copies).subspan(had)) bind_option_variables(rank, copy);
  return had;
} catch (const std::exception& error) {
  end_job(1, error.what());
}

// A constructor may load more.
void construct_from(std::size_t first, Rank& rank) {
  for (const Copy& copy :
       std::vector(rank.copies.begin() + static_cast<std::ptrdiff_t>(first), rank.copies.end()))
    copy.module->image.construct(copy.library, static_cast<int>(rank.arguments.size()), rank.argv.data());
}

void run(Rank& rank) {
  for (std::string& argument : rank.arguments) rank.argv.push_back(argument.data());
  rank.argv.push_back(nullptr);
  load(rank, *the_program);
  Main* const main = main_of(rank.copies[rank.program]);
  initialise_thread_locals(rank);
  // A rank that started earlier may have left its own.
  static_cast<void>(Pause(rank));
  construct_from(0, rank);
  rank.exit(main(static_cast<int>(rank.arguments.size()), rank.argv.data(), environ));
}

std::string caller_in_program(const Rank& rank) {
  std::pair<const Rank*, std::string> search{&rank, "?"};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [its_rank, name] = *static_cast<decltype(search)*>(data);
        const std::uintptr_t address = _Unwind_GetIP(context);
        for (const Copy& copy : its_rank->copies) {
          const Image& image = copy.module->image;
          if (!copy.contains(reinterpret_cast<void*>(address)) || image.is_part_of_mpimux) continue;
          name = site_name(image.path, address - copy.library.object().l_addr);
          return _URC_END_OF_STACK;
        }
        return _URC_NO_REASON;
      },
      &search);
  return search.second;
}

std::string deadlock_text() {
  constexpr int most_ranks = 32;
  std::string text;
  int stuck = 0;
  for (const Rank& rank : *ranks) {
    if (!rank.stuck_in.empty() && ++stuck <= most_ranks)
      text += fmt::format("\n  rank {} was in {}", rank.number, rank.stuck_in);
  }
  return stuck > most_ranks ? fmt::format("{}\n  and {} more. With -w trace, `mpimux report` sums them up.",
                                          text, stuck - most_ranks)
                            : text;
}

}  // namespace

bool Rank::owns(const void* address) const {
  return std::ranges::any_of(copies, [&](const Copy& copy) { return copy.contains(address); });
}

void* Rank::open(const Module& module) {
  const auto copy = [&] { return std::ranges::find(copies, &module, &Copy::module); };
  if (copy() == copies.end()) construct_from(load(*this, module), *this);
  // With a reference for the caller to close.
  const ScopedValue busy(is_in_simulator, true);
  return dlopen(copy()->name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

void Rank::exit(int with_status, bool runs_handlers) {
  status = with_status & 0xff;
  while (runs_handlers && !exit_handlers.empty()) {
    const auto handler = std::move(exit_handlers.back());
    exit_handlers.pop_back();
    handler();
  }
  for (std::size_t i = runs_handlers ? copies.size() : 0; i-- > 0;)
    copies[i].module->image.destroy(copies[i].library);
  if (is_within_mpi() || (status != 0 && !has_ended_mpi)) {
    end_job(status == 0 ? 1 : status,
            fmt::format("rank {} ended with status {}, without MPI_Finalize.", number, status));
  }
  std::longjmp(end, 1);  // NOLINT(cert-err52-cpp): exit unwinds no frames
}

Rank* current_rank() {
  void* const actor = ranks == nullptr ? nullptr : simgrid->own_actor();
  // SimGrid's own actor has the number 0.
  const long number = actor == nullptr ? 0 : simgrid->number_of_actor(actor);
  if (number < 1 || number > std::ssize(*ranks)) return nullptr;
  Rank& rank = (*ranks)[number - 1];
  return rank.is_in_simulator ? nullptr : &rank;
}

void prepare_ranks(int count, const Module& program, const cli::Words& command) {
  the_program = &program;
  if (program.image.segment(PT_INTERP) == nullptr)
    throw loader::Failure(program.image.path, " is a library, not a program.");
  if (ranks_need_threads() && !has_room_for(*program.image.segment(PT_TLS))) {
    throw loader::Failure("cannot simulate ", program.image.path,
                          ": ranks cannot each have its thread-local variables. ",
                          "Move those into a shared library, and name it with --private.");
  }
  ranks = new std::deque<Rank>(count);
  for (int number = 0; number < count; ++number) {
    (*ranks)[number].number = number;
    (*ranks)[number].arguments = command;
  }
  pthread_atfork(nullptr, nullptr, [] { ranks = nullptr; });
  first_folder = present_folder = ::open(".", O_PATH | O_CLOEXEC);
}

bool ranks_need_threads() { return the_program->image.segment(PT_TLS) != nullptr; }

void initialise_thread_locals(const Rank& rank) {
  const Elf64_Phdr* const variables = the_program->image.segment(PT_TLS);
  if (variables == nullptr) return;
  const std::size_t size =
      (variables->p_memsz + variables->p_align - 1) / variables->p_align * variables->p_align;
  const Elf64_Addr first_values = rank.copies[rank.program].library.object().l_addr + variables->p_vaddr;
  std::memcpy(thread_locals + thread_local_room - size, reinterpret_cast<void*>(first_values),
              variables->p_filesz);
}

int conclude() {
  std::fflush(nullptr);
  if (const std::string stuck = deadlock_text(); !stuck.empty()) {
    loader::report(fmt::format("deadlock after {:.9f} s of simulated time:{}", last_end, stuck));
    return 1;
  }
  loader::report(fmt::format("simulated time: {:.9f} s", last_end));
  const auto failed = std::ranges::find_if(*ranks, [](const Rank& rank) { return rank.status != 0; });
  return failed == ranks->end() ? 0 : failed->status;
}

void end_job(int status, const std::string& reason) {
  ranks = nullptr;
  std::fflush(nullptr);
  loader::report(reason);
  _exit(status);
}

Pause::Pause(const Rank& rank) : rank_(rank) {
  static const auto of_this_thread = simgrid->find<Exceptions* (*)()>("__cxa_get_globals");
  shared_ = of_this_thread();
  own_ = std::exchange(*shared_, {});
}

Pause::~Pause() {
  // An exception from a callback may be on its way.
  *shared_ = {own_.caught, own_.uncaught + shared_->uncaught};
  const int wanted = rank_.folder < 0 ? first_folder : rank_.folder;
  if (std::exchange(present_folder, wanted) != wanted && fchdir(wanted) != 0)
    end_job(1, fmt::format("rank {} cannot return to its working folder.", rank_.number));
}

void note_new_folder(Rank& rank) {
  const int before = std::exchange(rank.folder, ::open(".", O_PATH | O_CLOEXEC));
  present_folder = rank.folder;
  if (before >= 0) close(before);
}

void leave_if_stuck(Rank& rank, const std::string& call) {
  const std::type_info* const type = __cxxabiv1::__cxa_current_exception_type();
  if (type == nullptr || std::strstr(type->name(), "ForcefulKillException") == nullptr) return;
  rank.stuck_in = call + ", called from " + caller_in_program(rank);
  std::longjmp(rank.end, 1);  // NOLINT(cert-err52-cpp)
}

}  // namespace mpimux::simulate

// SimGrid looks for this name in the program that it is given, and calls it for each rank.
extern "C" [[gnu::visibility("default")]] void user_main_() {  // NOLINT(readability-identifier-naming)
  using namespace mpimux::simulate;
  Rank& rank = *current_rank();
  if (setjmp(rank.end) == 0) run(rank);  // NOLINT(cert-err52-cpp)
  rank.is_in_simulator = true;
  last_end = std::max(last_end, simgrid->clock());
}
