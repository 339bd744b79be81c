#include "ui/data/sample_preview.h"

#include "ui/data/sample_picture.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

constexpr int kSide = 28 * kGrid;
constexpr int kVariantSide = (kSide - kGrid) / 2;

struct Preview {
  QImage picture;
  std::vector<QImage> variants;
  float low = 0;
  float high = 0;
};

void show_image(QLabel* place, const QImage& image, int side) {
  const int pixels = qRound(side * place->devicePixelRatio());
  QPixmap scaled =
      QPixmap::fromImage(image).scaled(pixels, pixels, Qt::KeepAspectRatio,
                                       image.width() > pixels ? Qt::SmoothTransformation : Qt::FastTransformation);
  scaled.setDevicePixelRatio(place->devicePixelRatio());
  place->setPixmap(scaled);
}

}  // namespace

SamplePreview::SamplePreview()
    : picture_(named(label(), tr("Sample as the model receives it"))),
      facts_(named(wrapped(muted_label()), tr("Input values"))),
      augmentation_(muted_label({}, Type::Heading)) {
  for (QLabel*& variant : variants_) variant = named(label(), tr("Augmented sample"));
  setLayout(column({{muted_label(tr("Model input"), Type::Heading)},
                    {picture_},
                    {facts_},
                    {augmentation_},
                    {row({{variants_[0]}, {variants_[1]}}, 0, 1)},
                    {row({{variants_[2]}, {variants_[3]}}, 0, 1)},
                    {}},
                   2, 1));
  connect(&worker_, &Worker::failed, facts_, &QLabel::setText);
}

void SamplePreview::show_sample(const std::shared_ptr<const Task>& task, const SampleEntry& entry) {
  const auto work = [task, entry](const Progress&) {
    Examples examples = examples_of(*task, entry.part);
    examples.augmentation = task->train.augmentation;
    Preview preview{sample_image(examples, entry.index, blue_first(*task))};
    for (size_t seed = 0; seed < kVariants && examples.augmentation.any(); ++seed) {
      preview.variants.push_back(
          sample_image(examples, entry.index, blue_first(*task), Random(entry.index).fork(seed)));
    }
    std::vector<float> values(elements(examples.dataset->inputs->shape()));
    examples.read(entry.index, {}, values);
    preview.low = std::ranges::min(values);
    preview.high = std::ranges::max(values);
    return preview;
  };
  worker_.run(work, [this, task](const Preview& preview) {
    show_image(picture_, preview.picture, kSide);
    facts_->setText(tr("%1\nvalues %2 to %3")
                        .arg(shape_text(task->train.dataset->inputs->shape()), number_text(preview.low),
                             number_text(preview.high)));
    augmentation_->setText(preview.variants.empty() ? tr("No augmentation") : tr("Augmented"));
    for (size_t index = 0; index < kVariants; ++index) {
      variants_[index]->clear();
      if (index < preview.variants.size()) show_image(variants_[index], preview.variants[index], kVariantSide);
    }
  });
}

}  // namespace hone::ui
