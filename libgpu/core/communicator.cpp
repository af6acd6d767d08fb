#include "libgpu/core/communicator.hpp"

#include <array>
#include <string_view>

#include "libgpu/core/fail.hpp"

namespace libgpu {
namespace {

/// Messages are cut to this size, so that a transport can count their bytes in 32 bits.
constexpr Index most_bytes_at_once = Index{1} << 30;

}  // namespace

Communicator::Communicator(Collectives collectives) : calls_(std::move(collectives)) {
  require(ranks() >= 1 && rank() >= 0 && rank() < ranks(), "rank is {} of {}; it must be from 0 to one less", rank(),
          ranks());
  roll_.resize(ranks());
}

Share Communicator::share_of(Index items, Index granule, int rank) const {
  const Index granules = ceil_div(items, granule);
  const auto start = [&](Index of) {
    return std::min(items, granule * ((granules / ranks() * of) + std::min(of, granules % ranks())));
  };
  return {start(rank), start(rank + 1) - start(rank)};
}

template <class Call>
void Communicator::transport(const char* name, const Call& call) {
  if (broken_) fail(Status::io, "the ranks have lost touch, since a collective call failed before");
  broken_ = true;
  if (const int code = call(); code != 0) fail(Status::io, "{} failed on rank {} with code {}", name, rank(), code);
  broken_ = false;
}

int Communicator::announce(int order) {
  if (ranks() > 1) transport("broadcast", [&] { return calls_.broadcast(&order, sizeof order, 0); });
  return order;
}

void Communicator::call_roll(Index figure, const Failure* failure) {
  const Answer own{failure == nullptr ? 0 : static_cast<Index>(failure->status), figure};
  transport("all_gather", [&] { return calls_.all_gather(&own, roll_.data(), sizeof own); });
  const auto failed = std::ranges::find_if(roll_, [](const Answer& answer) { return answer.status != 0; });
  if (failed == roll_.end()) return;

  const auto culprit = static_cast<int>(failed - roll_.begin());
  std::array<char, 2048> message{};
  if (failure != nullptr) std::string_view(failure->message).copy(message.data(), message.size() - 1);
  transport("broadcast", [&] { return calls_.broadcast(message.data(), message.size(), culprit); });
  throw SharedError(static_cast<Status>(failed->status),
                    culprit == 0 ? message.data() : fmt::format("rank {}: {}", culprit, message.data()));
}

void Communicator::broadcast(void* data, Index bytes, int from) {
  if (ranks() == 1 || bytes == 0) return;
  call_roll(0);
  for (Index done = 0; done < bytes; done += most_bytes_at_once) {
    transport("broadcast", [&] {
      return calls_.broadcast(static_cast<char*>(data) + done, std::min(bytes - done, most_bytes_at_once), from);
    });
  }
}

void Communicator::gather(const void* own, void* all, Index bytes) {
  require(bytes <= most_bytes_at_once, "each rank would have to send {} bytes of results at once", bytes);
  call_roll(0);
  if (bytes > 0) transport("all_gather", [&] { return calls_.all_gather(own, all, bytes); });
}

void Communicator::sum(std::span<float> values) {
  if (ranks() == 1) return;
  call_roll(0);
  while (!values.empty()) {
    const Index count = std::min<Index>(std::ssize(values), most_bytes_at_once / sizeof(float));
    transport("all_reduce", [&] { return calls_.all_reduce(values.data(), count); });
    values = values.subspan(count);
  }
}

}  // namespace libgpu
