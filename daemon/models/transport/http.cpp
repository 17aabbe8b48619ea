#include "daemon/models/transport/http.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>

#include "daemon/models/wire/failure.hpp"
#include "daemon/models/wire/response_reader.hpp"
#include "util/descriptor.hpp"
#include "util/error.hpp"

namespace kevo::models {
namespace {

constexpr long connect_seconds = 20;

curl_socket_t open_socket(void*, curlsocktype, curl_sockaddr* address) {
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/// The wheel's libcurl does not know where this distribution keeps its certificates.
const char* certificate_file() {
  const char* chosen = std::getenv("SSL_CERT_FILE");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  for (const char* file : {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::filesystem::exists(file)) return file;
  }
  return "/etc/ssl/certs/ca-certificates.crt";
}

void aim(CURL* easy, const std::string& url, curl_slist* headers) {
  curl_easy_setopt(easy, CURLOPT_URL, url.c_str());
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy, CURLOPT_CAINFO, certificate_file());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "kevo");
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
  if (is_loopback(url)) curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
}

class Transfer : public Attempt {
 public:
  Transfer(CURLM* multi, Api api, const Request& request) : multi_(multi), api_(api) {
    if (!easy_) throw Error("libcurl cannot start a transfer");
    for (const std::string& header : request.headers) {
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    aim(easy_.get(), request.url, headers_.get());
    set(CURLOPT_COPYPOSTFIELDS, request.body.c_str());
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    // libcurl sends a request again by itself when a reused connection dies, unseen by the budget.
    set(CURLOPT_FRESH_CONNECT, 1L);
    set(CURLOPT_FORBID_REUSE, 1L);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, receive);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_PRIVATE, this);
    curl_multi_add_handle(multi_, easy_.get());
  }

  ~Transfer() override { curl_multi_remove_handle(multi_, easy_.get()); }

  void end(CURLcode code) { code_ = code; }

  bool poll() override { return code_ || (reader_ && reader_->has_enough()); }

  Outcome finish(std::string_view interruption) override {
    if (code_ && *code_ != CURLE_OK) {
      interruption = error_.front() != '\0' ? error_.data() : curl_easy_strerror(*code_);
    }
    if (info<long>(CURLINFO_RESPONSE_CODE) == 0) {
      const bool sent = info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) > 0;
      if (sent) return {.result = Result::transient, .detail = std::string(interruption)};
      return free_failure(Result::unreachable, std::string(interruption));
    }
    Outcome outcome = reader().finish(interruption);
    if (const std::int64_t hint = hint_ms(); hint > 0) outcome.retry_after_ms = hint;
    if (outcome.result == Result::transient && info<long>(CURLINFO_RESPONSE_CODE) >= 400 &&
        header("x-should-retry") == "false") {
      outcome.result = Result::rejected;
    }
    return outcome;
  }

 private:
  template <class T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  template <class T>
  T info(CURLINFO what) const {
    T value = 0;
    curl_easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  std::string header(const char* name) const {
    curl_header* found = nullptr;
    const bool sent = curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK;
    return sent ? found->value : "";
  }

  std::int64_t hint_ms() const {
    if (const std::int64_t ms = milliseconds_in(header("retry-after-ms")) / 1000) return ms;
    const std::string value = header("retry-after");
    if (const std::int64_t ms = milliseconds_in(value)) return ms;
    const std::time_t date = curl_getdate(value.c_str(), nullptr);
    return std::max<std::int64_t>(date - std::time(nullptr), 0) * 1000;
  }

  ResponseReader& reader() {
    if (!reader_) reader_.emplace(api_, static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE)));
    return *reader_;
  }

  static std::size_t receive(char* bytes, std::size_t, std::size_t count, void* self) {
    static_cast<Transfer*>(self)->reader().feed({bytes, count});
    return count;
  }

  CURLM* multi_;
  Api api_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::optional<ResponseReader> reader_;
  std::optional<CURLcode> code_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
};

/// libcurl 7 makes socket pairs for waking and for name look-ups that children would inherit, and
/// does not say which they are. No descriptor of kevod's is meant to pass through exec.
void keep_descriptors_from_children() {
  for (const int number : open_descriptors(STDERR_FILENO + 1)) fcntl(number, F_SETFD, FD_CLOEXEC);
}

CURLM* new_multi() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = started == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw Error("libcurl cannot start");
  keep_descriptors_from_children();
  return multi;
}

}  // namespace

Fetched fetch(const Request& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy(curl_easy_init(),
                                                                 curl_easy_cleanup);
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  if (!easy) throw Error("libcurl cannot start a transfer");
  for (const std::string& header : request.headers) {
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  }
  const curl_write_callback keep = [](char* bytes, std::size_t, std::size_t count, void* place) {
    auto& body = *static_cast<std::string*>(place);
    if (body.size() < std::size_t{8} << 20U) body.append(bytes, count);
    return count;
  };
  Fetched fetched;
  aim(easy.get(), request.url, headers.get());
  curl_easy_setopt(easy.get(), CURLOPT_TIMEOUT, connect_seconds);
  curl_easy_setopt(easy.get(), CURLOPT_WRITEFUNCTION, keep);
  curl_easy_setopt(easy.get(), CURLOPT_WRITEDATA, &fetched.body);
  if (const CURLcode code = curl_easy_perform(easy.get()); code != CURLE_OK) {
    return {.body = curl_easy_strerror(code)};
  }
  long status = 0;
  curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &status);
  fetched.status = static_cast<int>(status);
  return fetched;
}

Http::Http() : multi_(new_multi()) {}

Http::~Http() {
  curl_multi_cleanup(multi_);
}

std::unique_ptr<Attempt> Http::post(Api api, const Request& request) {
  return std::make_unique<Transfer>(multi_, api, request);
}

void Http::run(std::chrono::milliseconds limit) {
  curl_multi_poll(multi_, nullptr, 0, static_cast<int>(limit.count()), nullptr);
  int left = 0;
  curl_multi_perform(multi_, &left);
  if (left > 0) keep_descriptors_from_children();
  while (const CURLMsg* message = curl_multi_info_read(multi_, &left)) {
    void* transfer = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    if (message->msg == CURLMSG_DONE) static_cast<Transfer*>(transfer)->end(message->data.result);
  }
}

void Http::wake() {
  curl_multi_wakeup(multi_);
}

}  // namespace kevo::models
