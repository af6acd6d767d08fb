// The processes that work on one call, and the collective steps between them.
//
// Each step starts with an exchange of every rank's status, and a rank that has failed takes part in that instead of
// its next step. So all ranks throw the same error at the same point, and none waits for a step that another will never
// take.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/error.hpp"

namespace libgpu {

/// As gpu_collectives has them.
struct Collectives {
  int rank = 0;
  int ranks = 1;
  std::function<int(void* data, Index bytes, int from)> broadcast;
  std::function<int(const void* own, void* all, Index bytes)> all_gather;
  std::function<int(float* values, Index count)> all_reduce;
};

/// A rank's part of some items.
struct Share {
  Index first = 0;
  Index count = 0;
};

/// An error that every rank is throwing.
struct SharedError : Error {
  using Error::Error;
};

/// By default it has one rank, and its steps do nothing.
class Communicator {
 public:
  Communicator() = default;
  explicit Communicator(Collectives collectives);

  [[nodiscard]] int rank() const { return calls_.rank; }
  [[nodiscard]] int ranks() const { return calls_.ranks; }
  /// Shares are in the order of the ranks and start at multiples of `granule`. None is larger than the first.
  [[nodiscard]] Share share_of(Index items, Index granule, int rank) const;
  [[nodiscard]] Share share_of(Index items, Index granule = 1) const { return share_of(items, granule, rank()); }

  /// Between two calls of together(): rank 0 says what comes next, and every rank returns that.
  int announce(int order);
  /// Every rank runs its own `body`. They take the same steps, and if one throws, all throw a SharedError.
  template <class Body>
  void together(const Body& body) {
    if (ranks() == 1) return body();
    try {
      body();
    } catch (const SharedError&) {
      throw;
    } catch (...) {
      if (broken_) throw;
      const Failure failure = present_failure();
      call_roll(0, &failure);
    }
    call_roll(0);
  }

  // The collective steps follow.

  void broadcast(void* data, Index bytes, int from);
  /// Every rank's `own`, in the order of the ranks.
  template <class T>
  std::vector<T> join(std::vector<T> own) {
    if (ranks() == 1) return own;
    call_roll(std::ssize(own));
    const std::vector<Answer> lengths = roll_;
    own.resize(std::ranges::max(lengths, {}, &Answer::figure).figure);
    std::vector<T> all(own.size() * ranks());
    gather(own.data(), all.data(), std::ssize(own) * Index{sizeof(T)});
    auto end = all.begin();
    for (int each = 0; each < ranks(); ++each) {
      for (const T& value : std::span(all).subspan(each * own.size(), lengths[each].figure)) *end++ = value;
    }
    all.erase(end, all.end());
    return all;
  }
  void sum(std::span<float> values);

  /// Set while rank 0 has the others at work on a call.
  bool busy = false;

 private:
  struct Answer {
    Index status;
    Index figure;
  };

  void call_roll(Index figure, const Failure* failure = nullptr);
  void gather(const void* own, void* all, Index bytes);
  template <class Call>
  void transport(const char* name, const Call& call);

  Collectives calls_;
  std::vector<Answer> roll_;
  bool broken_ = false;  ///< A collective call has failed, so the ranks may be at different points.
};

}  // namespace libgpu
