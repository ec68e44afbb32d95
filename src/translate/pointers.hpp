// Converters for addresses that have special values, or whose target needs converting.
#pragma once

#include "common/intern.hpp"
#include "translate/link.hpp"

namespace mpimux::translate {

template <class Link, class Kind>
class Pointer : public Converter {
 public:
  explicit Pointer(std::intptr_t address) : address_(address) {}
  [[nodiscard]] std::intptr_t get() const { return inward<Link, Kind>(address_); }

 private:
  std::intptr_t address_;
};

template <class Link>
class Pointer<Link, kind::BsendBufferSlot> : public Converter {
 public:
  explicit Pointer(std::intptr_t slot) : slot_(reinterpret_cast<std::intptr_t*>(slot)) {}
  [[nodiscard]] auto* get() const { return slot_; }
  void done() const {
    if (slot_ != nullptr) *slot_ = outward<Link, kind::BsendBuffer>(*slot_);
  }

 private:
  std::intptr_t* slot_;
};

// A predefined attribute is the address of an integer, and some of those integers are constants.
template <class Link, OneOf<kind::AttributeSlot, kind::IntAttributeSlot> Kind>
class Pointer<Link, Kind> : public Converter {
 public:
  Pointer(std::intptr_t slot, int keyval, const int* found)
      : slot_(reinterpret_cast<const void**>(slot)), keyval_(keyval), found_(found) {}
  [[nodiscard]] auto* get() const { return slot_; }
  void done() const {
    if (Standard::is_added_keyval(keyval_) || *found_ == 0) [[likely]]
      return;
    switch (keyval_) {
      case MPI_HOST:
      case MPI_IO: return convert<kind::Rank>();
      case MPI_WIN_CREATE_FLAVOR: return convert<kind::WinFlavor>();
      case MPI_WIN_MODEL: return convert<kind::WinModel>();
      case MPI_LASTUSEDCODE: *slot_ = added_errors<Link>().last_used(); return;
      default: return;
    }
  }

 private:
  template <class ValueKind>
  void convert() const {
    *slot_ = intern(outward<Link, ValueKind>(*static_cast<const int*>(*slot_)));
  }

  const void** slot_;
  int keyval_;
  const int* found_;
};

// What kind of object a tool variable is bound to. functions.def names these.
inline int cvar_binding(int index) {
  int binding = MPI_T_BIND_NO_OBJECT;
  internal_calls.T_cvar_get_info(index, {}, {}, {}, {}, {}, {}, {}, &binding, {});
  return binding;
}
inline int pvar_binding(int index) {
  int binding = MPI_T_BIND_NO_OBJECT;
  internal_calls.T_pvar_get_info(index, {}, {}, {}, {}, {}, {}, {}, {}, &binding, {}, {}, {});
  return binding;
}
inline int event_binding(int index) {
  int binding = MPI_T_BIND_NO_OBJECT;
  internal_calls.T_event_get_info(index, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, &binding);
  return binding;
}

// The address of a handle of that kind. MPICH keeps the address, so the copy has to last.
template <class Link>
class Pointer<Link, kind::ToolObject> : public Converter {
 public:
  Pointer(std::intptr_t address, int binding) : object_(reinterpret_cast<const void*>(address)) {
    if (object_ == nullptr) return;
    switch (binding) {
      case MPI_T_BIND_MPI_COMM: convert<kind::Comm>(); break;
      case MPI_T_BIND_MPI_DATATYPE: convert<kind::Datatype>(); break;
      case MPI_T_BIND_MPI_ERRHANDLER: convert<kind::Errhandler>(); break;
      case MPI_T_BIND_MPI_FILE: convert<kind::File>(); break;
      case MPI_T_BIND_MPI_GROUP: convert<kind::Group>(); break;
      case MPI_T_BIND_MPI_INFO: convert<kind::Info>(); break;
      case MPI_T_BIND_MPI_MESSAGE: convert<kind::Message>(); break;
      case MPI_T_BIND_MPI_OP: convert<kind::Op>(); break;
      case MPI_T_BIND_MPI_REQUEST: convert<kind::Request>(); break;
      case MPI_T_BIND_MPI_SESSION: convert<kind::Session>(); break;
      case MPI_T_BIND_MPI_WIN: convert<kind::Win>(); break;
      default: break;
    }
  }
  [[nodiscard]] const void* get() const { return object_; }

 private:
  template <class Kind>
  void convert() {
    object_ = intern(inward<Link, Kind>(*static_cast<const Caller<Link, Kind>*>(object_)));
  }

  const void* object_;
};

}  // namespace mpimux::translate
