// MPI_Isendrecv, MPI_Isendrecv_replace and MPI_Comm_idup_with_info.
#include "emulate/operation.hpp"
#include "emulate/packing.hpp"

namespace mpimux::emulate {
namespace {

struct Exchange : Operation {
  Exchange() { receives_ = true; }

  // A receive can be taken back if the send is refused; a send could not.
  template <class Send>
  void send_or_undo(Send send) {
    const int code = send(add_part());
    if (code == MPI_SUCCESS) return;
    own.Cancel(parts_.data());
    own.Wait(parts_.data(), MPI_STATUS_IGNORE);
    throw Failed{code};
  }

  Packed outgoing;
};

void exchange(Packed outgoing, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
              int sendtag, void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
              MPI_Comm comm, MPI_Request* request) {
  require(request != nullptr, MPI_ERR_ARG, comm);
  auto operation = std::make_unique<Exchange>();
  operation->outgoing = std::move(outgoing);
  check(self.Irecv_c(recvbuf, recvcount, recvtype, source, recvtag, comm, operation->add_part()));
  operation->send_or_undo([&](MPI_Request* part) {
    return self.Isend_c(sendbuf, sendcount, sendtype, dest, sendtag, comm, part);
  });
  Operation::issue(std::move(operation), comm, request);
}

// The hints can be set only when the communicator exists.
struct Duplication : Operation {
  void finish(MPI_Status& /*status*/) override {
    const int code = own.Comm_set_info(made, hints);
    own.Info_free(&hints);
    check(code);
  }
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Info hints = MPI_INFO_NULL;
};

}  // namespace

void supply_nonblocking() {
  const auto send_and_receive = [](auto... arguments) { exchange({}, arguments...); };
  const auto replacing = [](void* buffer, MPI_Count count, MPI_Datatype type, int dest, int sendtag,
                            int source, int recvtag, MPI_Comm comm, MPI_Request* request) {
    Packed packed = pack(buffer, count, type, comm);
    const void* bytes = packed.bytes.get();
    const MPI_Count size = packed.size;
    exchange(std::move(packed), bytes, size, MPI_PACKED, dest, sendtag, buffer, count, type, source, recvtag,
             comm, request);
  };
  const bool hollow = surroundings().has_hollow_requests;
  define(self.Isendrecv, send_and_receive, hollow);
  define(self.Isendrecv_c, send_and_receive, hollow);
  define(self.Isendrecv_replace, replacing, hollow);
  define(self.Isendrecv_replace_c, replacing, hollow);

  define(self.Comm_idup_with_info, [](MPI_Comm comm, MPI_Info info, MPI_Comm* made, MPI_Request* request) {
    if (info == MPI_INFO_NULL || request == nullptr) return check(self.Comm_idup(comm, made, request));
    auto operation = std::make_unique<Duplication>();
    check(own.Info_dup(info, &operation->hints));
    check(self.Comm_idup(comm, made, operation->add_part()));
    operation->made = *made;
    Operation::issue(std::move(operation), comm, request);
  });
}

}  // namespace mpimux::emulate
