// Where the studio keeps things that the user has not placed.
#pragma once

#include <QSettings>
#include <QStringList>

#include "engine/model/bytes.h"
#include "engine/settings/settings.h"

namespace hone::ui {

/// The project of a model that was opened on its own. It exists from the first run or save.
Path default_project(const Path& model);
bool is_default_project(const Path& folder);

/// What was being looked at in a project.
QSettings view_state(const Path& project);

/// Copies the built-in sample to where the engine can read it, and returns its settings.
Settings install_sample();

/// A free place for a model that the studio makes. Each has a project of its own.
Path new_model_file(std::string_view name);
/// Whether the model is one of those, or the sample.
bool is_own_model(const Path& model);

/// Adds rows to the list of the samples that the user has added to the data. Each state of it is a file of its
/// own, so that undoing, and earlier runs, find theirs.
/// Returns its place among the data, from 0.
size_t add_to_own_list(const Path& project, Settings& settings, const Bytes& list);
bool is_own_list(const Path& path);

/// Keeps the edits, renames and added samples of data that a project turns away from,
void shelve_edits(const Path& project, const Settings& settings);
/// and gives the settings those of their data.
void unshelve_edits(const Path& project, Settings& settings);

/// Gives a control the value that it last had, and keeps its changes.
template <class Control, class Base, class Value>
void remember(Control* control, const QString& key, void (Base::*set)(Value), void (Base::*changed)(Value)) {
  if (QSettings().contains(key)) (control->*set)(QSettings().value(key).value<Value>());
  QObject::connect(control, changed, [key](Value value) { QSettings().setValue(key, value); });
}

/// Models and projects, the latest first.
QStringList recent_files();
void add_recent_file(const Path& path);

}  // namespace hone::ui
