// How the studio writes names and numbers.
#pragma once

#include <QString>
#include <filesystem>
#include <string_view>

#include "engine/plan/plan.h"
#include "engine/settings/key.h"
#include "engine/train/snapshot.h"

namespace hone::ui {

/// The engine's text, in which a setting that it mentions becomes field_name().
QString qt(std::string_view text);
/// The title of a setting's field, in quotes.
QString field_name(const Setting& setting);
inline QString path_text(const std::filesystem::path& path) { return qt(path.native()); }
inline std::filesystem::path to_path(const QString& text) { return text.toStdString(); }
inline QString shape_text(const Shape& shape) { return qt(to_string(shape)); }
QString lines(const std::vector<std::string>& sentences);

/// Text for a tool tip, which Qt would otherwise read as HTML.
QString plain_tip(const QString& text);

/// Each gives a dash for not-a-number.
QString number_text(double value);   ///< Three significant digits.
QString percent_text(double share);  ///< As "83.2%".
QString count_text(double count);    ///< As "4.2M".
QString bytes_text(double bytes);
QString duration_text(double seconds);
/// As "1,240".
QString whole_text(int64_t count);
/// One of its metrics: the loss as a number, and any other as a share.
QString score_text(const Score& score, std::string_view metric);
/// As "Mean IoU".
QString metric_text(std::string_view metric);

/// As "Conv2D". A custom operator keeps its own name.
QString operator_title(const Operation& operation);
/// As "filter", "bias" or "input 1".
QString input_title(const Plan& plan, const Operation& operation, size_t slot);

}  // namespace hone::ui
