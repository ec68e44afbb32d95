// Converters for the functions that an MPI calls back. The callee gets a thunk, which enters one of the
// `relay` functions with the program's own function as the seventh argument.
#pragma once

#include "common/unrelayed_callback.hpp"
#include "dispatch/thunks.hpp"
#include "translate/vendor_statuses.hpp"

namespace mpimux::translate {

// Relays run against the link: what the callee passes goes outward, and what it gets back, inward.
template <class Link>
struct Relay {
  static void user_function(void* in, void* inout, void* count, Callee<Link, kind::Datatype>* datatype,
                            Unused, Unused,
                            void (*user)(void*, void*, void*, Caller<Link, kind::Datatype>*)) {
    auto converted = outward<Link, kind::Datatype>(*datatype);
    user(in, inout, count, &converted);
  }

  // Vendors may add arguments of their own; the first two are handed on.
  template <class Kind>
  static void error_handler(Callee<Link, Kind>* object, int* code, Unused third, Unused fourth, Unused,
                            Unused, void (*user)(Caller<Link, Kind>*, int*, ...)) {
    auto handle = outward<Link, Kind>(*object);
    const int raised = outward<Link, kind::ErrorCode>(*code);
    int converted = raised;
    user(&handle, &converted, third, fourth);
    if (converted != raised) *code = inward<Link, kind::ErrorCode>(converted);
  }

  // In the standard ABI, 0 stands for the null functions and 1 for the one that duplicates.
  template <class Kind>
  static int copy_attribute(Callee<Link, Kind> object, int keyval, void* state, void* value, void** copy,
                            int* flag, int (*user)(Caller<Link, Kind>, int, void*, void*, void**, int*)) {
    if (const auto predefined = reinterpret_cast<std::uintptr_t>(user); predefined <= 1) {
      if (predefined == 1) *copy = value;
      *flag = static_cast<int>(predefined);
      return MPI_SUCCESS;
    }
    return result(user(outward<Link, Kind>(object), added_keyval(keyval), state, value, copy, flag));
  }

  template <class Kind>
  static int delete_attribute(Callee<Link, Kind> object, int keyval, void* value, void* state, Unused, Unused,
                              int (*user)(Caller<Link, Kind>, int, void*, void*)) {
    if (user == nullptr) return MPI_SUCCESS;
    return result(user(outward<Link, Kind>(object), added_keyval(keyval), value, state));
  }

  static int query_request(void* state, CalleeStatus<Link>* status, Unused, Unused, Unused, Unused,
                           int (*user)(void*, Caller<Link, kind::Status>*)) {
    return result(query_status<Link>(status, [&](auto* converted) { return user(state, converted); }));
  }

  static int free_request(void* state, Unused, Unused, Unused, Unused, Unused, int (*user)(void*)) {
    return result(user(state));
  }

  static int cancel_request(void* state, int complete, Unused, Unused, Unused, Unused,
                            int (*user)(void*, int)) {
    return result(user(state, complete));
  }

  // The count is handed on whole, so this serves the large-count form too.
  static int convert_data(void* data, Callee<Link, kind::Datatype> datatype, MPI_Count count, void* file,
                          MPI_Offset position, void* state,
                          int (*user)(void*, Caller<Link, kind::Datatype>, MPI_Count, void*, MPI_Offset,
                                      void*)) {
    return result(user(data, outward<Link, kind::Datatype>(datatype), count, file, position, state));
  }

  static int data_extent(Callee<Link, kind::Datatype> datatype, MPI_Aint* extent, void* state, Unused, Unused,
                         Unused, int (*user)(Caller<Link, kind::Datatype>, MPI_Aint*, void*)) {
    return result(user(outward<Link, kind::Datatype>(datatype), extent, state));
  }

  static void event(void* instance, void* registration, int safety, void* state, Unused, Unused,
                    void (*user)(void*, void*, int, void*)) {
    user(instance, registration, outward<Link, kind::CallbackSafety>(safety), state);
  }

  static void event_freed(void* registration, int safety, void* state, Unused, Unused, Unused,
                          void (*user)(void*, int, void*)) {
    user(registration, outward<Link, kind::CallbackSafety>(safety), state);
  }

  static void events_dropped(MPI_Count count, void* registration, int source, int safety, void* state, Unused,
                             void (*user)(MPI_Count, void*, int, int, void*)) {
    user(count, registration, source, outward<Link, kind::CallbackSafety>(safety), state);
  }

  // Only a keyval that the program has made has callbacks, so there is no constant to look for.
  static int added_keyval(int keyval) {
    if constexpr (ToVendor<Link>) keyval += Link::CalleeAbi::keyval_offset;
    if constexpr (FromVendor<Link>) keyval -= Link::CallerAbi::keyval_offset;
    return keyval;
  }

  static int result(int code) { return inward<Link, kind::ErrorCode>(code); }

  static void* of(kind::UserFunction) { return address_of(user_function); }
  static void* of(kind::CommErrhandlerFunction) { return address_of(error_handler<kind::Comm>); }
  static void* of(kind::FileErrhandlerFunction) { return address_of(error_handler<kind::File>); }
  static void* of(kind::SessionErrhandlerFunction) { return address_of(error_handler<kind::Session>); }
  static void* of(kind::WinErrhandlerFunction) { return address_of(error_handler<kind::Win>); }
  static void* of(kind::CopyFunction) { return address_of(copy_attribute<kind::Comm>); }
  static void* of(kind::CommCopyAttrFunction) { return address_of(copy_attribute<kind::Comm>); }
  static void* of(kind::TypeCopyAttrFunction) { return address_of(copy_attribute<kind::Datatype>); }
  static void* of(kind::WinCopyAttrFunction) { return address_of(copy_attribute<kind::Win>); }
  static void* of(kind::DeleteFunction) { return address_of(delete_attribute<kind::Comm>); }
  static void* of(kind::CommDeleteAttrFunction) { return address_of(delete_attribute<kind::Comm>); }
  static void* of(kind::TypeDeleteAttrFunction) { return address_of(delete_attribute<kind::Datatype>); }
  static void* of(kind::WinDeleteAttrFunction) { return address_of(delete_attribute<kind::Win>); }
  static void* of(kind::GrequestQueryFunction) { return address_of(query_request); }
  static void* of(kind::GrequestFreeFunction) { return address_of(free_request); }
  static void* of(kind::GrequestCancelFunction) { return address_of(cancel_request); }
  static void* of(kind::DatarepConversionFunction) { return address_of(convert_data); }
  static void* of(kind::DatarepExtentFunction) { return address_of(data_extent); }
  static void* of(kind::EventFunction) { return address_of(event); }
  static void* of(kind::EventFreeFunction) { return address_of(event_freed); }
  static void* of(kind::EventDroppedFunction) { return address_of(events_dropped); }
};

template <class Link, class Kind>
class Callback : public Converter {
 public:
  explicit Callback(std::intptr_t user)
      : needed_(user != 0 || null_is_a_function),
        thunk_(needed_ ? relayed(reinterpret_cast<void*>(user)) : nullptr) {}
  [[nodiscard]] bool ready() const { return !needed_ || thunk_ != nullptr; }
  [[nodiscard]] void* get() const { return thunk_; }

 private:
  static constexpr bool null_is_a_function =
      OneOf<Kind, kind::CopyFunction, kind::CommCopyAttrFunction, kind::TypeCopyAttrFunction,
            kind::WinCopyAttrFunction, kind::DeleteFunction, kind::CommDeleteAttrFunction,
            kind::TypeDeleteAttrFunction, kind::WinDeleteAttrFunction>;

  static void* relayed(void* user) {
    return user != nullptr && user == unrelayed_callback ? user : make_thunk(Relay<Link>::of(Kind{}), user);
  }

  bool needed_;
  void* thunk_;
};

}  // namespace mpimux::translate
