#include "ui/map/map_view.h"

#include <QComboBox>
#include <set>

#include "engine/jobs/examine/sample_map.h"
#include "engine/model/error.h"
#include "ui/data/sample_picture.h"
#include "ui/map/map_canvas.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

enum MapColour { ByClass, BySplit, ByMistake };

}  // namespace

MapView::MapView(const Document& document, const Review& review, SampleScores& scores)
    : document_(document),
      review_(review),
      scores_(scores),
      model_(choice(tr("Features of"), {tr("Before tuning"), tr("After tuning")})),
      colour_(choice(tr("Colour the map"), {tr("By class"), tr("By split"), tr("By mistake")})),
      canvas_(new MapCanvas([this](size_t dot) { return describe(dot); })) {
  setLayout(column({{row({{model_}, {colour_}, {}}, 1, 1)}, {canvas_, 1}}, 0, 0));
  connect(model_, &QComboBox::currentIndexChanged, this, &MapView::changed);
  connect(colour_, &QComboBox::currentIndexChanged, this, &MapView::changed);
  connect(canvas_, &MapCanvas::lasso_changed, this, &MapView::changed);
  connect(&worker_, &Worker::failed, this, [this](const QString& message) {
    state_ = message;
    Q_EMIT changed();
  });
}

bool MapView::still_holds() const {
  if (task_ == mapped_) return true;
  const size_t before = mapped_->train.size() + mapped_->validation.size();
  return task_->train.normalization == mapped_->train.normalization &&
         task_->train.size() + task_->validation.size() <= before;
}

void MapView::want_places() {
  const bool tuned = model_->currentIndex() == 1;
  const std::shared_ptr<const RunResult> result =
      tuned && review_.result() && review_.result()->scored() ? review_.result() : nullptr;
  const std::shared_ptr<const void> source = tuned ? std::shared_ptr<const void>(result) : task_->train.dataset;
  if (source && source == source_ && (tuned || still_holds())) return;
  source_ = source;
  mapped_ = task_;
  worker_.cancel();
  places_.clear();
  canvas_->drop_lasso();
  state_ = source ? tr("Laying out the map…") : tr("There is no tuned model yet. Press Train.");
  if (!source) return;
  worker_.run(
      [result, own = task_](const Progress& progress) {
        const Task& task = result ? result->task : *own;
        std::map<std::string, QPointF> places;
        for (const MapPlace& place : map_samples(task, result ? result->graph : task.model.graph(), progress))
          places[sample_key(task, {place.validates ? Part::Validation : Part::Training, place.sample})] = {place.x,
                                                                                                           place.y};
        return places;
      },
      [this](std::map<std::string, QPointF> places) {
        places_ = std::move(places);
        state_ = tr("The run has no such answers for these samples.");
        Q_EMIT changed();
      });
}

int MapView::mark_of(const Task& task, const SampleEntry& entry) const {
  if (colour_->currentIndex() == BySplit) return entry.part == Part::Validation;
  const std::span<const int> classes = examples_of(task, entry.part).classes();
  if (colour_->currentIndex() == ByClass) return classes.empty() ? 0 : std::max(0, classes[entry.index]);
  const SampleResult* result = scores_.find(task, entry);
  return result && !std::isnan(result->merit) ? result->merit < 1 : kNone;
}

std::vector<SampleEntry> MapView::narrow(std::vector<SampleEntry> entries) {
  task_ = document_.task();
  want_places();
  if (const QSignalBlocker blocker(colour_); colour_->currentIndex() == ByClass && task_->train.classes().empty())
    colour_->setCurrentIndex(BySplit);
  const QString waiting = colour_->currentIndex() == ByMistake ? scores_.want() : QString();
  const auto caught = [&](const std::string& key) {
    const auto place = places_.find(key);
    return canvas_->lasso().isEmpty() ||
           (place != places_.end() && canvas_->lasso().containsPoint(place->second, Qt::WindingFill));
  };
  std::erase_if(entries, [&](const SampleEntry& entry) { return !caught(sample_key(*task_, entry)); });
  std::set<std::string> strong;
  for (const SampleEntry& entry : entries) strong.insert(sample_key(*task_, entry));
  std::vector<Dot> dots;
  dotted_.clear();
  for (const Part part : {Part::Training, Part::Validation}) {
    for (const int index : examples_of(*task_, part).indices) {
      const auto place = places_.find(sample_key(*task_, {part, index}));
      const int mark = place == places_.end() ? kNone : mark_of(*task_, {part, index});
      if (mark == kNone) continue;
      dots.push_back({place->second, mark, !strong.contains(place->first)});
      dotted_.push_back({part, index});
    }
  }
  const QList<QStringList> legends{{}, {tr("training"), tr("validation")}, {tr("right"), tr("wrong")}};
  canvas_->show_dots(std::move(dots), legends[colour_->currentIndex()], waiting.isEmpty() ? state_ : waiting);
  return entries;
}

std::pair<QImage, QString> MapView::describe(size_t dot) const {
  const SampleEntry& entry = dotted_[dot];
  const Examples& examples = examples_of(*task_, entry.part);
  const QString caption = target_text(*task_, entry) + '\n' + qt(examples.dataset->name(entry.index));
  try {
    const bool row = !examples.dataset->feature_names.empty() && examples.dataset->rows.empty();
    return {row ? QImage() : sample_image(examples, entry.index), caption};
  } catch (const Error&) {
    return {{}, caption};
  }
}

}  // namespace hone::ui
