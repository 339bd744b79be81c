// What the form knows of each setting, beyond its declaration.
#pragma once

#include <QStringList>

#include "engine/setup/setup.h"

namespace hone::ui {

class Document;

/// Whether it could change anything for this task.
bool field_applies(const Setting& setting, const Setup& task);

enum class Offer { Nothing, One, Several };
/// Whether a field of text offers values, and how many of them it takes at once.
Offer offer_of(const Setting& setting);
/// Those values. `columns` are those of the data, if it is a table.
QStringList offered_values(const Setting& setting, const Document& document, const QStringList& columns);

/// Whether a path's chooser asks for a folder.
bool wants_folder(const Setting& setting, const Settings& settings);

}  // namespace hone::ui
