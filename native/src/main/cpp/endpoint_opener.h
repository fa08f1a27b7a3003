// Opens an endpoint towards a peer, on a thread of its own if the provider would block.
#pragma once

#include <atomic>
#include <thread>

#include "domain.h"

namespace rpmem::fabric {

// The domain is woken when the thread has ended. The destructor waits for that, at most 2 s.
class EndpointOpener {
 public:
  EndpointOpener(Domain& domain, Info info, size_t depth);
  ~EndpointOpener();
  EndpointOpener(const EndpointOpener&) = delete;
  EndpointOpener& operator=(const EndpointOpener&) = delete;

  const fi_info& info() const { return *info_; }

  // Returns the endpoint, or nothing if it is not open yet, or throws why it cannot be.
  Fid<fid_ep> take();

 private:
  void open(Domain& domain, size_t depth);

  const Info info_;
  Fid<fid_ep> endpoint_;
  std::optional<Error> failure_;
  std::atomic<bool> ended_{false};
  std::thread thread_;
};

}  // namespace rpmem::fabric
