// The options of Hydra (MPICH 3.4 to 5, and Intel's), of Open MPI 4.1's orterun, of PRRTE in Open MPI 5
// and 6, and of mpimux's simulator. Those that mpiexec_options.cpp reads itself are left out.
#include "cli/launcher_options.hpp"

#include "loader/failure.hpp"

namespace mpimux::cli {
namespace {

// Each name stands between spaces.
constexpr std::string_view without_value =
    " aps bind-to-core bind-to-socket bycore bynode byslot continuous d debug debug-daemons"
    " debug-daemons-file debug-devel disable-auto-cleanup disable-hostname-propagation disable-recovery"
    " disable-x display-allocation display-devel-allocation display-devel-map display-diffable-map"
    " display-map do-not-launch do-not-resolve enable-auto-cleanup enable-hostname-propagation"
    " enable-recovery enable-x envall envnone fwd-mpirun-port gdb genvall genvnone get-stack-traces"
    " hybrid-hosts index-argv-by-rank info l leave-session-attached merge-stderr-to-stdout mps nolocal"
    " no-compute nooversubscribe noprefix novm pernode pmi-port preload-binary prepend-rank prepend-timestamp"
    " print-all-exitcodes print-rank-map profile prot q quiet report-bindings report-child-jobs-separately"
    " report-state-on-timeout set-cwd-to-session-dir show-progress silent-abort skip-launch-node"
    " tag-output timestamp-output tv use-hwthread-cpus use-regexp v verbose xml"
    " ";

constexpr std::string_view with_one_value =
    " N add-host add-hostfile am amca app-pmix-prefix arch bind-to binding bindto bootstrap bootstrap-exec"
    " bootstrap-exec-args cartofile cf cpu-bind cpu-list cpu-set cpus-per-proc cpus-per-rank debugger"
    " default-hostfile demux display envlist errfile errfile-pattern file forward-signals g gdb-args"
    " genvlist gpu-subdevs-per-proc gpu-support gpus-per-proc grr gtool gtoolfile hnp hosts-group iface"
    " initial-errhandler launch-agent launcher launcher-exec localhost map-by mapby max-restarts"
    " max-vm-size membind memory-alloc-kinds nameserver npernode npersocket ompi-server order-nodes"
    " outfile outfile-pattern output output-directory output-filename output-from path perhost personality"
    " pmix-prefix ppn ppr prefix preload-files prepend-pattern pset rank-by rankby rankfile rankmap"
    " report-events report-pid report-uri rf rmk rtos runtime-options set-env spawn-timeout sstore-load"
    " bandwidth latency platform private"
    " stdin stream-buffering timeout tmpdir topolib unset-env usize with-ft xml-file xterm"
    " ";

constexpr std::string_view with_two_values =
    " append-env gmca gomca gpmixmca mca omca pmixmca prepend-env prtemca ";

}  // namespace

std::optional<int> values_after(std::string_view name) {
  const std::string wanted = loader::concat(" ", name, " ");
  int count = 0;
  for (const std::string_view names : {without_value, with_one_value, with_two_values}) {
    if (names.find(wanted) != std::string_view::npos) return count;
    ++count;
  }
  return std::nullopt;
}

}  // namespace mpimux::cli
