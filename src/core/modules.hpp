// Refuses code for a second ABI, whether it is there at the first call or comes later as a plugin.
#pragma once

namespace mpimux::core {

// Before the back end is loaded. Ends the process if the program and its libraries disagree.
void check_modules();

// Once the back end and the wrappers are loaded. They may have any ABI.
void watch_for_plugins();

}  // namespace mpimux::core
