#include "engine/jobs/detections.h"

#include "engine/data/box_writer.h"
#include "engine/data/csv_writer.h"

namespace hone {

Bytes detection_file(const Task& task, bool as_coco, const Progress& progress) {
  const Dataset& dataset = *task.train.dataset;
  BoxedPhotos found{task.classes(), std::vector<std::optional<Boxes>>(dataset.size())};
  std::string table = "sample,class,score,left,top,right,bottom\n";
  const std::vector<Prediction> answers = answers_for(task, *task.problems.front(), task.train, progress);
  for (size_t place = 0; place < answers.size(); ++place) {
    const int sample = task.train.indices[place];
    const Photo& photo = dataset.photos[sample];
    Boxes& boxes = found.photos[sample].emplace(std::get<Boxes>(answers[place]));
    for (Box& box : boxes.list) {
      box = box.relative_to(photo.frame).clipped({});
      if (as_coco) continue;
      const Box pixels = box.within({0, 0, static_cast<float>(photo.width), static_cast<float>(photo.height)});
      table += fmt::format("{},{},{},{:.2f},{:.2f},{:.2f},{:.2f}\n", csv_cell(dataset.name(sample)),
                           csv_cell(found.names[box.label]), box.score, pixels.left, pixels.top, pixels.right,
                           pixels.bottom);
    }
  }
  return as_coco ? coco_predictions(dataset, found, task.train.indices) : to_bytes(table);
}

}  // namespace hone
