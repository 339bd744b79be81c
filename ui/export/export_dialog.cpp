#include "ui/export/export_dialog.h"

#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <algorithm>
#include <map>

#include "engine/export/runtimes.h"
#include "engine/export/temperature.h"
#include "engine/format/bundle.h"
#include "engine/jobs/convert.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

const QStringList kExtensions{".tflite", ".circle", ".cc", ".task"};

}  // namespace

Path suggested_output(const Path& model) {
  return (is_own_model(model) ? last_folder() : model.parent_path()) /
         model.stem().concat("-tuned").concat(
             extension_of(model) == ".circle" || is_bundle(model) ? extension_of(model) : ".tflite");
}

ExportDialog::ExportDialog(Review& review, QWidget* parent, bool temperature)
    : QDialog(parent),
      review_(review),
      form_(new QFormLayout),
      title_(wrapped(label({}, Type::Title))),
      path_(named(new QLineEdit, tr("File"))),
      format_(choice(tr("Format"), {tr("TFLite (.tflite)"), tr("Circle (.circle)"), tr("C array (.cc and .h)"),
                                    tr("MediaPipe bundle (.task)")})),
      precision_(choice(tr("Precision"), {})),
      ports_(choice(qt(keys::ports.title), {})),
      float_layers_(named(new QLineEdit, qt(keys::float_layers.title))),
      runtime_(choice(qt(keys::runtime.title), {})),
      temperature_(choice(qt(keys::temperature.title), {tr("As the run has it")})),
      figures_{new Figure(tr("Original")), new Figure(tr("Tuned")), new Figure(tr("Written file"))},
      report_(named(wrapped(label(tr("Export reads the file back, scores it, and lists what differs from the "
                                     "deployed one."))),
                    tr("Export report"))),
      problem_(new Notice(tr("Export problem"))),
      bar_(progress_bar()),
      write_(button(tr("Export"), [this] { write(); })) {
  setWindowTitle(tr("Export"));
  size_dialog(this, 150, 170);
  for (const std::string& name : split_names(keys::precision.choices)) {
    precision_->addItem(name == "same" ? tr("As the original") : qt(name), qt(name));
  }
  ports_->addItem(tr("As the run has them"));
  for (const std::string& name : split_names(keys::ports.choices)) ports_->addItem(qt(name), qt(name));
  runtime_->addItem(tr("As the run or the format has it"));
  const std::vector<std::string> runtimes = split_names(keys::runtime.choices);
  for (size_t index = 0; index < runtimes.size(); ++index)
    runtime_->addItem(qt(runtime_title(static_cast<Runtime>(index))), qt(runtimes[index]));
  temperature_->addItem(tr("Fitted, so that the confidence is right"), "auto");
  temperature_->addItem(tr("None"), "1");
  temperature_->setCurrentIndex(temperature ? 1 : 0);
  float_layers_->setPlaceholderText(tr("auto, head or indices"));
  float_layers_->setToolTip(qt(keys::float_layers.help));
  const auto enable_fields = [this] {
    float_layers_->setEnabled(precision_->currentData().toString().startsWith("int"));
  };
  connect(precision_, &QComboBox::currentIndexChanged, this, enable_fields);
  enable_fields();
  QPushButton* browse = button(tr("Choose…"), [this] {
    const Path file =
        choose_output(this, tr("Export"), to_path(path_->text()), tr("Models (*.tflite *.circle *.cc *.task)"));
    if (!file.empty()) path_->setText(path_text(confirmed_ = file));
  });
  form_->addRow(tr("File"), row({{path_, 1}, {browse}}));
  form_->addRow(tr("Format"), format_);
  form_->addRow(tr("Precision"), precision_);
  for (QWidget* field : std::initializer_list<QWidget*>{float_layers_, ports_, runtime_, temperature_})
    form_->addRow(field->accessibleName(), field);
  write_->setProperty("primary", true);
  report_->setAlignment(Qt::AlignTop);
  report_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  setLayout(column({{title_},
                    {form_},
                    {row({{figures_[0], 1}, {figures_[1], 1}, {figures_[2], 1}})},
                    {scrolling(report_), 1},
                    {problem_},
                    {bar_},
                    {row({{}, {button(tr("Close"), [this] { reject(); })}, {write_}})}},
                   4, 3));
  write_->setDefault(true);

  connect(path_, &QLineEdit::textChanged, this, [this](const QString& text) {
    const auto format = kExtensions.indexOf(qt(extension_of(to_path(text))));
    if (format >= 0) format_->setCurrentIndex(static_cast<int>(format));
  });
  connect(format_, &QComboBox::activated, this, [this](int format) {
    path_->setText(path_text(to_path(path_->text()).replace_extension(to_path(kExtensions[format]))));
  });
  connect(&review, &Review::result_changed, this, &ExportDialog::show_run);
  connect(&worker_, &Worker::progressed, this, [this](const QString& activity, qint64 done, qint64 total) {
    show_progress(bar_, !activity.isEmpty(), done, total);
    write_->setEnabled(activity.isEmpty());
  });
  connect(&worker_, &Worker::failed, problem_, &Notice::show_text);
  if (const Run* run = review.current()) {
    path_->setText(path_text(suggested_output(run->settings.model)));
    precision_->setCurrentIndex(std::max(0, precision_->findData(qt(run->settings.text(keys::precision)))));
  }
  show_run();
}

void ExportDialog::show_run() {
  const auto& result = review_.result();
  if (const Run* run = review_.current()) title_->setText(tr("Export %1").arg(run_title(*run)));
  write_->setEnabled(result != nullptr);
  problem_->show_text(review_.problem());
  if (result) form_->setRowVisible(temperature_, takes_temperature(*result->task.problems.front()));
  if (result && result->task.spec.has_new_head()) figures_[0]->set_title(tr("Untrained head"));
  // The run's score is that of the file which it would write at its own precision.
  show_report(result ? ExportReport{.original = result->before.score,
                                    .written = result->after.score,
                                    .headline = result->task.headline()}
                     : ExportReport());
}

void ExportDialog::write() {
  if (!review_.current()) return;
  Path file = suggested_output(review_.current()->settings.model).parent_path() / to_path(path_->text().trimmed());
  if (!file.has_extension()) file += to_path(kExtensions[format_->currentIndex()]);
  if (file != confirmed_ && QFile::exists(path_text(file)) &&
      ask(this, tr("Replace %1?").arg(path_text(file.filename())), tr("A file of that name exists."),
          {tr("Replace")}) != 0) {
    return;
  }
  if (!review_.result()) return;
  problem_->show_text({});
  const std::map<const Setting*, QString> fields{
      {&keys::precision, precision_->currentData().toString()},
      {&keys::ports, ports_->currentData().toString()},
      {&keys::temperature, temperature_->currentData().toString()},
      {&keys::runtime, runtime_->currentData().toString()},
      {&keys::float_layers, float_layers_->isEnabled() ? float_layers_->text().trimmed() : QString()}};
  worker_.run(
      [result = review_.result(), file, fields](const Progress& progress) {
        Settings given;
        for (const auto& [setting, text] : fields) {
          if (!text.isEmpty()) given.set(*setting, text.toStdString());
        }
        given.check();
        return export_run(result->run, given, file, progress, &result->task);
      },
      [this, before = review_.result()->before.score, number = review_.result()->run.number](ExportReport report) {
        if (std::isnan(report.original.loss)) report.original = before;
        review_.note_export(number, report.layers);
        show_report(report);
      });
  write_->setEnabled(false);
}

void ExportDialog::show_report(const ExportReport& report) {
  const std::array scores{report.original, report.tuned, report.written};
  for (size_t index = 0; index < scores.size(); ++index) {
    const Score& score = scores[index];
    const QString measure = report.headline == "loss"
                                ? tr("loss")
                                : tr("%1; loss %2").arg(qt(metric_title(report.headline)), number_text(score.loss));
    figures_[index]->show_value(score_text(score, report.headline), std::isnan(score.loss) ? QString() : measure);
  }
  if (report.files.empty()) return;
  QStringList text;
  for (const Path& file : report.files) text << tr("Wrote %1").arg(path_text(file));
  if (report.written.measured()) {
    text << QString()
         << tr("On %1: %2.")
                .arg(qt(describe_basis(report.basis.value_or(Basis::Validation), report.samples)),
                     qt(describe_score(report.written, report.headline, report.samples)));
    if (!report.caveat.empty()) text << QString() << qt(report.caveat);
    if (report.retention) text << QString() << lines(describe_retention(*report.retention));
  }
  for (const std::string& note : report.remarks.lines()) text << QString() << qt(note);
  if (const auto& result = review_.result(); result && !report.layers.empty()) {
    std::vector<LayerError> worst = report.layers;
    std::ranges::sort(worst, std::greater(), &LayerError::error);
    text << QString()
         << tr("The layers furthest from the float model. Colour the graph by quantization error for all.");
    for (const LayerError& layer : std::span(worst).first(std::min<size_t>(3, worst.size()))) {
      text << QString("•  %1 #%2: %3")
                  .arg(operator_title(result->graph.operations[layer.operation]), QString::number(layer.operation),
                       percent_text(layer.error));
    }
  }
  text << QString()
       << (report.differences.empty() ? tr("Nothing differs from the deployed file.")
                                      : tr("What differs from the deployed file:"));
  for (const std::string& difference : report.differences) text << "•  " + qt(difference);
  report_->setText(text.join('\n'));
}

}  // namespace hone::ui
