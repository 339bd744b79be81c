// What every test needs. Tests run from the root of the repository.
#pragma once

#include <QTemporaryDir>
#include <QTest>
#include <functional>
#include <span>
#include <string>

#include "engine/format/file.h"
#include "engine/settings/settings.h"

namespace hone::testing {

/// A folder that is removed with the object.
class Scratch {
 public:
  Path operator/(const Path& name) const { return Path(folder_.path().toStdString()) / name; }
  /// Writes a file, with the folders that lead to it, and returns its path.
  Path write(const Path& name, std::string_view content) const;

 private:
  QTemporaryDir folder_;
};

/// A file among the real models, data and reference gradients kept beside the repository.
Path shared(const Path& name);

/// The message of the hone::Error that the call throws, as the terminal shows it, or "no error".
std::string error_of(const std::function<void()>& call);

/// Settings by their flags, without the dashes.
using Flags = std::map<std::string, std::string>;
Settings settings_of(const Flags& flags);

/// One a line, as the terminal shows them.
std::string joined(const std::vector<std::string>& lines);

/// The L2 norm of the difference, over that of `wanted` or over `floor`. Infinite if sizes differ or for NaN.
double distance(std::span<const float> found, std::span<const float> wanted, double floor = 1e-30);

}  // namespace hone::testing

/// Makes CTest list the test as skipped where that folder is absent.
#define HONE_NEEDS_SHARED() \
  if (!std::filesystem::exists(hone::testing::shared("models"))) QSKIP("../shared is absent")

#define HONE_CONTAINS(text, part)                                           \
  do {                                                                      \
    const std::string hone_text = (text);                                   \
    QVERIFY2(hone_text.find(part) != std::string::npos, hone_text.c_str()); \
  } while (false)

#define HONE_REFUSES(call, part) HONE_CONTAINS(hone::testing::error_of([&] { call; }), part)

#define HONE_NEAR(found, wanted, tolerance)                                                                  \
  do {                                                                                                       \
    const double hone_found = (found);                                                                       \
    QVERIFY2(std::abs(hone_found - (wanted)) <= (tolerance),                                                 \
             qPrintable(QString("%1 is not %2").arg(hone_found, 0, 'g', 9).arg(double(wanted), 0, 'g', 9))); \
  } while (false)
