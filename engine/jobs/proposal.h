// A model for data, for users who have none.
#pragma once

#include "engine/edit/new_model.h"
#include "engine/settings/settings.h"

namespace hone {

struct ProposedColumn {
  enum class Role { Feature, Target, Group, Unused };
  std::string name;
  Role role = Role::Unused;
  std::vector<std::string> cells;  ///< Of the first few rows.
};

struct Proposal {
  std::string job;                      ///< What the data is, and what a model would learn from it.
  std::optional<Blueprint> blueprint;   ///< None for photos, which get a pretrained starter.
  std::string model;                    ///< What the blueprint makes, and its size.
  Settings settings;                    ///< With which such a model trains on the data.
  std::string obstacle;                 ///< Why a table's columns make no job in these roles. Usually empty.
  std::vector<ProposedColumn> columns;  ///< Of a table.
};

/// Looks at the settings' data without decoding it. The roles of a table's columns are guessed where the settings
/// do not give them. Throws for data that Hone has no model for.
Proposal propose_model(const Settings& settings);

/// The names of a table's columns. Empty for other data.
std::vector<std::string> table_columns(const Path& path);

}  // namespace hone
