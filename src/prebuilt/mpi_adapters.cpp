// The adapters behind the MPI_ names.
#include "prebuilt/front.hpp"
#include "translate/adapters.hpp"

mpimux::Table mpimux::prebuilt::mpi_adapters(const Table& callee) {
  using Link = translate::FrontLink<Vendor, false>;
  Link::callee = callee;
  return translate::make_adapters<Link>();
}
