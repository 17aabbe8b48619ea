#include "gpu/protocol/descriptor_passing.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace kevo::gpu {

void send_with_descriptors(int socket, std::string bytes, const std::vector<Descriptor>& files) {
  std::vector<int> numbers(files.size());
  std::ranges::transform(files, numbers.begin(), &Descriptor::get);
  const std::size_t number_bytes = numbers.size() * sizeof(int);
  std::vector<char> control(CMSG_SPACE(number_bytes));
  iovec content{bytes.data(), bytes.size()};
  const msghdr message{.msg_iov = &content,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = files.empty() ? 0 : control.size()};
  const cmsghdr header{CMSG_LEN(number_bytes), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(control.data(), &header, sizeof header);
  std::copy_n(reinterpret_cast<const char*>(numbers.data()), number_bytes,
              control.data() + CMSG_LEN(0));
  if (sendmsg(socket, &message, MSG_NOSIGNAL) != std::ssize(bytes)) {
    throw_system_error("cannot hand tensors to another process");
  }
}

bool receive_with_descriptors(int socket, std::string& bytes, std::vector<Descriptor>& files) {
  std::array<char, 65536> buffer{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_descriptors_a_message * sizeof(int))> control{};
  iovec content{buffer.data(), buffer.size()};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t count = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  if (count < 0) throw_system_error("cannot take tensors from another process");
  bytes.append(buffer.data(), count);
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  for (std::size_t at = CMSG_LEN(0); header != nullptr && at < header->cmsg_len;
       at += sizeof(int)) {
    int number = -1;
    std::memcpy(&number, control.data() + at, sizeof number);
    files.emplace_back(number);
  }
  return count > 0;
}

}  // namespace kevo::gpu
