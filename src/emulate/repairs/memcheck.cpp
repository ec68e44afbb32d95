// Open MPI fills the status of a collective from memory that it has never written. A program does not read
// those fields, but an adapter converts them, and Valgrind's Memcheck would blame it.
#include <sys/uio.h>
#include <unistd.h>

#include "abi/abis.hpp"
#include "emulate/support.hpp"
#include "loader/environment.hpp"

namespace mpimux::emulate {
namespace {

// Memcheck takes whatever the kernel writes for defined, so the kernel copies the bytes onto themselves.
void declare_defined(void* statuses, int count) {
  const iovec bytes{statuses, sizeof(abi::OpenMpi::Status) * count};
  if (statuses != nullptr && count > 0) process_vm_readv(getpid(), &bytes, 1, &bytes, 1, 0);
}

// The calls for an array of statuses take its length first.
template <auto entry, bool has_array, class... Arguments>
void follow(int (*&function)(Arguments...)) {
  static const auto below = function;
  function = [](Arguments... arguments) {
    const int code = below(arguments...);
    int count = 1;
    if constexpr (has_array) count = std::get<0>(std::tuple{arguments...});
    declare_defined(argument_of_type<MPI_Status*>(arguments...), count);
    return code;
  };
}

template <bool has_array, auto... entries>
void follow_each(Table& functions) {
  (follow<entries, has_array>(functions.*entries), ...);
}

}  // namespace

void define_statuses_for_memcheck(const loader::Library& /*library*/, Table& functions) {
  if (!loader::is_under_memcheck()) return;
  follow_each<false, &Table::Wait, &Table::Waitany, &Table::Test, &Table::Testany,
              &Table::Request_get_status>(functions);
  follow_each<true, &Table::Waitall, &Table::Waitsome, &Table::Testall, &Table::Testsome>(functions);
}

}  // namespace mpimux::emulate
