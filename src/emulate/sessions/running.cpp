// Watches the calls that start and end the back end.
#include "emulate/sessions/running.hpp"

namespace mpimux::emulate {
namespace {

struct Hooks {
  std::vector<void (*)()> at_start, at_world_start;
};

std::atomic<int> users = 0;  // its world, and each session of its own

void note_start() {
  if (users++ > 0) return;
  for (const auto hook : the<Hooks>().at_start) hook();
}

}  // namespace

bool back_end_is_running() { return users > 0; }

void at_start(void (*hook)()) { the<Hooks>().at_start.push_back(hook); }
void at_world_start(void (*hook)()) { the<Hooks>().at_world_start.push_back(hook); }

void supply_start_and_end() {
  wrap_each<&Table::Init, &Table::Init_thread>(Stage::any_time, [](auto next, auto... arguments) {
    check(next(arguments...));
    note_start();
    for (const auto hook : the<Hooks>().at_world_start) hook();
  });
  wrap(Stage::any_time, with_emulation.Session_init, [](auto next, auto... arguments) {
    check(next(arguments...));
    note_start();
  });
  wrap_each<&Table::Finalize, &Table::Session_finalize>(Stage::any_time, [](auto next, auto... session) {
    check(next(session...));
    --users;
  });
}

}  // namespace mpimux::emulate
