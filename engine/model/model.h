#pragma once

#include <string>
#include <vector>

#include "engine/model/graph.h"

namespace hone {

enum class FileFormat { TfLite, Circle };

struct NamedBytes {
  std::string name;
  Bytes bytes;

  bool operator==(const NamedBytes&) const = default;
};

/// The names under which a runtime offers a subgraph's inputs and outputs.
struct Signature {
  struct Port {
    std::string name;
    int tensor = kNone;

    bool operator==(const Port&) const = default;
  };
  std::string key;
  int graph = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  bool operator==(const Signature&) const = default;
};

/// A MediaPipe .task archive that a model came out of.
struct Bundle {
  Bytes archive;       ///< Empty for a model in a file of its own.
  std::string member;  ///< The model's path in it, which may lead through further archives.
};

/// What a model file says. Until export, edits keep the indices of tensors and operators, and append new ones.
struct Model {
  FileFormat format = FileFormat::TfLite;
  std::string description;
  std::vector<Graph> graphs;  ///< Never empty. The first is the one that runs.
  std::vector<Signature> signatures;
  std::vector<NamedBytes> metadata;
  std::vector<NamedBytes> attachments;  ///< The files of the ZIP archive appended to the model.
  Bytes source;                         ///< The file as read; the writer keeps all of it that was not changed.
  Bundle bundle;

  Graph& graph() { return graphs.front(); }
  const Graph& graph() const { return graphs.front(); }
};

}  // namespace hone
