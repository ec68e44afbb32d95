// Defines adapt_back_end. Each vendor's source file instantiates it, so that they compile in parallel.
#pragma once

#include "translate/adapters.hpp"
#include "translate/back_end.hpp"

namespace mpimux::translate {

template <class Link>
int add_stand_in_class(const char* text) {
  int added = 0;
  call<Link, Function::Add_error_class>(&added);
  call<Link, Function::Add_error_string>(added, text);
  return added;
}

template <class Link>
ErrorCodes::Vendor vendor_errors() {
  using Vendor = typename Link::CalleeAbi;
  ErrorCodes::Vendor errors{{},
                            Constants<Vendor, kind::Int>::to_vendor(MPI_ERR_LASTCODE),
                            Vendor::error_class_mask,
                            add_stand_in_class<Link>};
  for (std::size_t row = 0; row < kind::ErrorCode::constants.size(); ++row) {
    errors.classes.push_back(static_cast<int>(Constants<Vendor, kind::ErrorCode>::vendor_value(row)));
  }
  return errors;
}

template <class Vendor>
BackEndAdapter adapt_back_end(const Table& functions, const VendorLibrary& library) {
  using Link = translate::Link<Standard, Vendor>;
  Link::callee = functions;
  bind_values<Vendor>(library, kind::WithConstants{});
  error_codes<Vendor> = new ErrorCodes(vendor_errors<Link>());
  return {make_adapters<Link>(), make_jumping_adapters<Link>(), &Link::callee, error_codes<Vendor>,
          [](MPI_Datatype type) {
            return !Handles<Vendor, kind::Datatype>::is_absent(reinterpret_cast<std::intptr_t>(type));
          }};
}

}  // namespace mpimux::translate
