#include "ui/data/sample_filter.h"

#include <QComboBox>
#include <QSlider>
#include <algorithm>

#include "engine/setup/load_data.h"
#include "ui/data/sample_picture.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

enum Shown { All, OnlyTraining, OnlyValidation, Mistakes, Excluded, Unreadable, Suspects, Duplicates, Outliers };
enum SampleOrder { AsFound, LargestLoss, LeastSure, Surest };

bool shows_class(const Examples& examples, int sample, int output) {
  if (output == kNone) return true;
  if (!has_boxes(examples)) return examples.classes()[sample] == output;
  return examples.problems.front()->count_classes(examples.targets.front(), {&sample, 1})[output] > 0;
}

}  // namespace

SampleFilter::SampleFilter(SampleScores& scores)
    : scores_(scores),
      shown_(choice(tr("Show"), {tr("All"), tr("Training"), tr("Validation"), tr("Mistakes"), tr("Excluded"),
                                 tr("Skipped"), tr("Suspects"), tr("Duplicates"), tr("Outliers")})),
      order_(choice(tr("Order"), {tr("As found"), tr("Largest loss"), tr("Least sure"), tr("Surest")})),
      limit_(named(new QSlider(Qt::Horizontal), tr("Limit"))),
      limit_text_(named(muted_label({}, Type::Body), tr("The limit"))),
      limit_bar_(panel(row({{limit_, 1}, {limit_text_, 1}}, 1))) {
  limit_->setRange(0, 100);
  limit_bar_->hide();
  setLayout(row({{shown_}, {order_}}, 0, 1));
  connect(&audit_, &AuditList::changed, this, &SampleFilter::changed);
  connect(&scores, &SampleScores::changed, this, &SampleFilter::changed);
  connect(limit_, &QSlider::valueChanged, this, &SampleFilter::changed);
  connect(shown_, &QComboBox::currentIndexChanged, this, [this](int shown) {
    if (shown < Suspects) audit_.forget();
    Q_EMIT changed();
  });
  connect(order_, &QComboBox::currentIndexChanged, this, [this](int order) {
    const QSignalBlocker blocker(limit_);
    limit_->setValue(order == LeastSure ? 100 : 0);
    limit_bar_->setVisible(order != AsFound);
    Q_EMIT changed();
  });
}

bool SampleFilter::shows_skipped() const { return shown_->currentIndex() == Unreadable; }

std::vector<SampleEntry> SampleFilter::entries(const std::shared_ptr<const Setup>& task, int output) {
  shown_->setItemText(Unreadable, tr("Skipped (%1)").arg(task->train.dataset->skipped.size()));
  if_none_ = tr("There are none.");
  std::vector<SampleEntry> entries = shown_entries(task, output);
  if (order_->currentIndex() != AsFound || shown_->currentIndex() == Mistakes) order_by_score(*task, entries);
  return entries;
}

std::vector<SampleEntry> SampleFilter::shown_entries(const std::shared_ptr<const Setup>& task, int output) {
  const int shown = shown_->currentIndex();
  const Dataset& dataset = *task->train.dataset;
  std::vector<SampleEntry> entries;
  if (shown >= Suspects) {
    audit_.want(task);
    if_none_ = audit_.state();
    entries = shown == Suspects     ? audit_.suspects(*task)
              : shown == Duplicates ? audit_.duplicates(*task)
                                    : audit_.outliers(*task);
    std::erase_if(entries,
                  [&](const SampleEntry& entry) { return !shows_class(task->train, entry.index, output); });
    return entries;
  }
  for (const Part part : {Part::Training, Part::Validation}) {
    if (shown != All && shown != Mistakes && shown != (part == Part::Training ? OnlyTraining : OnlyValidation))
      continue;
    const Examples& examples = examples_of(*task, part);
    for (const int index : examples.indices) {
      if (shows_class(examples, index, output)) entries.push_back({part, index});
    }
  }
  for (const int index : task->train.targets.front().unlabelled) {
    if (shown == All && output == kNone && !is_excluded(task->settings.edits, dataset, index))
      entries.push_back({Part::Excluded, index, tr("not labelled")});
  }
  if (task->validation.dataset == task->train.dataset) std::ranges::sort(entries, {}, &SampleEntry::index);
  for (int index = 0; shown == Excluded && index < std::ssize(dataset); ++index) {
    if (is_excluded(task->settings.edits, dataset, index)) entries.push_back({Part::Excluded, index});
  }
  return entries;
}

void SampleFilter::order_by_score(const Task& task, std::vector<SampleEntry>& entries) {
  if (const QString waiting = scores_.want(); !waiting.isEmpty()) if_none_ = waiting;
  const int order = order_->currentIndex();
  const bool by_confidence = order == LeastSure || order == Surest;
  std::vector<std::pair<float, SampleEntry>> scored;
  float largest = by_confidence ? 1 : 0;
  for (SampleEntry& entry : entries) {
    const SampleResult* result = scores_.find(task, entry);
    const bool mistakes = shown_->currentIndex() == Mistakes;
    if (result && mistakes && std::isnan(result->merit))
      if_none_ = tr("These answers are neither right nor wrong. Order all by their loss.");
    if (!result || (mistakes && !(result->merit < 1))) continue;
    if (by_confidence && result->chances.empty())
      if_none_ = tr("This kind of model gives no confidence for a whole sample.");
    const float value = !by_confidence            ? result->loss
                        : result->chances.empty() ? NAN
                                                  : result->chances.front().probability;
    if (!std::isfinite(value)) continue;
    entry.detail = by_confidence ? tr("%1 sure").arg(percent_text(value)) : tr("loss %1").arg(number_text(value));
    scored.emplace_back(value, entry);
    largest = std::max(largest, value);
  }
  const float limit = order == AsFound ? 0 : largest * (static_cast<float>(limit_->value()) / 100);
  limit_text_->setText(order == LeastSure ? tr("At most %1 sure").arg(percent_text(limit))
                       : order == Surest  ? tr("At least %1 sure").arg(percent_text(limit))
                                          : tr("A loss of at least %1").arg(number_text(limit)));
  const float sign = order == LeastSure ? 1 : -1;
  if (order != AsFound) std::ranges::stable_sort(scored, {}, [sign](const auto& one) { return sign * one.first; });
  entries.clear();
  for (const auto& [value, entry] : scored) {
    if (sign * value <= sign * limit) entries.push_back(entry);
  }
}

}  // namespace hone::ui
