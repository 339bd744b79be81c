#include "ui/data/sample_preview.h"

#include <QListWidget>
#include <QPushButton>
#include <algorithm>

#include "engine/data/sound/sounds.h"
#include "engine/model/error.h"
#include "ui/data/prediction_text.h"
#include "ui/data/sample_picture.h"
#include "ui/sound/spectrogram.h"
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
  std::map<int, double> mask;
};

}  // namespace

SamplePreview::SamplePreview()
    : title_(muted_label({}, Type::Heading)),
      picture_(named(label(), tr("Sample as the model receives it"))),
      facts_(named(wrapped(muted_label()), tr("Input values"))),
      mask_(named(new QListWidget, tr("Classes in the mask"))),
      augmentation_(muted_label({}, Type::Heading)),
      play_(button(tr("Play"), [this] { play({}); })),
      play_augmented_(named(button(tr("Play"), [this] { play(Random(index_).fork(plays_++ % kVariants)); }),
                            tr("Play Augmented"))),
      sound_problem_(named(wrapped(muted_label()), tr("Sound problem"))) {
  for (QWidget* control : std::initializer_list<QWidget*>{play_, play_augmented_, sound_problem_}) control->hide();
  for (QLabel*& variant : variants_) variant = named(label(), tr("Augmented sample"));
  mask_->setFont(ui::font(Type::Small));
  mask_->setIconSize({10, 10});
  mask_->setSelectionMode(QListWidget::NoSelection);
  mask_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  mask_->viewport()->setBackgroundRole(QPalette::Window);
  mask_->hide();
  setLayout(column({{title_},
                    {picture_},
                    {facts_},
                    {play_},
                    {sound_problem_},
                    {mask_},
                    {augmentation_},
                    {play_augmented_},
                    {row({{variants_[0]}, {variants_[1]}}, 0, 1)},
                    {row({{variants_[2]}, {variants_[3]}}, 0, 1)},
                    {}},
                   2, 1));
  connect(&worker_, &Worker::failed, facts_, &QLabel::setText);
}

void SamplePreview::show_mask(const Task& task, const std::map<int, double>& shares) {
  mask_->clear();
  for (const auto& [number, share] : shares) {
    const std::vector<std::string>& names = task.spec.outputs.front().names;
    const QString name = names.empty() ? tr("Class %1").arg(number) : qt(names[number]);
    auto* item = new QListWidgetItem(name + ", " + percent_text(share), mask_);
    item->setData(Qt::DecorationRole, run_colour(number));
    item->setToolTip(plain_tip(tr("%1 in the mask. The model receives the photo without the tint.").arg(name)));
  }
  mask_->setFixedHeight(mask_->count() * mask_->sizeHintForRow(0));
  mask_->setVisible(!shares.empty());
}

void SamplePreview::play(const std::optional<Random>& random) {
  try {
    sound_problem_->setText(loudspeaker_.play(sound_of(examples_, index_, random),
                                              examples_.dataset->sounds->hearing().front_end.rate));
  } catch (const Error& error) {
    sound_problem_->setText(qt(error.what()));
  }
  sound_problem_->setVisible(!sound_problem_->text().isEmpty());
}

void SamplePreview::show_sample(const std::shared_ptr<const Task>& task, const SampleEntry& entry) {
  examples_ = examples_of(*task, entry.part);
  const bool sound = examples_.dataset->has_clips();
  // A transform of sound belongs to its own clips.
  examples_.augmentation =
      sound ? Augmentation(task->train.augmentation.names(), *examples_.dataset) : task->train.augmentation;
  index_ = entry.index;
  plays_ = 0;
  title_->setText(sound ? tr("Spectrogram") : tr("Model input"));
  play_->setVisible(sound);
  play_augmented_->setVisible(sound && examples_.augmentation.any());
  const auto work = [examples = examples_, entry](const Progress&) {
    Preview preview{sample_image(examples, entry.index)};
    for (size_t seed = 0; seed < kVariants && examples.augmentation.any(); ++seed) {
      preview.variants.push_back(sample_image(examples, entry.index, Random(entry.index).fork(seed)));
    }
    std::vector<float> values(elements(examples.dataset->inputs->shape()));
    examples.read(entry.index, {}, values);
    preview.low = std::ranges::min(values);
    preview.high = std::ranges::max(values);
    if (has_masks(examples)) preview.mask = class_shares(std::get<Mask>(examples.truth(0, entry.index)));
    preview.mask.erase(0);
    return preview;
  };
  worker_.run(work, [this, task](const Preview& preview) {
    show_image(picture_, preview.picture, kSide);
    facts_->setText(tr("%1\nvalues %2 to %3")
                        .arg(shape_text(task->train.dataset->inputs->shape()), number_text(preview.low),
                             number_text(preview.high)));
    show_mask(*task, preview.mask);
    augmentation_->setText(preview.variants.empty() ? tr("No augmentation") : tr("Augmented"));
    for (size_t index = 0; index < kVariants; ++index) {
      variants_[index]->clear();
      if (index < preview.variants.size()) show_image(variants_[index], preview.variants[index], kVariantSide);
    }
  });
}

}  // namespace hone::ui
