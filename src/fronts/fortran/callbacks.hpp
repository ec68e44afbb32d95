// Converters for Fortran procedures that an MPI calls back. C gets a thunk, which enters one of the
// relays with the procedure as the seventh argument.
#pragma once

#include "dispatch/thunks.hpp"
#include "fronts/fortran/attributes.hpp"

namespace mpimux::fortran {

struct Relay {
  static void user_function(void* in, void* inout, void* count, const CHandle<kind::Datatype>* datatype,
                            Unused, Unused, void* user) {
    int type = Dialect::to_fortran<kind::Datatype>(*datatype);
    call<void>(user, in, inout, count, &type);
  }

  template <class Kind>
  static void error_handler(const CHandle<Kind>* object, int* code, Unused, Unused, Unused, Unused,
                            void* user) {
    int handle = Dialect::to_fortran<Kind>(*object);
    call<void>(user, &handle, code);
  }

  template <class Kind, class Integer>
  static int copy_attribute(CHandle<Kind> object, int keyval, void* state, void* attribute, void** copy,
                            int* flag, void* user) {
    int handle = Dialect::to_fortran<Kind>(object);
    auto value = static_cast<Integer>(AttributeValue::value_of(attribute));
    Integer copied = 0;
    *flag = 0;
    const int code = with_error(user, &handle, &keyval, state, &value, &copied, flag);
    if (code == MPI_SUCCESS && *flag != 0)
      *copy = AttributeValue::make(copied, standard<kind::Keyval>(&keyval));
    return code;
  }

  template <class Kind, class Integer>
  static int delete_attribute(CHandle<Kind> object, int keyval, void* attribute, void* state, Unused, Unused,
                              void* user) {
    int handle = Dialect::to_fortran<Kind>(object);
    auto value = static_cast<Integer>(AttributeValue::value_of(attribute));
    const int code = with_error(user, &handle, &keyval, &value, state);
    if (code == MPI_SUCCESS) AttributeValue::release(attribute);
    return code;
  }

  static int query_request(void* state, void* status, Unused, Unused, Unused, Unused, void* user) {
    return with_error(user, state, status);
  }
  static int free_request(void* state, Unused, Unused, Unused, Unused, Unused, void* user) {
    return with_error(user, state);
  }
  static int cancel_request(void* state, int complete, Unused, Unused, Unused, Unused, void* user) {
    complete = complete != 0 ? 1 : 0;
    return with_error(user, state, &complete);
  }

  // An int is the first half of an MPI_Count, so this serves the large-count form too.
  static int convert_data(void* data, CHandle<kind::Datatype> datatype, MPI_Count count, void* file,
                          MPI_Offset position, void* state, void* user) {
    int type = Dialect::to_fortran<kind::Datatype>(datatype);
    return with_error(user, data, &type, &count, file, &position, state);
  }

  static int data_extent(CHandle<kind::Datatype> datatype, MPI_Aint* extent, void* state, Unused, Unused,
                         Unused, void* user) {
    int type = Dialect::to_fortran<kind::Datatype>(datatype);
    return with_error(user, &type, extent, state);
  }

  static int with_error(void* user, auto*... arguments) {
    int code = MPI_SUCCESS;
    call<void>(user, arguments..., &code);
    return code;
  }

  static void* of(kind::UserFunction) { return address_of(user_function); }
  static void* of(kind::CommErrhandlerFunction) { return address_of(error_handler<kind::Comm>); }
  static void* of(kind::FileErrhandlerFunction) { return address_of(error_handler<kind::File>); }
  static void* of(kind::SessionErrhandlerFunction) { return address_of(error_handler<kind::Session>); }
  static void* of(kind::WinErrhandlerFunction) { return address_of(error_handler<kind::Win>); }
  static void* of(kind::CopyFunction) { return address_of(copy_attribute<kind::Comm, int>); }
  static void* of(kind::CommCopyAttrFunction) { return address_of(copy_attribute<kind::Comm, MPI_Aint>); }
  static void* of(kind::TypeCopyAttrFunction) { return address_of(copy_attribute<kind::Datatype, MPI_Aint>); }
  static void* of(kind::WinCopyAttrFunction) { return address_of(copy_attribute<kind::Win, MPI_Aint>); }
  static void* of(kind::DeleteFunction) { return address_of(delete_attribute<kind::Comm, int>); }
  static void* of(kind::CommDeleteAttrFunction) { return address_of(delete_attribute<kind::Comm, MPI_Aint>); }
  static void* of(kind::TypeDeleteAttrFunction) {
    return address_of(delete_attribute<kind::Datatype, MPI_Aint>);
  }
  static void* of(kind::WinDeleteAttrFunction) { return address_of(delete_attribute<kind::Win, MPI_Aint>); }
  static void* of(kind::GrequestQueryFunction) { return address_of(query_request); }
  static void* of(kind::GrequestFreeFunction) { return address_of(free_request); }
  static void* of(kind::GrequestCancelFunction) { return address_of(cancel_request); }
  static void* of(kind::DatarepConversionFunction) { return address_of(convert_data); }
  static void* of(kind::DatarepExtentFunction) { return address_of(data_extent); }
};

bool is_null_conversion(const void* procedure);
// What C takes for a predefined copy or delete procedure that needs no relay.
std::optional<void*> attribute_function_in_c(const void* procedure);

template <class Kind>
class Callback : public Converter {
 public:
  explicit Callback(void* user) : function_(attribute_function_in_c(user)) {
    if (std::is_same_v<Kind, kind::DatarepConversionFunction> && is_null_conversion(user))
      function_ = nullptr;
    if (function_) return;
    if (void* thunk = make_thunk(Relay::of(Kind{}), user)) function_ = thunk;
  }
  [[nodiscard]] int refusal() const { return function_ ? MPI_SUCCESS : MPI_ERR_NO_MEM; }
  [[nodiscard]] void* get() const { return function_.value_or(nullptr); }

 private:
  std::optional<void*> function_;
};

template <class Kind>
using Procedure = Callback<Kind>;

}  // namespace mpimux::fortran
