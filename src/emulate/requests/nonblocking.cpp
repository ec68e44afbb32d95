// The nonblocking calls that MPI 4 added, and its queries of several requests.
#include "emulate/large_counts/packing.hpp"
#include "emulate/requests/operation.hpp"

namespace mpimux::emulate {
namespace {

struct Exchange : Operation {
  explicit Exchange(MPI_Comm comm) : Operation(comm) { receives_ = true; }
  Packed outgoing;
};

// The send is checked before the receive is posted, so that a refused call leaves nothing under way.
void exchange(Packed outgoing, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
              int sendtag, void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
              MPI_Comm comm, MPI_Request* request) {
  require(request != nullptr, MPI_ERR_ARG, comm);
  auto operation = std::make_unique<Exchange>(comm);
  operation->outgoing = std::move(outgoing);
  auto* trial =
      result_of<MPI_Request>(internal_calls.Send_init_c, sendbuf, sendcount, sendtype, dest, sendtag, comm);
  check(internal_calls.Request_free(&trial));
  check(with_emulation.Irecv_c(recvbuf, recvcount, recvtype, source, recvtag, comm, operation->add_part()));
  check(with_emulation.Isend_c(sendbuf, sendcount, sendtype, dest, sendtag, comm, operation->add_part()));
  Operation::issue(std::move(operation), request);
}

// The hints can be set only when the communicator exists.
struct Duplication : Operation {
  using Operation::Operation;
  void finish(MPI_Status& /*status*/) override {
    const int code = internal_calls.Comm_set_info(made, hints);
    internal_calls.Info_free(&hints);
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
  define(with_emulation.Isendrecv, send_and_receive);
  define(with_emulation.Isendrecv_replace, replacing);

  if_lacking(with_emulation.Request_get_status_all, requests::get_status_all);
  if_lacking(with_emulation.Request_get_status_any, requests::get_status_any);
  if_lacking(with_emulation.Request_get_status_some, requests::get_status_some);

  define(with_emulation.Comm_idup_with_info,
         [](MPI_Comm comm, MPI_Info info, MPI_Comm* made, MPI_Request* request) {
           if (info == MPI_INFO_NULL || request == nullptr)
             return check(with_emulation.Comm_idup(comm, made, request));
           auto operation = std::make_unique<Duplication>(comm);
           check(internal_calls.Info_dup(info, &operation->hints));
           check(with_emulation.Comm_idup(comm, made, operation->add_part()));
           operation->made = *made;
           Operation::issue(std::move(operation), request);
         });
}

}  // namespace mpimux::emulate
