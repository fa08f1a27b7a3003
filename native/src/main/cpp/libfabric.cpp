#include "libfabric.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <netinet/in.h>
#include <rdma/fi_errno.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

namespace rpmem::fabric {
namespace {

// The oldest interface that has all we use. Later libraries, 2.x too, still serve it.
constexpr uint32_t kApiVersion = FI_VERSION(1, 9);

// Puts back the signal handlers that were in place when it was made. Distributions link libfabric
// to PSM libraries whose constructors take over SIGSEGV, which a JVM raises in normal running.
class HandlerGuard {
 public:
  HandlerGuard() {
    for (size_t i = 0; i < kSignals.size(); i++) sigaction(kSignals[i], nullptr, &saved_[i]);
  }

  ~HandlerGuard() {
    for (size_t i = 0; i < kSignals.size(); i++) {
      struct sigaction now {};
      sigaction(kSignals[i], nullptr, &now);
      if (now.sa_handler != saved_[i].sa_handler) sigaction(kSignals[i], &saved_[i], nullptr);
    }
  }

 private:
  static constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGILL,  SIGFPE,
                                       SIGABRT, SIGINT, SIGTERM, SIGPIPE};
  std::array<struct sigaction, kSignals.size()> saved_{};
};

// libfabric's exported functions. The rest of its interface is inline calls through its objects.
struct Library {
  decltype(&fi_version) version;
  decltype(&fi_getinfo) getinfo;
  decltype(&fi_dupinfo) dupinfo;
  decltype(&fi_freeinfo) freeinfo;
  decltype(&fi_fabric) fabric;
  decltype(&fi_strerror) strerror;
};

template <typename Function>
void resolve(void* handle, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(handle, name));
  if (function == nullptr) throw Error(ELIBBAD, std::string("libfabric.so.1 lacks ") + name);
}

std::string format_version(uint32_t version) {
  return std::to_string(FI_MAJOR(version)) + "." + std::to_string(FI_MINOR(version));
}

// Linking to libfabric would run those constructors before we could set their environment.
Library load() {
  setenv("IPATH_NO_BACKTRACE", "1", 1);
  setenv("HFI_NO_BACKTRACE", "1", 1);
  // The registration cache patches mmap and munmap under the JVM's running threads. We register a
  // few long-lived regions, and a cached one would stay readable after it was closed.
  setenv("FI_MR_CACHE_MAX_COUNT", "0", 1);
  setenv("FI_MR_CACHE_MONITOR", "disabled", 1);

  const HandlerGuard guard;
  void* handle = dlopen("libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw Error(
        ELIBACC,
        std::string("libfabric is missing. Install libfabric1 (Debian, Ubuntu) or libfabric "
                    "(RHEL) on every host. The linker said: ") +
            dlerror());
  }
  Library library{};
  resolve(handle, "fi_version", library.version);
  resolve(handle, "fi_getinfo", library.getinfo);
  resolve(handle, "fi_dupinfo", library.dupinfo);
  resolve(handle, "fi_freeinfo", library.freeinfo);
  resolve(handle, "fi_fabric", library.fabric);
  resolve(handle, "fi_strerror", library.strerror);
  if (library.version() < kApiVersion) {
    throw Error(ELIBBAD, "libfabric " + format_version(library.version()) +
                             " is too old. Install libfabric 1.17 or newer.");
  }
  // Providers start on the first query, so make one while the guard stands.
  fi_info* providers = nullptr;
  if (library.getinfo(kApiVersion, nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr, &providers) == 0) {
    library.freeinfo(providers);
  }
  return library;
}

const Library& library() {
  static const Library loaded = load();
  return loaded;
}

Info owned(fi_info* info) {
  if (info == nullptr) throw std::bad_alloc();
  return Info(info);
}

// The hints state every mode that Domain and Connection can work in. An empty name asks everyone.
Info query(const std::string& provider) {
  const Info hints = owned(library().dupinfo(nullptr));
  hints->caps = FI_MSG | FI_RMA;
  hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA;
  hints->ep_attr->type = FI_EP_MSG;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->control_progress = FI_PROGRESS_MANUAL;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  if (!provider.empty()) hints->fabric_attr->prov_name = strdup(provider.c_str());

  fi_info* found = nullptr;
  const int result = library().getinfo(kApiVersion, nullptr, nullptr, 0, hints.get(), &found);
  if (result != -FI_ENODATA) check("fi_getinfo", result);
  return Info(found);
}

// Empty unless the entry has an IP address that other hosts could use.
std::string ip_of(const fi_info& info) {
  const bool is_socket = info.addr_format == FI_SOCKADDR || info.addr_format == FI_SOCKADDR_IN ||
                         info.addr_format == FI_SOCKADDR_IN6;
  if (!is_socket || info.src_addr == nullptr) return "";
  std::array<char, INET6_ADDRSTRLEN> text{};
  const auto* v4 = static_cast<const sockaddr_in*>(info.src_addr);
  const auto* v6 = static_cast<const sockaddr_in6*>(info.src_addr);
  if (v4->sin_family == AF_INET) {
    inet_ntop(AF_INET, &v4->sin_addr, text.data(), text.size());
  } else if (v6->sin6_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&v6->sin6_addr)) {
    inet_ntop(AF_INET6, &v6->sin6_addr, text.data(), text.size());
  }
  return text.data();
}

bool usable(const fi_info& info) {
  // XRC needs a shared receive context, and the sockets provider has no usable wait objects.
  return info.ep_attr->protocol != FI_PROTO_RDMA_CM_IB_XRC &&
         std::strcmp(info.fabric_attr->prov_name, "sockets") != 0 && !ip_of(info).empty();
}

Card card_of(const fi_info& info) {
  return {info.fabric_attr->prov_name, info.domain_attr->name, ip_of(info),
          (info.domain_attr->mr_mode & (FI_MR_ALLOCATED | FI_MR_LOCAL)) != 0};
}

bool same(const Card& a, const Card& b) {
  return a.provider == b.provider && a.name == b.name && a.ip == b.ip;
}

}  // namespace

void InfoDeleter::operator()(fi_info* info) const { library().freeinfo(info); }

std::string library_version() { return format_version(library().version()); }

bool blocks_to_open_endpoint(const fi_info& info) {
  return std::strcmp(info.fabric_attr->prov_name, "verbs") == 0 &&
         library().version() < FI_VERSION(1, 21);
}

std::vector<Card> list_cards() {
  std::vector<Card> cards;
  const Info all = query("");
  for (const fi_info* info = all.get(); info != nullptr; info = info->next) {
    if (!usable(*info)) continue;
    const Card card = card_of(*info);
    if (std::none_of(cards.begin(), cards.end(), [&](const Card& c) { return same(c, card); })) {
      cards.push_back(card);
    }
  }
  return cards;
}

Info find_info(const Card& card) {
  const Info all = query(card.provider);
  for (const fi_info* info = all.get(); info != nullptr; info = info->next) {
    if (usable(*info) && same(card_of(*info), card)) return copy_info(*info);
  }
  throw Error(ENODEV, "fi_getinfo: provider " + card.provider + " does not offer " + card.name +
                          " at " + card.ip);
}

Info copy_info(const fi_info& info) { return owned(library().dupinfo(&info)); }

Fid<fid_fabric> open_fabric(const fi_info& info) {
  return open_fid<fid_fabric>(
      "fi_fabric", [&](auto out) { return library().fabric(info.fabric_attr, out, nullptr); });
}

Error fabric_error(const std::string& operation, long code) {
  const int number = static_cast<int>(std::labs(code));
  return {number, operation + ": " + library().strerror(number)};
}

void set_address(void*& address, size_t& length, const std::string& ip, uint16_t port) {
  sockaddr_in v4{};
  sockaddr_in6 v6{};
  v4.sin_family = AF_INET;
  v6.sin6_family = AF_INET6;
  v4.sin_port = v6.sin6_port = htons(port);
  const bool is_v4 = inet_pton(AF_INET, ip.c_str(), &v4.sin_addr) == 1;
  if (!is_v4 && inet_pton(AF_INET6, ip.c_str(), &v6.sin6_addr) != 1) {
    throw Error(EINVAL, "'" + ip + "' is not an IP address");
  }
  const size_t bytes = is_v4 ? sizeof v4 : sizeof v6;
  void* copy = std::malloc(bytes);
  if (copy == nullptr) throw std::bad_alloc();
  std::memcpy(copy, is_v4 ? static_cast<void*>(&v4) : &v6, bytes);
  std::free(address);
  address = copy;
  length = bytes;
}

uint16_t port_of(const sockaddr_storage& address) {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  sockaddr_in start{};
  std::memcpy(&start, &address, sizeof start);
  return ntohs(start.sin_port);
}

}  // namespace rpmem::fabric
