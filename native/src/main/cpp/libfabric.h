// Opens libfabric, asks it what the host offers, and owns its objects.
#pragma once

#include <rdma/fabric.h>
#include <sys/socket.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "error.h"

namespace rpmem::fabric {

struct InfoDeleter {
  void operator()(fi_info* info) const;
};
using Info = std::unique_ptr<fi_info, InfoDeleter>;

struct FidCloser {
  template <typename T>
  void operator()(T* object) const {
    fi_close(&object->fid);
  }
};
template <typename T>
using Fid = std::unique_ptr<T, FidCloser>;

// One address of one device, as one provider offers it.
struct Card {
  std::string provider;
  std::string name;
  std::string ip;  // numeric
  bool pins_memory = false;
};

// Everything here is thread-safe, and throws Error if libfabric cannot be loaded.

std::string library_version();

// Whether fi_endpoint() waits, for up to 2 s, until the peer's address has been resolved.
bool blocks_to_open_endpoint(const fi_info& info);

// The cards that can do one-sided transfers on connected endpoints, best first.
std::vector<Card> list_cards();

Info find_info(const Card& card);
Info copy_info(const fi_info& info);
Fid<fid_fabric> open_fabric(const fi_info& info);

// `code` is a libfabric error number of either sign.
Error fabric_error(const std::string& operation, long code);

inline void check(const char* operation, long result) {
  if (result < 0) throw fabric_error(operation, result);
}

// Calls a libfabric function that returns its object through a pointer.
template <typename T, typename Open>
Fid<T> open_fid(const char* operation, Open open) {
  T* object = nullptr;
  check(operation, open(&object));
  return Fid<T>(object);
}

// Replaces an address of an fi_info, which libfabric will release with free().
void set_address(void*& address, size_t& length, const std::string& ip, uint16_t port);

uint16_t port_of(const sockaddr_storage& address);

}  // namespace rpmem::fabric
