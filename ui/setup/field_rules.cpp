#include "ui/setup/field_rules.h"

#include <QFileInfo>
#include <algorithm>

#include "engine/data/transforms/registry.h"
#include "engine/export/temperature.h"
#include "engine/setup/delivery.h"
#include "ui/document/document.h"
#include "ui/style/text.h"

namespace hone::ui {
namespace {

template <class... Keys>
bool is_one_of(const Setting& setting, const Keys&... keys) {
  return ((&setting == &keys) || ...);
}

bool data_field_applies(const Setting& setting, const Setup& task) {
  const Dataset& data = *task.train.dataset;
  const bool table = !data.feature_names.empty();
  const bool apart = !data.form.photos && !data.sounds;
  if (is_one_of(setting, keys::features, keys::window, keys::decimal)) return table;
  if (is_one_of(setting, keys::stride)) return !data.rows.empty();
  if (is_one_of(setting, keys::group)) return table || data.sounds;
  if (is_one_of(setting, keys::targets)) return !wants_folder(keys::val, task.settings) || table;
  if (is_one_of(setting, keys::val_targets)) return apart && task.settings.has(keys::val);
  if (is_one_of(setting, keys::test_targets)) return apart && task.settings.has(keys::test);
  if (is_one_of(setting, keys::keep_targets)) return apart && task.settings.has(keys::keep_data);
  if (is_one_of(setting, keys::val_split)) return !task.settings.has(keys::val);
  if (is_one_of(setting, keys::folds)) return !task.settings.has(keys::val) && !task.train.classes().empty();
  if (is_one_of(setting, keys::fold)) return task.settings.has(keys::folds);
  if (is_one_of(setting, keys::keep_data)) return task.spec.known_classes(task.classes().size()) > 0;
  if (is_one_of(setting, keys::labels, keys::rename)) return !task.classes().empty();
  if (is_one_of(setting, keys::input_range)) return data.form.pixels;
  if (is_one_of(setting, keys::resize, keys::colour)) return data.form.photos;
  if (is_one_of(setting, keys::layout)) return data.form.picture || data.sounds;
  if (is_one_of(setting, keys::front_end, keys::sample_rate, keys::background)) return data.sounds != nullptr;
  // The front end has recorded each of its own settings.
  if (is_one_of(setting, keys::frame_ms, keys::hop_ms, keys::bands, keys::band_range, keys::coefficients,
                keys::log_offset, keys::spectrum, keys::peak_normalize, keys::clip_place))
    return data.reading.has(setting);
  return true;
}

bool has_open_dimensions(const Graph& graph) {
  return std::ranges::any_of(graph.inputs, [&](int tensor) {
    const Shape& open = graph.tensors[tensor].signature;
    return open.size() > 1 && std::find(open.begin() + 1, open.end(), -1) != open.end();
  });
}

QStringList as_list(const std::vector<std::string>& names) {
  QStringList list;
  for (const std::string& name : names) list << qt(name);
  return list;
}

}  // namespace

bool field_applies(const Setting& setting, const Setup& task) {
  const Problem& problem = *task.problems.front();
  const Graph& graph = task.file.graph();
  const bool integers = is_integer(task.spec.precision) || (task.spec.precision == Precision::Same &&
                                                            std::ranges::any_of(graph.tensors, &Tensor::quantized));
  if (setting.group == Setting::Group::Data) return data_field_applies(setting, task);
  if (is_one_of(setting, keys::classes, keys::class_map, keys::class_weights)) return !task.classes().empty();
  if (is_one_of(setting, keys::preserve)) return task.spec.known_classes(task.classes().size()) > 0;
  if (is_one_of(setting, keys::positive)) return problem.size() == 1 && !task.classes().empty();
  if (is_one_of(setting, keys::cutoff)) return problem.fires();
  if (is_one_of(setting, keys::max_detections, keys::anchors)) return task.layers() != nullptr;
  if (is_one_of(setting, keys::ports, keys::quantization_aware)) return integers;
  if (is_one_of(setting, keys::float_layers)) return is_integer(task.spec.precision);
  if (is_one_of(setting, keys::temperature)) return takes_temperature(problem);
  if (is_one_of(setting, keys::signature)) return task.file.signatures.size() > 1;
  if (is_one_of(setting, keys::input_shape)) return has_open_dimensions(graph);
  if (is_one_of(setting, keys::loss, keys::loss_at)) return !task.layers();
  if (is_one_of(setting, keys::label_smoothing)) return problem.objective().on_logits() && !task.layers();
  if (is_one_of(setting, keys::class_axis))
    return problem.objective().on_logits() && !task.layers() && task.train.classes().empty();
  if (is_one_of(setting, keys::loss_weights)) return task.problems.size() > 1;
  return true;
}

Offer offer_of(const Setting& setting) {
  if (is_one_of(setting, keys::augment, keys::features)) return Offer::Several;
  return is_one_of(setting, keys::train, keys::input_range, keys::device, keys::float_layers, keys::class_weights,
                   keys::temperature, keys::targets, keys::group, keys::positive, keys::signature)
             ? Offer::One
             : Offer::Nothing;
}

QStringList offered_values(const Setting& setting, const Document& document, const QStringList& columns) {
  const Setup* task = document.task().get();
  if (is_one_of(setting, keys::train)) return {"head", "last:2", "last:4", "last:8", "all"};
  if (is_one_of(setting, keys::input_range)) return {"0,1", "-1,1", "0,255"};
  if (is_one_of(setting, keys::device)) return {"cpu", "opencl"};
  if (is_one_of(setting, keys::float_layers)) return {"none", "auto", "head", "last:2"};
  if (is_one_of(setting, keys::class_weights)) return {"balanced", "none"};
  if (is_one_of(setting, keys::temperature)) return {"auto", "1"};
  if (is_one_of(setting, keys::targets, keys::group, keys::features)) return columns;
  if (is_one_of(setting, keys::augment))
    return task ? as_list(augmentations_for(*task->train.dataset)) : QStringList();
  if (is_one_of(setting, keys::positive))
    return task && task->train.dataset->annotation(0) ? as_list(task->train.dataset->annotation(0)->class_names)
                                                      : QStringList();
  QStringList signatures;
  for (const Signature& signature : document.is_open() ? document.model().signatures : std::vector<Signature>())
    signatures << qt(signature.key);
  return signatures;
}

bool wants_folder(const Setting& setting, const Settings& settings) {
  if (is_one_of(setting, keys::start_from, keys::background)) return true;
  // Further data is of the same sort as the training data.
  return is_one_of(setting, keys::val, keys::test, keys::keep_data) && settings.has(keys::data) &&
         QFileInfo(qt(settings.texts(keys::data).front())).isDir();
}

}  // namespace hone::ui
