// The C library's hidden state for options, random numbers and tokens.
#include <getopt.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "simulate/libc.hpp"

namespace mpimux::simulate {
namespace {

// Those of getopt's that the rank's code sees.
template <class Value>
struct Variable {
  Value own;
  Value* place = &own;  // or in the program, if that has a copy
};

struct State {
  State() { initstate_r(1, random_table.data(), random_table.size(), &random); }

  Variable<int> index{1}, prints_errors{1}, bad_option{'?'};
  Variable<char*> argument{nullptr};
  // Of the scan that is under way: the arguments before getopt moved them, and the index at each call.
  std::vector<char*> first_order;
  std::vector<int> indices;

  alignas(int) std::array<char, 128> random_table{};
  random_data random{};
  drand48_data random48{};
  char* after_token = nullptr;
};

State& state_of(const Rank& rank) {
  static auto& all = *new std::map<int, State>;
  return all[rank.number];
}

State* own_state() {
  const Rank* rank = current_rank();
  return rank == nullptr ? nullptr : &state_of(*rank);
}

// The real function cannot be told its place. So if another rank has called it since, this one's calls are
// repeated.
template <class Scan>
int next_option(int argc, char* const* argv, Scan scan) {
  static const State* last = nullptr;
  State* state = own_state();
  if (state == nullptr) return scan();
  if (*state->index.place == 0) state->indices.clear();
  if (state->indices.empty()) state->first_order.assign(argv, argv + argc);
  const bool starts = state->indices.empty();
  if (starts || std::exchange(last, state) != state) {
    std::copy_n(state->first_order.begin(), std::min<std::size_t>(argc, state->first_order.size()),
                const_cast<char**>(argv));
    optind = opterr = 0;
    static_cast<void>(getopt(1, argv, ""));
    for (const int index : state->indices) {
      optind = index;
      scan();
    }
  }
  last = state;
  // The index 0 has the real function read the options' order.
  optind = state->indices.emplace_back(starts && *state->index.place == 1 ? 0 : *state->index.place);
  opterr = *state->prints_errors.place;
  const int result = scan();
  std::tie(*state->index.place, *state->bad_option.place, *state->argument.place) =
      std::tie(optind, optopt, optarg);
  if (result == -1) state->indices.clear();
  return result;
}

}  // namespace

void bind_option_variables(const Rank& rank, const Copy& copy) {
  State& state = state_of(rank);
  const Copy& program = rank.copies[rank.program];
  const auto place_of = [&]<class Value>(Variable<Value>& variable, const char* name) -> void* {
    if (void* in_program = program.library.find(name); program.contains(in_program)) {
      if (variable.place == &variable.own) *static_cast<Value*>(in_program) = variable.own;
      variable.place = static_cast<Value*>(in_program);
    }
    return variable.place;
  };
  const std::map<std::string_view, void*> places{{"optind", place_of(state.index, "optind")},
                                                 {"opterr", place_of(state.prints_errors, "opterr")},
                                                 {"optopt", place_of(state.bad_option, "optopt")},
                                                 {"optarg", place_of(state.argument, "optarg")}};
  if (copy.module->image.is_part_of_mpimux) return;
  copy.library.rebind(
      [&](std::string_view name) { return places.contains(name) ? places.at(name) : nullptr; });
}

MPIMUX_IN_PLACE_OF(getopt, int, int argc, char* const* argv, const char* letters) {
  // next_option's own call, to start anew.
  if (argc == 1 && *letters == '\0') return MPIMUX_REAL(getopt)(argc, argv, letters);
  return next_option(argc, argv, [&] { return MPIMUX_REAL(getopt)(argc, argv, letters); });
}

MPIMUX_IN_PLACE_OF(__posix_getopt, int, int argc, char* const* argv, const char* letters) {
  return next_option(argc, argv, [&] { return MPIMUX_REAL(__posix_getopt)(argc, argv, letters); });
}

MPIMUX_IN_PLACE_OF(getopt_long, int, int argc, char* const* argv, const char* letters, const option* names,
                   int* which) {
  return next_option(argc, argv, [&] { return MPIMUX_REAL(getopt_long)(argc, argv, letters, names, which); });
}

MPIMUX_IN_PLACE_OF(getopt_long_only, int, int argc, char* const* argv, const char* letters,
                   const option* names, int* which) {
  return next_option(argc, argv,
                     [&] { return MPIMUX_REAL(getopt_long_only)(argc, argv, letters, names, which); });
}

MPIMUX_IN_PLACE_OF(srandom, void, unsigned seed) {
  State* state = own_state();
  state == nullptr ? MPIMUX_REAL(srandom)(seed) : static_cast<void>(srandom_r(seed, &state->random));
}

MPIMUX_IN_PLACE_OF(random, long) {
  State* state = own_state();
  std::int32_t number = 0;
  return state == nullptr || random_r(&state->random, &number) != 0 ? MPIMUX_REAL(random)() : number;
}

MPIMUX_IN_PLACE_OF(srand, void, unsigned seed) { own_srandom(seed); }
MPIMUX_IN_PLACE_OF(rand, int) { return static_cast<int>(own_random()); }

MPIMUX_IN_PLACE_OF(srand48, void, long seed) {
  State* state = own_state();
  state == nullptr ? MPIMUX_REAL(srand48)(seed) : static_cast<void>(srand48_r(seed, &state->random48));
}

template <class Number>
static Number next_of_48(int (*with_state)(drand48_data*, Number*), Number (*real)()) {
  State* state = own_state();
  Number number = 0;
  return state == nullptr || with_state(&state->random48, &number) != 0 ? real() : number;
}

MPIMUX_IN_PLACE_OF(drand48, double) { return next_of_48(drand48_r, MPIMUX_REAL(drand48)); }
MPIMUX_IN_PLACE_OF(lrand48, long) { return next_of_48(lrand48_r, MPIMUX_REAL(lrand48)); }
MPIMUX_IN_PLACE_OF(mrand48, long) { return next_of_48(mrand48_r, MPIMUX_REAL(mrand48)); }

MPIMUX_IN_PLACE_OF(strtok, char*, char* text, const char* separators) {
  State* state = own_state();
  return state == nullptr ? MPIMUX_REAL(strtok)(text, separators)
                          : strtok_r(text, separators, &state->after_token);
}

}  // namespace mpimux::simulate
