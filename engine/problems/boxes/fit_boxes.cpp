// Decides what a detector's spec leaves open: its anchors, its classes and its limit.
#include <numeric>

#include "engine/data/boxes.h"
#include "engine/data/labels.h"
#include "engine/data/readers/boxes/anchor_file.h"
#include "engine/data/split.h"
#include "engine/data/text.h"
#include "engine/format/metadata.h"
#include "engine/model/error.h"
#include "engine/problems/boxes/box_problem.h"
#include "engine/problems/class_outputs.h"

namespace hone {
namespace {

/// Anchors that all have the size 1 are BlazeFace's, whose codes are plain pixels. Any others are an SSD's.
Anchors anchors_from_file(const Path& file, const Plan& plan) {
  Anchors anchors{read_anchor_file(file)};
  for (size_t at = 0; at < anchors.values.size(); ++at) {
    if (at % 4 >= 2 && anchors.values[at] != 1) return anchors;
  }
  const auto width = static_cast<float>(picture_size(plan).first);
  const auto height = static_cast<float>(picture_size(plan).second);
  return {anchors.values, {width, height, width, height}, true, false};
}

std::optional<Anchors> choose_anchors(Fitting& fitting) {
  if (!find_raw_ssd(fitting.plan(), {})) return std::nullopt;
  if (const std::optional<Path> file = fitting.decisions.obey(keys::anchors))
    return anchors_from_file(*file, fitting.plan());
  return fitting.given().earlier ? fitting.given().earlier->anchors : read_anchor_metadata(fitting.model());
}

/// A list may begin with the background, which is no class.
std::vector<std::string> known_labels(const KnownNames& names, const Detector& detector) {
  std::vector<std::string> labels = names.for_outputs(detector.classes);
  if (labels.empty()) labels = names.for_outputs(detector.classes + 1);
  const bool one_more = std::ssize(labels) == detector.classes + 1;
  if (one_more && (folded(labels.front()).find("background") != std::string::npos || labels.front() == "???" ||
                   (!names.given && detector.first_class() == 1)))
    labels.erase(labels.begin());
  return names.given || std::ssize(labels) == detector.classes ? labels : std::vector<std::string>();
}

/// For each of the data's classes, the scores that the untouched model gives each of its own at their objects.
std::vector<std::vector<double>> votes_for_boxes(const Fitting& fitting, const Detector& detector,
                                                 const BoxedPhotos& boxed, size_t classes) {
  std::vector<std::vector<double>> votes(classes, std::vector<double>(std::max<size_t>(classes, detector.classes)));
  std::vector<int> samples(boxed.photos.size());
  std::iota(samples.begin(), samples.end(), 0);
  for (const int sample : some_of(samples, 24)) {
    std::vector<float> values;
    for (const int tensor : detector.tensors())
      std::ranges::copy(fitting.given().run(tensor, {sample}), std::back_inserter(values));
    const Box frame = photo_frame(*fitting.given().datasets.front(), sample);
    for (const Box& found : detector.detect(values.data())) {
      for (const Box& object : boxed.photos[sample].value_or(Boxes()).list)
        votes[object.label][found.label] += found.score * iou(found, object.within(frame));
    }
  }
  return votes;
}

void warn_of_limit(const Detector& detector, const BoxedPhotos& boxed, const OutputSpec& spec, Remarks& remarks) {
  const size_t limit = spec.max_detections > 0 ? spec.max_detections : detector.suppression.most;
  size_t crowded = 0;
  size_t most = 0;
  for (const std::optional<Boxes>& photo : boxed.photos) {
    crowded += photo && photo->list.size() > limit;
    most = std::max(most, photo ? photo->list.size() : 0);
  }
  if (crowded == 0) return;
  remarks.warn("{} of the {} photos hold more than the {} objects that {}, up to {}. {} raises that limit.",
               crowded, boxed.photos.size(), limit, detector.suppresses ? "the file may report" : "Hone reports",
               most, keys::max_detections.with(std::to_string(std::max<size_t>(100, 2 * most))));
}

/// The model's own classes that no training photo has a box of. They are to stay as they are, unless the user says
/// no.
void choose_unboxed(Fitting& fitting, const Detector& detector, const BoxedPhotos& boxed, OutputSpec& spec) {
  const int known = spec.new_head ? spec.new_head->kept : detector.classes;
  std::vector<int> unboxed(known);
  std::iota(unboxed.begin(), unboxed.end(), 0);
  for (size_t sample = 0; sample < boxed.photos.size(); ++sample) {
    const Dataset& dataset = *fitting.given().datasets.front();
    const auto edit = fitting.edits.find(dataset.name(sample));
    const bool trains = (dataset.parts.empty() || dataset.parts[sample] == DataPart::Training) &&
                        (edit == fitting.edits.end() || !edit->second.empty());
    for (const Box& box : trains ? boxed.photos[sample].value_or(Boxes()).list : std::vector<Box>())
      std::erase(unboxed, spec.class_outputs.at(boxed.names[box.label]));
  }
  if (unboxed.empty() || boxed.names.empty()) return;
  if (fitting.decisions.given()[keys::preserve] != 0) {
    spec.unboxed = unboxed;
  } else {
    fitting.decisions.warn("{} of the model's classes have no box, so with {} it will unlearn them.",
                           unboxed.size(), keys::preserve.with("0"));
  }
}

void fit_boxed_classes(Fitting& fitting, const Detector& detector, OutputSpec& spec) {
  const std::vector<const Dataset*>& datasets = fitting.given().datasets;
  const BoxedPhotos boxed = datasets.empty() ? BoxedPhotos() : edited_boxes(*datasets.front(), fitting.edits);
  std::vector<std::string> names = boxed.names;
  if (datasets.size() > 1) {
    std::ranges::copy_if(edited_boxes(*datasets.back(), {}).names, std::back_inserter(names),
                         [&](const std::string& name) { return find_label(boxed.names, name) == kNone; });
  }
  require(!names.empty() || datasets.empty() || fitting.given().may_edit,
          "the photos have no boxes. Give a folder that also holds their Pascal VOC, COCO or YOLO files");
  const auto resizable = [&](int head) { return fitting.model().graph().operations[head].type == "CONV_2D"; };
  fit_detected_classes(fitting, names,
                       {detector.classes, std::ranges::all_of(detector.class_heads, resizable),
                        known_labels(fitting.given().names, detector),
                        [&] { return votes_for_boxes(fitting, detector, boxed, names.size()); }},
                       spec);
  warn_of_limit(detector, boxed, spec, fitting.decisions);
  if (fitting.given().may_edit) choose_unboxed(fitting, detector, boxed, spec);
}

bool recognise_boxes(const Fitting& fitting) {
  const Settings& given = fitting.decisions.given();
  if (fitting.annotation()) return fitting.annotation()->box_names.has_value();
  if (fitting.given().position > 0 || !fitting.given().photos || given.has(keys::loss) || given.has(keys::loss_at))
    return false;
  const std::optional<Detector> detector = find_detector(fitting.plan());
  return detector && detector->distinct &&
         (!lacks_anchors(*detector) || !fitting.given().datasets.empty() || given.has(keys::anchors) ||
          read_anchor_metadata(fitting.model()));
}

void fit_boxes(Fitting& fitting, OutputSpec& spec) {
  Decisions& decisions = fitting.decisions;
  require(!decisions.given().has(keys::loss_at), "a detector's losses attach to its boxes and scores. Leave out {}",
          keys::loss_at);
  spec.anchors = choose_anchors(fitting);
  spec.max_detections = decisions.obey(keys::max_detections).value_or(0);
  const Detector detector = require_detector(fitting.plan(), spec.anchors);
  decisions.note("The model is a detector: {}, with {} candidates.", detector.family, detector.rows());
  fit_boxed_classes(fitting, detector, spec);
  if (detector.pads && !fitting.given().datasets.empty() && !decisions.given().has(keys::resize)) {
    decisions.warn(
        "Photos are stretched to the input, but programs for such models often pad them. If yours does, give {}.",
        keys::resize.with("pad"));
  }
  if (detector.landmarks > 0 && fitting.given().may_edit && decisions.given()[keys::train] != "head") {
    decisions.warn("Boxes say nothing of the model's {} landmarks, so training moves them astray. {} keeps them.",
                   detector.landmarks / 2, keys::train.with("head"));
  }
}

}  // namespace

ProblemKind boxes_problem() {
  return {.name = "boxes",
          .recognises = recognise_boxes,
          .fit = fit_boxes,
          .make = make_box_problem,
          .replace_head = replace_detector_classes,
          .adapt = adapt_detector,
          .whole_model = true};
}

}  // namespace hone
