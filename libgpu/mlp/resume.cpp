// The rules for going on with a stored model or a checkpoint.
#include "libgpu/core/fail.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/mlp/prepare.hpp"

namespace libgpu::mlp {

void adapt_resumed(Model& model, const Request& request, const Settings& settings, Index rows, Index hash,
                   Warnings& warnings) {
  const Index done = std::ssize(model.epochs);
  require(settings.hidden == model.settings.hidden, "the hidden widths are {}, but the model to resume has {}",
          io::format_shape(settings.hidden), io::format_shape(model.settings.hidden));
  // check_same_run refuses a checkpoint of other rows. A model that has taken no step has seen no rows.
  if (settings.holdout > 0 && request.test == nullptr && hash != model.training_hash && model.state.steps > 0 &&
      !request.from_checkpoint) {
    fail(Status::bad_argument,
         "the training rows differ from before, so the model may have been trained on rows that would now be held "
         "back to test it; give --test, or --holdout 0");
  }
  require(settings.scaling == model.settings.scaling, "a resumed model keeps its scaling");
  if (done >= settings.epochs) {
    warn(warnings, "the model has already had {} epochs, so nothing was trained; epochs counts those too", done);
  }
  if (model.position > 0 && rows != model.training_rows) {
    warn(warnings, "the model was stopped within {} rows, and there are now {}, so its epoch starts again",
         model.training_rows, rows);
    model.position = 0;
    model.loss_sum = 0;
  }
  if (settings.optimizer != model.settings.optimizer) model.state = {std::move(model.state.weights), {}, {}, 0};
}

void check_same_run(const Request& request, const Model& model) {
  const Model& stored = *request.resume;
  Settings settings = stored.settings;
  settings.epochs = model.settings.epochs;
  if (settings == model.settings && stored.training_hash == model.training_hash) return;
  const char* what = settings != model.settings ? "settings" : "training rows";
  require(request.from_checkpoint, "the ensemble was trained with other {} than these, so it cannot go on", what);
  fail(Status::bad_file, "{}: this checkpoint is of a run with other {} than these; repeat them, or name a new file",
       *request.checkpoint, what);
}

}  // namespace libgpu::mlp
