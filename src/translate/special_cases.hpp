// The few adapters whose parameters cannot be converted one by one. Each function here returns the
// adapter for a row of functions.def that names it, or null.
#pragma once

#include "translate/requests.hpp"
#include "translate/statuses.hpp"
#include "translate/strings.hpp"

namespace mpimux::translate::special_case {

// Below a front there is always emulation.
template <class Link, Function function>
void* none() {
  if constexpr (FromStandard<Link>) {
    return nullptr;
  } else if constexpr (function == Function::Abi_get_info || function == Function::Abi_get_fortran_info) {
    return address_of(+[](Caller<Link, kind::Info>* info) {
      Out<Link, kind::Info> made(info);
      return finish<Link>(call<Link, function>(made.get()), made);
    });
  } else {
    return Link::callee[function];
  }
}

// An adapter would lose the arguments that it does not know of.
template <class Link, Function function>
void* unconverted() {
  return Link::callee[function];
}

// A vendor's MPI_*_toint gives its Fortran handle.
template <class Link, Function, class Kind>
void* to_int() {
  if constexpr (FromVendor<Link>)
    return address_of(AsCaller<typename Link::CallerAbi>::template to_fortran<Kind>);
  return nullptr;
}

template <class Link, Function, class Kind>
void* from_int() {
  if constexpr (FromVendor<Link>)
    return address_of(AsCaller<typename Link::CallerAbi>::template from_fortran<Kind>);
  return nullptr;
}

template <class Link>
const char* absent_class(int code) {
  if constexpr (FromStandard<Link>) return added_errors<Link>().absent_class(code);
  return nullptr;
}

template <class Link, Function function>
void* error_class() {
  return address_of(+[](int code, int* its_class) {
    if (its_class != nullptr && absent_class<Link>(code) != nullptr) {
      *its_class = code;
      return MPI_SUCCESS;
    }
    Out<Link, kind::ErrorCode> result(its_class);
    return finish<Link>(call<Link, function>(inward<Link, kind::ErrorCode>(code), result.get()), result);
  });
}

template <class Link, Function function>
void* error_string() {
  return address_of(+[](int code, char* text, int* length) {
    const char* name = absent_class<Link>(code);
    if (name != nullptr && text != nullptr && length != nullptr) {
      *length = static_cast<int>(stpcpy(text, name) - text);
      return MPI_SUCCESS;
    }
    BoundedText<Link, row_of("MPI_MAX_ERROR_STRING")> bounded(text, length);
    code = inward<Link, kind::ErrorCode>(code);
    if constexpr (FromVendor<Link>) code = added_errors<Link>().with_details(code);
    return finish<Link>(call<Link, function>(code, bounded.get(), length), bounded);
  });
}

// This is how a program learns that an optional datatype is absent (MPI 5.0, section 20.4).
template <class Link, Function function, class Size>
[[gnu::noinline]] int size_unless_absent(Caller<Link, kind::Datatype> datatype, Size* size) {
  const auto type = reinterpret_cast<std::intptr_t>(standard<Link, kind::Datatype>(datatype));
  if (size == nullptr || !Handles<typename Link::CalleeAbi, kind::Datatype>::is_absent(type))
    return finish<Link>(call<Link, function>(inward<Link, kind::Datatype>(datatype), size));
  *size = MPI_UNDEFINED;
  return MPI_SUCCESS;
}

template <class Link, Function function, bool jumps, class Size>
[[gnu::flatten]] int size_of_type(Caller<Link, kind::Datatype> datatype, Size* size) {
  const auto ask = [size](auto type) {
    const int code = call<Link, function>(type, size);
    return jumps ? code : finish<Link>(code);
  };
  if constexpr (FromStandard<Link>) {
    // The range check of the conversion tells at no cost.
    if (Handles<typename Link::CalleeAbi, kind::Datatype>::is_surely_present(datatype)) [[likely]]
      return ask(predefined<typename Link::CalleeAbi>[datatype]);
    return is_predefined(datatype) ? size_unless_absent<Link, function>(datatype, size) : ask(datatype);
  } else {
    const auto type = inward<Link, kind::Datatype>(datatype);
    if constexpr (ToVendor<Link>) {
      if (static_cast<Callee<Link, kind::Datatype>>(type) ==
          null_in<typename Link::CalleeAbi, kind::Datatype>()) [[unlikely]]
        return size_unless_absent<Link, function>(datatype, size);
    }
    return ask(type);
  }
}

template <class Link, Function function, bool jumps = false>
void* type_size() {
  using Size = std::conditional_t<function == Function::Type_size, int, MPI_Count>;
  return Link::callee[function] == nullptr ? nullptr : address_of(size_of_type<Link, function, jumps, Size>);
}

// In both forms of the call, the constants are the last of the integers (MPI 5.0, section 5.1.13).
template <class Link>
void convert_contents(int combiner, int* integers, MPI_Count count) {
  if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return;
  int* order = integers + count - 1;
  *order = outward<Link, kind::Order>(*order);
  if (combiner == MPI_COMBINER_SUBARRAY) return;
  const std::ptrdiff_t dimensions = integers[2];
  int* sizes = order - 2 * dimensions;
  int* distributions = sizes - dimensions;
  for (int i = 0; i < dimensions; ++i) {
    distributions[i] = outward<Link, kind::Distribution>(distributions[i]);
    sizes[i] = outward<Link, kind::DistributionSize>(sizes[i]);
  }
}

// `get` makes the call, given how many datatypes to ask for and where to put them. Open MPI reads as
// many as it is told there is room for, so it is told of no more than exist.
template <class Link, class Get>
int get_contents(Caller<Link, kind::Datatype> datatype, bool large, int* integers, MPI_Count room,
                 Caller<Link, kind::Datatype>* datatypes, Get get) {
  MPI_Datatype type = standard<Link, kind::Datatype>(datatype);
  MPI_Count integer_count = 0;
  MPI_Count type_count = 0;
  int combiner = MPI_COMBINER_NAMED;
  int code = MPI_SUCCESS;
  if (large) {
    MPI_Count unused = 0;
    code = internal_calls.Type_get_envelope_c(type, &integer_count, &unused, &unused, &type_count, &combiner);
  } else {
    std::array<int, 3> counts{};
    code = internal_calls.Type_get_envelope(type, counts.data(), &counts[1], &counts[2], &combiner);
    integer_count = counts[0];
    type_count = counts[2];
  }
  if (code != MPI_SUCCESS) return error_for_caller<Link>(code);
  room = std::min(room, type_count);
  OutArray<Link, kind::Datatype> converted(datatypes, room);
  if (!converted.ready()) return out_of_memory<Link>();
  code = finish<Link>(get(inward<Link, kind::Datatype>(datatype), room, converted.get()), converted);
  if (code == MPI_SUCCESS) convert_contents<Link>(combiner, integers, integer_count);
  return code;
}

template <class Link, Function function>
void* type_get_contents() {
  using Datatype = Caller<Link, kind::Datatype>;
  if (Link::callee[function] == nullptr) return nullptr;
  if constexpr (function == Function::Type_get_contents) {
    return address_of(+[](Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
                          int* integers, MPI_Aint* addresses, Datatype* datatypes) {
      return get_contents<Link>(
          datatype, false, integers, max_datatypes, datatypes, [&](auto type, auto room, auto* to) {
            return call<Link, function>(type, max_integers, max_addresses, static_cast<int>(room), integers,
                                        addresses, to);
          });
    });
  } else {
    return address_of(+[](Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                          MPI_Count max_counts, MPI_Count max_datatypes, int* integers, MPI_Aint* addresses,
                          MPI_Count* counts, Datatype* datatypes) {
      return get_contents<Link>(datatype, true, integers, max_datatypes, datatypes,
                                [&](auto type, auto room, auto* to) {
                                  return call<Link, function>(type, max_integers, max_addresses, max_counts,
                                                              room, integers, addresses, counts, to);
                                });
    });
  }
}

}  // namespace mpimux::translate::special_case
