// Properties of the conversions, between each pair of ABIs. RC_PARAMS=seed=N chooses other cases.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <map>

#include "translate/link.hpp"
#include "translate/vendor_statuses.hpp"

using namespace mpimux;
using namespace mpimux::translate;
using abi::Mpich;
using abi::OpenMpi;

namespace {

// Every symbol exists, and holds its own address.
void bind_both() {
  static std::map<std::string, void*> symbols;
  const auto find = [](const char* name) -> void* { return symbols[name] = &symbols[name]; };
  bind_values<Mpich>({find, INT_MAX}, kind::WithConstants{});
  bind_values<OpenMpi>({find, INT_MAX}, kind::WithConstants{});
}

// From a program's ABI to a back end's, and back.
template <class Program, class BackEnd, class Kind>
Value<Program, Kind> there_and_back(Value<Program, Kind> value) {
  using Hop = Link<Program, BackEnd>;
  return outward<Hop, Kind>(inward<Hop, Kind>(value));
}

template <class Program, class BackEnd, class Kind>
void check_constants() {
  if constexpr (!ErrorKind<Kind> && Kind::family != Family::number && Kind::family != Family::record) {
    for (const Constant& row : Kind::constants) {
      if ((row.*BackEnd::column).form == Form::absent) continue;
      INFO(row.name);
      CHECK(AsCallee<BackEnd>::template to_standard<Kind>(
                AsCallee<BackEnd>::template from_standard<Kind>(row.standard)) == row.standard);
      if ((row.*Program::column).form == Form::absent) continue;
      const auto value = AsCaller<Program>::template from_standard<Kind>(row.standard);
      CHECK(there_and_back<Program, BackEnd, Kind>(value) == value);
    }
  }
}

template <class Program, class BackEnd, class... Kinds>
void check_pair(List<Kinds...> /*kinds*/) {
  (check_constants<Program, BackEnd, Kinds>(), ...);
  CHECK(rc::check([] {
    const int number = *rc::gen::nonNegative<int>();
    RC_ASSERT((there_and_back<Program, BackEnd, kind::Rank>(number) == number));
    RC_ASSERT((there_and_back<Program, BackEnd, kind::Tag>(number) == number));
    const int flags = AsCaller<Program>::template from_standard<kind::FileMode>(number % 512);
    RC_ASSERT((there_and_back<Program, BackEnd, kind::FileMode>(flags) == flags));
  }));
  CHECK(rc::check([](std::uint32_t bits) {
    // What each vendor gives out for an object that the program has made.
    const Value<BackEnd, kind::Comm> made = std::is_same_v<BackEnd, Mpich>
                                                ? 0x84000000 | bits % (1 << 26)
                                                : 0x7f0000000000 + 8 * std::intptr_t{bits};
    const auto seen = AsCaller<Program>::template from_standard<kind::Comm>(
        AsCallee<BackEnd>::template to_standard<kind::Comm>(made));
    RC_ASSERT(
        (AsCallee<BackEnd>::template from_standard<kind::Comm>(
             AsCaller<Program>::template to_standard<kind::Comm>(seen)) == static_cast<std::intptr_t>(made)));
    RC_ASSERT(AsCaller<Program>::template from_fortran<kind::Comm>(
                  AsCaller<Program>::template to_fortran<kind::Comm>(seen)) == seen);
  }));
}

template <class Vendor>
void check_statuses() {
  CHECK(rc::check([](const std::vector<std::tuple<std::uint32_t, std::uint16_t, bool>>& cases) {
    std::vector<typename Vendor::Status> given(cases.size() + 1);
    std::vector<MPI_Status> plain(cases.size(), {0, 0, 77, {}});
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const auto [low, number, cancelled] = cases[i];
      const abi::Hidden hidden{MPI_Count{number} << 32 | low, cancelled};
      given[i].MPI_SOURCE = AsCallee<Vendor>::template from_standard<kind::Rank>(
          std::array<int, 3>{number, MPI_ANY_SOURCE, MPI_PROC_NULL}[low % 3]);
      given[i].MPI_TAG =
          AsCallee<Vendor>::template from_standard<kind::Tag>(number % 2 == 0 ? number : MPI_ANY_TAG);
      given[i].set(hidden);
      status_to_standard<Link<Standard, Vendor>>(given[i], plain[i]);
      RC_ASSERT(vendor_status<Vendor>(&plain[i])->hidden().bytes == hidden.bytes);
      RC_ASSERT(vendor_status<Vendor>(&plain[i])->hidden().cancelled == cancelled);
    }
    std::vector<MPI_Status> vectorised(cases.size(), {0, 0, 77, {}});
    for (int i = 0, done = vector::statuses_to_standard(given.data(), vectorised.data(),
                                                        static_cast<int>(cases.size()));
         i < done; ++i) {
      RC_ASSERT(std::memcmp(&vectorised[i], &plain[i], offsetof(MPI_Status, MPI_internal)) == 0);
      RC_ASSERT(vendor_status<Vendor>(&vectorised[i])->hidden().bytes == given[i].hidden().bytes);
    }
  }));
}

}  // namespace

TEST_CASE("every value comes back unchanged, for every pair of ABIs") {
  bind_both();
  check_pair<Mpich, Mpich>(kind::WithConstants{});
  check_pair<Mpich, OpenMpi>(kind::WithConstants{});
  check_pair<OpenMpi, Mpich>(kind::WithConstants{});
  check_pair<OpenMpi, OpenMpi>(kind::WithConstants{});
}

TEST_CASE("statuses keep their counts, and the vector loops agree with the plain ones") {
  check_statuses<Mpich>();
  check_statuses<OpenMpi>();
}

TEST_CASE("the vector loop takes Open MPI's statuses to MPICH's as the plain one does") {
  CHECK(rc::check([](const std::vector<std::tuple<std::uint32_t, std::uint16_t, bool>>& cases) {
    std::vector<OpenMpi::Status> given(cases.size());
    std::vector<Mpich::Status> plain(cases.size(), {0, 0, 0, 0, 77});
    auto vectorised = plain;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const auto [low, number, cancelled] = cases[i];
      given[i].MPI_SOURCE = std::array<int, 3>{number, -1, -2}[low % 3];
      given[i].MPI_TAG = number % 2 == 0 ? number : -1;
      given[i].set({MPI_Count{number} << 32 | low, cancelled});
      status_to_program<Link<Mpich, OpenMpi>>(given[i], plain[i]);
    }
    const int done =
        vector::statuses_to_mpich(given.data(), vectorised.data(), static_cast<int>(cases.size()));
    for (int i = 0; i < done; ++i) RC_ASSERT(std::memcmp(&plain[i], &vectorised[i], sizeof plain[i]) == 0);
  }));
}

TEST_CASE("handles near and far become integers and come back, also eight at a time") {
  CHECK(rc::check([](const std::vector<std::uint32_t>& numbers) {
    std::vector<std::intptr_t> handles;
    std::vector<std::uint32_t> integers;
    for (const std::uint32_t number : numbers) {
      const std::array<std::intptr_t, 3> sorts{0x550000000000 + 8 * std::intptr_t{number % 1000000},
                                               0x7e0000000000 + 8 * std::intptr_t{number}, number | 1U << 31};
      integers.push_back(to_integer(handles.emplace_back(sorts[number % 31 == 0 ? 2 : number % 2])));
      RC_ASSERT(from_integer(static_cast<int>(integers.back())) == handles.back());
    }
    std::vector<std::intptr_t> decoded(handles.size());
    const int done =
        vector::requests_inward(integers.data(), decoded.data(), static_cast<int>(handles.size()),
                                std::uint32_t{0x2c000000}, std::intptr_t{0});
    RC_ASSERT(std::equal(decoded.begin(), decoded.begin() + done, handles.begin()));
  }));
}

TEST_CASE("handles become integers however far apart their objects lie") {
  int wrong = 0;
  for (std::intptr_t nth = 0; nth < 1200000; ++nth) {
    const std::intptr_t handle = 0x700000000000 + 8200 * nth;
    const int integer = to_integer(handle);
    wrong +=
        from_integer(integer) != handle || to_integer(handle) != integer || integer % (1 << 26) == 0 ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("the vector loops take requests as integers to a back end and back") {
  CHECK(rc::check([](const std::vector<std::uint16_t>& numbers) {
    const auto check = [&](auto vendor_null, std::uint32_t first_integer) {
      constexpr std::uint32_t null = null_handle<kind::Request>;
      using Request = decltype(vendor_null);
      std::vector<std::uint32_t> integers;
      integers.reserve(numbers.size());
      for (const std::uint16_t number : numbers)
        integers.push_back(number % 3 == 0 ? null : first_integer + number);
      const int length = static_cast<int>(integers.size());
      std::vector<Request> requests(length);
      const int done = vector::requests_inward(integers.data(), requests.data(), length, null, vendor_null);
      for (int i = 0; i < done; ++i) {
        RC_ASSERT(requests[i] == (integers[i] == null
                                      ? vendor_null
                                      : static_cast<Request>(from_integer(static_cast<int>(integers[i])))));
      }
      std::fill_n(requests.begin(), done / 2, vendor_null);
      auto expected = integers;
      std::fill_n(expected.begin(), done / 2, null);
      const int back = vector::requests_outward(requests.data(), integers.data(), done, vendor_null, null);
      std::fill(integers.begin() + std::min(back, done / 2), integers.begin() + done / 2, null);
      RC_ASSERT(integers == expected);
    };
    check(std::uint32_t{0x2c000000}, 0xac000000);
    // The first object in a region claims it.
    for (std::intptr_t place = 0; place < 8 << 16; place += 1 << 16) to_integer(0x7e0040000000 + place);
    check(std::intptr_t{0x7e0000001000}, direct_candidate(0x7e0040000000));
  }));
}
