#pragma once

#include <QWidget>

#include "ui/data/sample_scores.h"

class QComboBox;

namespace hone::ui {

class MapCanvas;

/// The document's samples in two dimensions, by the features of the model before or after tuning.
class MapView : public QWidget {
  Q_OBJECT

 public:
  MapView(const Document& document, const Review& review, SampleScores& scores);

  /// Shows these samples strongly and the others faintly, and returns those of them that are in any lasso.
  std::vector<SampleEntry> narrow(std::vector<SampleEntry> entries);

 Q_SIGNALS:
  void changed();

 private:
  /// Starts laying out the map, unless the one that is wanted is there or under way.
  void want_places();
  /// Whether the map of an earlier task serves the present one too.
  bool still_holds() const;
  int mark_of(const Task& task, const SampleEntry& entry) const;
  std::pair<QImage, QString> describe(size_t dot) const;

  const Document& document_;
  const Review& review_;
  SampleScores& scores_;
  QComboBox* model_;
  QComboBox* colour_;
  MapCanvas* canvas_;
  /// What the places are of: the data, or a run's result. They outlast edits, so that the map stays as it is.
  std::shared_ptr<const void> source_;
  std::map<std::string, QPointF> places_;  ///< By sample_key().
  std::shared_ptr<const Task> mapped_;
  QString state_;
  std::shared_ptr<const Task> task_;
  std::vector<SampleEntry> dotted_;  ///< Of that task, for each dot.
  Worker worker_;
};

}  // namespace hone::ui
