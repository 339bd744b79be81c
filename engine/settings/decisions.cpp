#include "engine/settings/decisions.h"

#include "engine/model/error.h"

namespace hone {

void Remarks::append(const Remarks& more) {
  notes.insert(notes.end(), more.notes.begin(), more.notes.end());
  warnings.insert(warnings.end(), more.warnings.begin(), more.warnings.end());
}

std::vector<std::string> Remarks::lines() const {
  std::vector<std::string> all = notes;
  for (const std::string& warning : warnings) all.push_back("Warning: " + warning);
  return all;
}

void Decisions::mark_obeyed(const Setting& setting) {
  if (given_.has(setting)) chosen_.restore(setting, {given_.texts(setting).begin(), given_.texts(setting).end()});
}

void Decisions::refuse_ignored() {
  for (const Setting* setting : given_.given()) {
    if (chosen_.has(*setting)) continue;
    require(given_.is_inherited(*setting), "{} has no meaning here, since it concerns only {}. Leave it out",
            *setting, setting->concerns);
    note("The project's {} is dropped, since it concerns only {}.", *setting, setting->concerns);
  }
}

}  // namespace hone
