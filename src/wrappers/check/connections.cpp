// Ranks on rank 0's machine use a Unix socket. Only if there are others does rank 0 open a port, and only
// until they have come. A secret that has gone through MPI tells them from strangers.
#include "wrappers/check/connections.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "common/internal_calls.hpp"
#include "loader/failure.hpp"
#include "wrappers/check/names.hpp"
#include "wrappers/threads.hpp"

namespace mpimux::check {
namespace {

using Secret = std::array<std::uint64_t, 2>;

struct Invitation {
  std::uint64_t name;  // of the Unix socket, which anyone on the machine can see
  Secret secret;
};

struct Greeting {
  Secret secret;
  std::int64_t rank;
};

using Addresses = std::array<sockaddr_in, 16>;  // the unused ones have no family

[[noreturn]] void give_up(const std::string& what) {
  loader::fail(words("check cannot ", what, ": ", std::strerror(errno), "."));
}

sockaddr_un local_address(const Invitation& invitation) {
  sockaddr_un address{AF_UNIX, {}};
  // After a zero byte, the name is no file's.
  words("mpimux-check-", invitation.name).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

void limit_waiting(int socket, int seconds) {
  const timeval limit{seconds, 0};
  setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

template <class Value>
bool receive_value(int socket, Value& value) {
  return TEMP_FAILURE_RETRY(recv(socket, &value, sizeof value, MSG_WAITALL)) == sizeof value;
}

int listen_at(int family, const auto& address) {
  const int door = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (bind(door, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(door, SOMAXCONN) != 0)
    give_up("open a socket for the other ranks");
  return door;
}

// Lets ranks in while it lives. It has a thread, as rank 0 has to go on with MPI meanwhile.
class Door {
 public:
  Door(int door, const Secret& secret, std::vector<int>& sockets)
      : door_(door),
        keeper_(record::thread_without_signals([=, &sockets] { admit(door, secret, sockets); })) {}
  Door(const Door&) = delete;
  Door& operator=(const Door&) = delete;
  ~Door() {
    shutdown(door_, SHUT_RDWR);
    keeper_.join();
    close(door_);
  }

 private:
  static void admit(int door, const Secret& secret, std::vector<int>& sockets) {
    for (;;) {
      const int socket = accept4(door, nullptr, nullptr, SOCK_CLOEXEC);
      if (socket < 0 && errno == ECONNABORTED) continue;
      if (socket < 0 && errno == EINVAL) return;
      if (socket < 0) give_up("keep a socket for each rank");
      Greeting greeting{};
      limit_waiting(socket, 5);
      if (receive_value(socket, greeting) && greeting.secret == secret && greeting.rank >= 0 &&
          greeting.rank < std::ssize(sockets)) {
        sockets[greeting.rank] = socket;
        send_all(socket, &greeting.rank, sizeof greeting.rank);
      } else {
        close(socket);
      }
    }
  }

  int door_;
  std::thread keeper_;
};

// Returns the socket, or -1.
int knock(int family, const auto& address, const Greeting& greeting) {
  const int own = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(own, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  limit_waiting(own, family == AF_UNIX ? 0 : 5);
  bool is_in =
      TEMP_FAILURE_RETRY(connect(own, reinterpret_cast<const sockaddr*>(&address), sizeof address)) == 0;
  limit_waiting(own, 60);
  std::int64_t echo = -1;
  is_in =
      is_in && send_all(own, &greeting, sizeof greeting) && receive_value(own, echo) && echo == greeting.rank;
  limit_waiting(own, 0);
  if (is_in) return own;
  close(own);
  return -1;
}

struct Interface {
  in_addr_t address, mask;
};

std::vector<Interface> interfaces() {
  std::vector<Interface> found;
  ifaddrs* all = nullptr;
  getifaddrs(&all);
  const auto number = [](const sockaddr* address) {
    return reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr;
  };
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr != nullptr && each->ifa_addr->sa_family == AF_INET &&
        (each->ifa_flags & IFF_UP) != 0 && (each->ifa_flags & IFF_LOOPBACK) == 0)
      found.push_back({number(each->ifa_addr), number(each->ifa_netmask)});
  }
  freeifaddrs(all);
  return found;
}

Addresses addresses_of(int door) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(door, reinterpret_cast<sockaddr*>(&address), &size);
  Addresses all{};
  for (std::size_t count = 0; const Interface& each : interfaces()) {
    address.sin_addr.s_addr = each.address;
    if (count < all.size()) all[count++] = address;
  }
  return all;
}

// Networks that this machine is part of come first. Last comes an address that it has too, as a bridge's.
int knock_remotely(Addresses addresses, const Greeting& greeting) {
  std::ranges::stable_sort(addresses, {}, [own = interfaces()](const sockaddr_in& address) {
    int distance = 1;
    for (const Interface& each : own) {
      if (each.address == address.sin_addr.s_addr) return 2;
      if (((each.address ^ address.sin_addr.s_addr) & each.mask) == 0) distance = 0;
    }
    return distance;
  });
  errno = ENETUNREACH;
  for (const sockaddr_in& address : addresses) {
    if (const int own = address.sin_family == AF_INET ? knock(AF_INET, address, greeting) : -1; own >= 0)
      return own;
  }
  give_up(words("connect rank ", greeting.rank, " to rank 0 by TCP over IPv4"));
}

void allow_files(int further) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  if (files.rlim_cur > 4 * static_cast<rlim_t>(further)) return;
  files.rlim_cur = std::min(files.rlim_cur + further, files.rlim_max);
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

bool send_all(int socket, const void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(send(socket, static_cast<const char*>(bytes) + done, size - done, MSG_NOSIGNAL));
    if (sent <= 0) return false;
    done += sent;
  }
  return true;
}

Connections connect_ranks(MPI_Comm comm, int rank, int size) {
  Connections made;
  Invitation invitation{};
  std::optional<Door> door;
  if (rank == 0) {
    if (getrandom(&invitation, sizeof invitation, 0) != sizeof invitation) give_up("get random numbers");
    allow_files(size);
    made.of_ranks.resize(size, -1);
    door.emplace(listen_at(AF_UNIX, local_address(invitation)), invitation.secret, made.of_ranks);
  }
  internal_calls.Bcast(&invitation, sizeof invitation, MPI_BYTE, 0, comm);
  const Greeting greeting{invitation.secret, rank};
  made.own = knock(AF_UNIX, local_address(invitation), greeting);
  int remote_ranks = made.own < 0 ? 1 : 0;
  internal_calls.Allreduce(MPI_IN_PLACE, &remote_ranks, 1, MPI_INT, MPI_SUM, comm);
  if (remote_ranks > 0) {
    Addresses addresses{};
    if (rank == 0) {
      const int port = listen_at(AF_INET, sockaddr_in{AF_INET, 0, {INADDR_ANY}, {}});
      addresses = addresses_of(port);
      door.emplace(port, invitation.secret, made.of_ranks);
    }
    internal_calls.Bcast(addresses.data(), sizeof addresses, MPI_BYTE, 0, comm);
    if (made.own < 0) made.own = knock_remotely(addresses, greeting);
    internal_calls.Barrier(comm);
  }
  door.reset();
  return made;
}

}  // namespace mpimux::check
