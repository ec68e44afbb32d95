// Findings that a rank makes by itself. They go through the analysis, so that all ranks' count as one.
#pragma once

#include "wrappers/check/findings.hpp"
#include "wrappers/check/names.hpp"
#include "wrappers/sites.hpp"

namespace mpimux::check {

using record::Site;

struct OtherCall {
  const Site* site = nullptr;
  const char* remark = "";
};

// After a new error it returns once that is printed, since the MPI may be about to end the job.
[[gnu::cold, gnu::noinline]] void complain(Kind kind, const Site& site, const std::string& text,
                                           OtherCall other = {});
// Passes on how often each has come again.
void send_repeats();

Place place_of(const Site& site);

}  // namespace mpimux::check
