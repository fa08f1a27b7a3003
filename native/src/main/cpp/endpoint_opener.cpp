#include "endpoint_opener.h"

#include <system_error>

namespace rpmem::fabric {

EndpointOpener::EndpointOpener(Domain& domain, Info info, size_t depth) : info_(std::move(info)) {
  if (!blocks_to_open_endpoint(*info_)) {
    open(domain, depth);
    return;
  }
  try {
    thread_ = std::thread([this, &domain, depth] {
      open(domain, depth);
      domain.wake();
    });
  } catch (const std::system_error& error) {
    throw system_error("starting a thread to connect", error.code().value());
  }
}

EndpointOpener::~EndpointOpener() {
  if (thread_.joinable()) thread_.join();
}

Fid<fid_ep> EndpointOpener::take() {
  if (!ended_) return nullptr;
  if (failure_) throw Error(*failure_);
  return std::move(endpoint_);
}

void EndpointOpener::open(Domain& domain, size_t depth) {
  try {
    endpoint_ = domain.open_endpoint(*info_, depth);
  } catch (const Error& error) {
    failure_ = error;
  }
  ended_ = true;
}

}  // namespace rpmem::fabric
