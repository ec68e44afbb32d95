// The adapters behind the PMPI_ names.
#include "prebuilt/front.hpp"
#include "translate/adapters.hpp"

mpimux::Table mpimux::prebuilt::pmpi_adapters(const Table& callee) {
  using Link = translate::FrontLink<Vendor, true>;
  Link::callee = callee;
  return translate::make_adapters<Link>();
}
