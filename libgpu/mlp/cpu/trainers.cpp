#include "libgpu/mlp/ensemble/trainers.hpp"

#include "libgpu/mlp/ensemble/trainer.hpp"

namespace libgpu::mlp {
namespace {

class CpuTrainers final : public Trainers {
 public:
  CpuTrainers(Context& context, const Course& course, const Blueprint& plan, Share share)
      : threads_(context.threads()) {
    trainers_.reserve(share.count);
    for (Index i = 0; i < share.count; ++i) trainers_.emplace_back(context, course, plan, share.first + i);
  }

  [[nodiscard]] const char* kernel() const override { return "cpu-ensemble"; }

  std::vector<double> train(const Rows& members, const Stretch& stretch) override {
    std::vector<double> losses(members.size() * stretch.steps);
    parallel_for(threads_, std::ssize(members),
                 [&](Index i) { trainers_[members[i]].train(stretch, &losses[i * stretch.steps]); });
    return losses;
  }

  std::vector<float> validate(const Rows& members) override {
    std::vector<std::vector<float>> outputs(members.size());
    parallel_for(threads_, std::ssize(members), [&](Index i) { outputs[i] = trainers_[members[i]].validate(); });
    std::vector<float> all;
    for (const std::vector<float>& each : outputs) all.insert(all.end(), each.begin(), each.end());
    return all;
  }

  void keep(const Rows& members) override {
    for (const Index member : members) trainers_[member].keep();
  }

  void read(Index member, Index first, std::span<float> values) override {
    std::ranges::copy(trainers_[member].state().subspan(first, values.size()), values.begin());
  }

  void write(Index member, std::span<const float> state) override {
    std::ranges::copy(state, trainers_[member].state().begin());
  }

 private:
  int threads_;
  std::vector<Trainer> trainers_;
};

}  // namespace

std::unique_ptr<Trainers> make_cpu_trainers(Context& context, const Course& course, const Blueprint& plan,
                                            Share share) {
  return std::make_unique<CpuTrainers>(context, course, plan, share);
}

}  // namespace libgpu::mlp
