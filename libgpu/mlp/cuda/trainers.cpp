// The members of an ensemble on a GPU, all in one launch of the tiled kernel.
#include "libgpu/mlp/ensemble/trainers.hpp"

#include <numeric>

#include "libgpu/core/parallel.hpp"
#include "libgpu/mlp/cuda/gpu_goals.hpp"
#include "libgpu/mlp/cuda/send.hpp"
#include "libgpu/mlp/cuda/tiled/network.hpp"

namespace libgpu::mlp {
namespace {

/// Tells the kernel where each input comes from, and which knots move together.
struct TableMap {
  TableMap(const Schema& schema, const Layout& layout) {
    const auto narrow = [](Index value) { return static_cast<int>(value); };
    for (int cell = 0; cell < schema.numbers; ++cell) sources.push_back({tiled::Source::number, cell, 0, 0});
    const std::array first_cells{schema.numbers, schema.numbers + schema.fields(knot_table), Index{0}};
    for (const Table table : all_tables) {
      if (table == category_table) first_sparse = narrow(std::ssize(sources));
      const int width = narrow(layout.shape.embeddings[table]);
      const std::vector<Index>& starts = schema.starts[table];
      for (Index field = 0; field < schema.fields(table); ++field) {
        const int first = narrow(layout.offsets[table] + (starts[field] * width));
        for (int i = 0; i < width; ++i)
          sources.push_back({table, narrow(first_cells[table] + field), first + i, width});
        if (table == knot_table) add_runs(first, width, narrow(starts[field + 1] - starts[field] - 1));
      }
    }
  }

  void add_runs(int first, int width, int knots) {
    const int middle = (knots - 1) / 2;
    for (int at = first; at < first + width; at += embedding_lanes) {
      runs.push_back({at + ((middle + 1) * width), width, knots - 1 - middle});
      runs.push_back({at + ((middle - 1) * width), -width, middle});
      runs.push_back({at + (knots * width), width, 1});
    }
  }

  std::vector<tiled::Source> sources;
  std::vector<tiled::KnotRun> runs;
  int first_sparse = 0;
};

/// Each member's crew is planned from the whole ensemble, so that neither ranks nor early stops change its rounding.
tiled::Workload workload_of(const cuda::Context& context, const Blueprint& plan, const MemberSchedule& schedule) {
  const Layout& layout = schedule.layout();
  return {.topology = layout.topology,
          .batch = plan.batch,
          .blocks = static_cast<int>(ceil_div(context.multiprocessors(), plan.members())),
          .has_tables = layout.size() > layout.offsets[0],
          .shrinks = schedule.setting().sparsity > 0};
}

struct GpuMember {
  GpuMember(cuda::Context& context, const Course& course, const Blueprint& plan, Index number)
      : schedule(course, plan, number),
        workload(workload_of(context, plan, schedule)),
        workspace(context, workload),
        prediction(tiled::prediction_program(workload)),
        state(context.pool(), MemberState::size(schedule.layout()), "the ensemble"),
        job(workspace.job()) {
    job.form = tensor::UpdateForm::adam;
    job.weights = part(MemberState::weights);
    job.first = part(MemberState::first_moments);
    job.second = part(MemberState::second_moments);
    job.averages = part(MemberState::averages);
    if (!workload.has_tables) return;
    const Layout& layout = schedule.layout();
    const TableMap map(course.schema, layout);
    sources = context.upload(map.sources, "the ensemble");
    runs = context.upload(map.runs, "the ensemble");
    gradients = Buffer<unsigned long long>(context.pool(), layout.size() - layout.offsets[0], "the ensemble");
    context.clear(gradients);
    job.tables = {.sources = sources.data(),
                  .runs = runs.data(),
                  .run_count = static_cast<int>(runs.size()),
                  .first_embedded = static_cast<int>(course.schema.numbers),
                  .first_sparse = map.first_sparse,
                  .offset = static_cast<int>(layout.offsets[0]),
                  .gradients = gradients.data()};
  }

  [[nodiscard]] float* part(MemberState::Part which) const {
    return state.data() + (which * MemberState::part_size(schedule.layout()));
  }

  MemberSchedule schedule;
  tiled::Workload workload;
  tiled::Workspace workspace;
  tiled::Program prediction;
  Buffer<float> state;
  Buffer<tiled::Source> sources;
  Buffer<tiled::KnotRun> runs;
  Buffer<unsigned long long> gradients;
  tiled::Job job;
};

class GpuTrainers final : public Trainers {
 public:
  GpuTrainers(cuda::Context& context, const Course& course, const Blueprint& plan, Share share)
      : context_(context),
        plan_(plan),
        first_member_(share.first),
        outputs_(course.schema.outputs),
        cells_(context.upload(course.fields.cells, "the samples")),
        bag_ends_(context.upload(course.fields.bags.ends, "the samples")),
        words_(context.upload(course.fields.bags.words, "the samples")),
        goals_(context, course.goals),
        launcher_(context, share.count) {
    std::vector<Pick> held(plan.folds * fold_places());
    for (Index i = 0; i < std::ssize(course.held); ++i)
      held[(i / plan.fold_rows * fold_places()) + (i % plan.fold_rows)].row = course.held[i];
    held_ = context.upload(held, "the folds");

    members_.reserve(share.count);
    for (Index i = 0; i < share.count; ++i) {
      members_.emplace_back(context, course, plan, share.first + i).job.samples = {
          cells_.data(),    course.schema.cells(), false,
          bag_ends_.data(), words_.data(),         static_cast<int>(course.schema.fields(word_table)),
          goals_.view()};
    }
    std::vector<std::vector<float>> states(context.threads());
    for (Index first = 0; first < share.count; first += std::ssize(states)) {
      const Index count = std::min(std::ssize(states), share.count - first);
      parallel_for(context.threads(), count, [&](Index i) { states[i] = members_[first + i].schedule.first_state(); });
      for (Index i = 0; i < count; ++i) write(first + i, states[i]);
    }
  }

  [[nodiscard]] const char* kernel() const override { return "cuda-ensemble"; }

  std::vector<double> train(const Rows& members, const Stretch& stretch) override {
    const auto scope = context_.enter();
    const Index count = std::ssize(members);
    const Index samples = stretch.steps * plan_.batch;
    picks_.resize(context_, count * samples);
    rules_.resize(context_, count * stretch.steps);
    results_.resize(context_, count * samples);
    std::vector<tiled::Job> jobs(count);
    parallel_for(context_.threads(), count, [&](Index i) {
      GpuMember& member = members_[members[i]];
      std::ranges::copy(member.schedule.batches(stretch), picks_.host.data() + (i * samples));
      for (Index step = 0; step < stretch.steps; ++step)
        rules_.host.data()[(i * stretch.steps) + step] = member.schedule.rule(stretch, step);
      jobs[i] = member.job;
      jobs[i].steps = static_cast<int>(stretch.steps);
      jobs[i].picks = picks_.gpu.data() + (i * samples);
      jobs[i].rules = rules_.gpu.data() + (i * stretch.steps);
      jobs[i].results = results_.gpu.data() + (i * samples);
    });
    picks_.upload(context_);
    rules_.upload(context_);
    const float* const each = run(jobs);
    std::vector<double> losses(count * stretch.steps);
    parallel_ranges(context_.threads(), std::ssize(losses), ceil_div(1 << 16, plan_.batch),
                    [&](Index begin, Index end) {
                      for (Index i = begin; i < end; ++i) {
                        losses[i] = std::accumulate(each + (i * plan_.batch), each + ((i + 1) * plan_.batch), 0.0) /
                                    static_cast<double>(plan_.batch);
                      }
                    });
    return losses;
  }

  std::vector<float> validate(const Rows& members) override {
    if (plan_.fold_rows == 0) return {};
    const auto scope = context_.enter();
    const Index size = fold_places() * outputs_;
    results_.resize(context_, std::ssize(members) * size);
    std::vector<tiled::Job> jobs;
    for (const Index number : members) {
      const GpuMember& member = members_[number];
      tiled::Job job = member.job;
      job.program = member.prediction;
      job.weights = job.averages;
      job.steps = static_cast<int>(fold_places() / plan_.batch);
      job.picks = held_.data() + ((first_member_ + number) % plan_.folds * fold_places());
      job.results = results_.gpu.data() + (std::ssize(jobs) * size);
      jobs.push_back(job);
    }
    const float* each = run(jobs);
    std::vector<float> outputs;
    outputs.reserve(results_.size);
    for (std::size_t i = 0; i < members.size(); ++i, each += size)
      outputs.insert(outputs.end(), each, each + (plan_.fold_rows * outputs_));
    return outputs;
  }

  void keep(const Rows& members) override {
    const auto scope = context_.enter();
    for (const Index number : members) {
      const GpuMember& member = members_[number];
      cuda::check(
          cudaMemcpyAsync(member.part(MemberState::kept), member.part(MemberState::averages),
                          member.schedule.layout().size() * sizeof(float), cudaMemcpyDeviceToDevice, context_.stream()),
          "keeping a network");
    }
  }

  void read(Index member, Index first, std::span<float> values) override {
    context_.copy(values.data(), members_[member].state.data() + first, static_cast<Index>(values.size_bytes()));
  }

  void write(Index member, std::span<const float> state) override {
    context_.copy(members_[member].state.data(), state.data(), static_cast<Index>(state.size_bytes()));
  }

 private:
  /// An array that a launch reads or writes, on the GPU and in pinned memory.
  template <class T>
  struct Mirrored {
    void resize(cuda::Context& context, Index count) {
      size = count;
      if (count <= gpu.size()) return;
      gpu = {};
      host = {};
      gpu = Buffer<T>(context.pool(), count, "the ensemble's steps");
      host = Buffer<T>(context.staging_pool(), count, "the ensemble's steps");
    }
    /// The host's values must stay until the launch has ended.
    void upload(const cuda::Context& context) const {
      if (size > 0) send<T>(context, gpu.data(), {host.data(), static_cast<std::size_t>(size)});
    }

    Index size = 0;
    Buffer<T> gpu;
    Buffer<T> host;
  };

  /// A fold is filled up to whole batches.
  [[nodiscard]] Index fold_places() const { return round_up(plan_.fold_rows, plan_.batch); }

  /// Waits for the jobs, and returns their results.
  const float* run(std::span<const tiled::Job> jobs) {
    launcher_.queue(jobs);
    context_.copy(results_.host.data(), results_.gpu.data(), results_.size * Index{sizeof(float)});
    return results_.host.data();
  }

  cuda::Context& context_;
  const Blueprint& plan_;
  Index first_member_;
  Index outputs_;
  Buffer<float> cells_;
  Buffer<Index> bag_ends_;
  Buffer<std::int32_t> words_;
  GpuGoals goals_;
  Buffer<Pick> held_;
  tiled::Launcher launcher_;
  std::vector<GpuMember> members_;
  Mirrored<Pick> picks_;
  Mirrored<StepRule> rules_;
  Mirrored<float> results_;
};

bool kernel_takes(const Schema& schema, const Blueprint& plan) {
  const std::vector<Index>& starts = schema.starts[knot_table];
  const auto is_too_long = [](Index first, Index end) { return end - first > (2 * tiled::most_knots_in_a_run) + 2; };
  return std::ranges::adjacent_find(starts, is_too_long) == starts.end() &&
         std::ranges::all_of(plan.settings, [&](const Setting& setting) {
           const Layout layout(schema, setting.shape);
           return tiled::fits(layout.topology, plan.batch, layout.size()) &&
                  (layout.size() == layout.offsets[0] || plan.batch <= tiled::most_table_batch);
         });
}

}  // namespace

bool trains_ensembles_on_gpu(Context& context) {
  return context.backend() == Backend::cuda && cuda::context_of(context).has_tensor_cores();
}

std::unique_ptr<Trainers> make_cuda_trainers(Context& context, const Course& course, const Blueprint& plan,
                                             Share share) {
  if (!kernel_takes(course.schema, plan)) return nullptr;
  cuda::Context& gpu = cuda::context_of(context);
  const auto scope = gpu.enter();
  return std::make_unique<GpuTrainers>(gpu, course, plan, share);
}

}  // namespace libgpu::mlp
