#include "ui/setup/setup_panel.h"

#include <QFormLayout>
#include <QPushButton>
#include <QScrollArea>
#include <QTimer>
#include <QToolButton>
#include <algorithm>

#include "engine/data/readers/tables/table_reader.h"
#include "engine/data/text.h"
#include "engine/jobs/proposal.h"
#include "ui/document/document.h"
#include "ui/setup/field_rules.h"
#include "ui/setup/setting_field.h"
#include "ui/storage/storage.h"
#include "ui/style/dialogs.h"
#include "ui/style/text.h"
#include "ui/style/widgets.h"

namespace hone::ui {
namespace {

constexpr const Setting* kBasic[]{&keys::data,    &keys::input_range, &keys::train, &keys::recipe, &keys::optimizer,
                                  &keys::peak_lr, &keys::epochs,      &keys::batch, &keys::device};

/// A part of Advanced. It has the settings from its first to that of the next, in their order.
struct Section {
  const Setting* first;
  const char* title;
};

constexpr Section kSections[]{{&keys::data, QT_TR_NOOP("Targets and validation")},
                              {&keys::test, QT_TR_NOOP("Test data and old data")},
                              {&keys::labels, QT_TR_NOOP("Names and scaling")},
                              {&keys::features, QT_TR_NOOP("Tables and lists")},
                              {&keys::resize, QT_TR_NOOP("Photos")},
                              {&keys::layout, QT_TR_NOOP("Layout")},
                              {&keys::front_end, QT_TR_NOOP("Sound")},
                              {&keys::augment, QT_TR_NOOP("Loading")},
                              {&keys::train, QT_TR_NOOP("Classes")},
                              {&keys::max_detections, QT_TR_NOOP("Detector")},
                              {&keys::precision, QT_TR_NOOP("The written file")},
                              {&keys::signature, QT_TR_NOOP("Graph")},
                              {&keys::recipe, QT_TR_NOOP("Loss")},
                              {&keys::optimizer, QT_TR_NOOP("Steps")},
                              {&keys::device, QT_TR_NOOP("Machine")}};

QFormLayout* new_form() {
  auto* form = new QFormLayout;
  form->setContentsMargins({});
  form->setSpacing(kGrid);
  return form;
}

/// Makes `heading` open and close `content`.
QLayout* folding(QToolButton* heading, QWidget* content) {
  heading->setText(heading->accessibleName());
  heading->setToolTip({});
  heading->setFont(font(Type::Strong));
  heading->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  content->hide();
  QObject::connect(heading, &QToolButton::clicked, content, [=] {
    content->setVisible(content->isHidden());
    heading->setIcon(icon(content->isHidden() ? "right" : "down"));
  });
  return column({{row({{heading}, {}})}, {content}}, 0, 1);
}

}  // namespace

SetupPanel::SetupPanel(Document& document, QAction* probe)
    : document_(document),
      data_(wrapped(label())),
      summary_(named(wrapped(muted_label()), tr("Data summary"))),
      stages_(wrapped(muted_label())),
      notes_(named(wrapped(muted_label()), tr("Decisions"))),
      problem_(new Notice(tr("Setup problem"))),
      cost_(named(wrapped(label({}, Type::Strong)), tr("Cost"))),
      weights_(named(wrapped(muted_label()), tr("Trained weights"))),
      choose_folder_(button(tr("Folder…"), [this] { choose_data(true); })),
      advanced_(icon_button("right", tr("Advanced"))) {
  QFormLayout* data = new_form();
  add_field(data, keys::input_range);
  QFormLayout* columns = new_form();
  add_field(columns, keys::targets);
  add_field(columns, keys::features);
  columns_ = panel(columns);
  range_ = panel(data);
  QFormLayout* sound = new_form();
  add_field(sound, keys::front_end);
  sound_ = panel(sound);
  QFormLayout* trigger = new_form();
  add_field(trigger, keys::positive);
  trigger_ = panel(trigger);
  QFormLayout* training = new_form();
  add_field(training, keys::train);
  for (const Setting* setting : std::span(kBasic).subspan(3)) add_field(training, *setting);
  QToolButton* find_rate = action_button(probe);
  find_rate->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  QBoxLayout* content =
      column({{column({{label(tr("Data"), Type::Title)}, {data_}, {summary_}}, 0, 1)},
              {row({{choose_folder_, 1}, {button(tr("File…"), [this] { choose_data(false); }), 1}}, 0, 1)},
              {column({{columns_}, {range_}, {sound_}, {trigger_}}, 0, 1)},
              {label(tr("Training"), Type::Title)},
              {training},
              {stages_},
              {column({{row({{find_rate}, {}})},
                       {folding(icon_button("right", tr("What Hone decided")), notes_)},
                       {folding(advanced_, advanced_form())}},
                      0, 0)},
              {}});
  content->setContentsMargins(3 * kGrid, 0, 3 * kGrid, 0);
  setLayout(column({{scrolling(panel(content)), 1}, {column({{problem_}, {cost_}, {weights_}}, 3, 1)}}, 0, 0));

  connect(&document, &Document::settings_changed, this, [this] {
    refusal_.clear();
    refresh();
  });
  connect(&document, &Document::task_changed, this, &SetupPanel::refresh);
  connect(&document, &Document::cost_changed, this, &SetupPanel::show_cost);
  connect(&document, &Document::plan_changed, this, &SetupPanel::show_cost);
  connect(&document, &Document::plan_changed, this, &SetupPanel::refresh);
}

void SetupPanel::add_field(QFormLayout* form, const Setting& setting) {
  auto* field = new SettingField(document_, setting);
  QLabel* title = wrapped(label(qt(setting.title)));
  title->setFixedWidth(23 * kGrid);
  title->setBuddy(field);
  title->setToolTip(field->toolTip());
  form->addRow(title, field);
  connect(field, &SettingField::judged, this, [this](const QString& problem) {
    refusal_ = problem;
    refresh();
  });
}

QWidget* SetupPanel::advanced_form() {
  QBoxLayout* all = column({});
  QFormLayout* form = nullptr;
  for (const Setting* setting : all_settings()) {
    if (sections_.size() < std::size(kSections) && setting == kSections[sections_.size()].first) {
      form = new_form();
      form->addRow(muted_label(tr(kSections[sections_.size()].title), Type::Heading));
      all->addWidget(sections_.emplace_back(panel(form)));
    }
    if (form && std::ranges::count(kBasic, setting) == 0) add_field(form, *setting);
  }
  return panel(all);
}

void SetupPanel::show_sections() {
  // Where the data does not fit, any field may be the remedy. A value that was given is never hidden.
  const Setup* task = document_.task().get();
  for (QWidget* section : sections_) {
    bool any = false;
    for (SettingField* field : section->findChildren<SettingField*>()) {
      const bool shown =
          !task || document_.settings().has(field->setting()) || field_applies(field->setting(), *task);
      static_cast<QFormLayout*>(section->layout())->setRowVisible(field, shown);
      any |= shown;
    }
    section->setVisible(any);
  }
}

void SetupPanel::read_columns() {
  const std::span<const std::string> data = document_.settings().texts(keys::data);
  const Path table = data.empty() ? Path() : Path(data.front());
  if (std::exchange(table_, table) == table) return;
  column_names_.clear();
  reader_.run([table](const Progress&) { return table_columns(table); },
              [this](const std::vector<std::string>& names) {
                for (const std::string& name : names) column_names_ << qt(name);
                refresh();
              });
}

void SetupPanel::choose_data(bool folder) {
  const Path path = folder ? choose_folder(this, tr("Choose a Folder with a Folder for Each Class"))
                           : choose_file(this, tr("Choose a Table, a List or Arrays"));
  if (!path.empty()) document_.set(keys::data, path);
}

void SetupPanel::show_field(const Setting& setting) {
  const auto visible_field = [&]() -> QWidget* {
    for (SettingField* field : findChildren<SettingField*>()) {
      if (&field->setting() == &setting && field->isVisible()) return field;
    }
    return nullptr;
  };
  if (&setting != &keys::data && !visible_field()) advanced_->click();
  QWidget* target = visible_field() ? visible_field() : choose_folder_;
  target->setFocus();
  QTimer::singleShot(0, target, [this, target] { findChild<QScrollArea*>()->ensureWidgetVisible(target); });
}

void SetupPanel::refresh() {
  const Setup* task = document_.task().get();
  read_columns();
  for (SettingField* field : findChildren<SettingField*>()) field->refresh(column_names_);
  const Path& data = table_;
  QStringList names;
  for (const Path path : document_.settings().texts(keys::data))
    names << (is_own_list(path) ? tr("added files") : path_text(path.parent_path().filename() / path.filename()));
  data_->setText(names.isEmpty() ? tr("None yet") : names.join(", "));
  data_->setToolTip(plain_tip(qt(document_.settings().text(keys::data))));
  columns_->setVisible(task ? !task->train.dataset->feature_names.empty() : is_table(data));
  const bool sound = task && task->train.dataset->sounds;
  sound_->setVisible(sound);
  range_->setVisible(!task || task->train.dataset->form.pixels || document_.settings().has(keys::input_range));
  trigger_->setVisible(task ? task->train.fires : document_.task_problem().contains(field_name(keys::positive)));
  show_sections();
  QStringList summary;
  QStringList stages;
  if (task) {
    const QString trained = whole_text(std::ssize(task->train));
    summary << (task->spec.recipe.folds > 0
                    ? tr("%1 to train on, cross-validated").arg(trained)
                    : tr("%1 to train on, %2 to validate").arg(trained, whole_text(std::ssize(task->validation))));
    if (!task->classes().empty()) summary << tr("%1 classes").arg(whole_text(std::ssize(task->classes())));
    if (!task->remarks.warnings.empty()) summary << tr("See the warnings under Data");
    for (const Stage& stage : task->spec.recipe.stages) {
      stages << (stage.method != Method::Steps ? qt(stage.name)
                                               : tr("%1 for %2 at %3")
                                                     .arg(qt(stage.name), qt(count_of(stage.epochs, "epoch")),
                                                          number_text(stage.learning_rate)));
    }
  } else if (document_.task_problem().isEmpty() || document_.preparing()) {
    summary << (data.empty() ? tr("Choose or drop a folder of photos or sounds, a table or arrays.")
                             : tr("Reading…"));
  }
  summary_->setText(summary.join('\n'));
  stages_->setText(stages.size() > 1 ? tr("In stages: %1.").arg(stages.join(tr(", then "))) : QString());
  stages_->setVisible(stages.size() > 1);
  notes_->setText(task ? lines(task->remarks.notes).replace('\n', "\n\n") : tr("Nothing yet."));
  problem_->show_text(!refusal_.isEmpty()                  ? refusal_
                      : !document_.untrainable().isEmpty() ? document_.untrainable()
                                                           : document_.task_problem());
}

void SetupPanel::show_cost() {
  const auto& cost = document_.cost();
  cost_->setVisible(cost.has_value());
  if (cost) {
    cost_->setText(tr("About %1 and %2")
                       .arg(duration_text(cost->seconds), bytes_text(static_cast<double>(cost->memory_bytes))));
  }
  const Plan* plan = document_.plan().get();
  if (!plan) return weights_->clear();
  weights_->setText(tr("Trains %1 of %2 weights\n%3 MACs a sample · %4 a step")
                        .arg(count_text(static_cast<double>(plan->trainable_weights)),
                             count_text(static_cast<double>(plan->weights)),
                             count_text(static_cast<double>(plan->macs + plan->backward_macs)),
                             bytes_text(static_cast<double>(plan->memory_bytes))));
}

}  // namespace hone::ui
