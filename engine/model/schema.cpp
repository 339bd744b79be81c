#include "engine/model/schema.h"

#include <flatbuffers/reflection.h>
#include <tflite_bfbs_generated.h>

#include <algorithm>

#include "engine/model/error.h"

namespace hone {
namespace {

using reflection::Field;

const reflection::Schema& layout() { return *reflection::GetSchema(schema::ModelBinarySchema::data()); }

template <class Definitions>
const auto& definition(const Definitions* definitions, std::string_view name) {
  const auto* found = definitions->LookupByKey(fmt::format("hone.schema.{}", name).c_str());
  require(found != nullptr, "the schema has no {}", name);
  return *found;
}

std::string member_name(const reflection::Enum& enumeration, int64_t value) {
  const auto* member = enumeration.values()->LookupByKey(value);
  return member ? member->name()->str() : fmt::format("UNKNOWN_{}", value);
}

std::optional<int64_t> member_value(const reflection::Enum& enumeration, std::string_view name) {
  for (const auto* member : *enumeration.values()) {
    if (member->name()->string_view() == name) return member->value();
  }
  return std::nullopt;
}

const reflection::Enum* enumeration_of(const Field& field) {
  return field.type()->index() < 0 ? nullptr : layout().enums()->Get(field.type()->index());
}

std::vector<const Field*> fields_in_order(std::string_view table) {
  std::vector<const Field*> fields;
  for (const Field* field : *definition(layout().objects(), table).fields()) {
    if (!field->deprecated()) fields.push_back(field);
  }
  std::ranges::sort(fields, {}, &Field::id);
  return fields;
}

Option::Value read_vector(const Field& field, const flatbuffers::VectorOfAny* vector) {
  const reflection::BaseType element = field.type()->element();
  std::vector<int64_t> integers;
  std::string reals;
  for (size_t i = 0; vector && i < vector->size(); ++i) {
    if (flatbuffers::IsFloat(element)) {
      reals += fmt::format("{}{:g}", i ? ", " : "", flatbuffers::GetAnyVectorElemF(vector, element, i));
    } else {
      integers.push_back(flatbuffers::GetAnyVectorElemI(vector, element, i));
    }
  }
  if (flatbuffers::IsFloat(element)) return reals;
  return integers;
}

Option::Value read_field(const Field& field, const flatbuffers::Table* table) {
  const reflection::BaseType type = field.type()->base_type();
  if (type == reflection::Vector) return read_vector(field, table ? GetFieldAnyV(*table, field) : nullptr);
  if (type == reflection::String) return flatbuffers::GetString(table ? GetFieldS(*table, field) : nullptr);
  if (flatbuffers::IsFloat(type)) return table ? GetAnyFieldF(*table, field) : field.default_real();
  const int64_t integer = table ? GetAnyFieldI(*table, field) : field.default_integer();
  if (const auto* enumeration = enumeration_of(field)) return member_name(*enumeration, integer);
  return integer;
}

void write_scalar(flatbuffers::FlatBufferBuilder& builder, const Field& field, const Options& options) {
  const std::string name = field.name()->str();
  if (field.type()->base_type() == reflection::Float) {
    return builder.AddElement(field.offset(), options.real(name), static_cast<float>(field.default_real()));
  }
  const auto* enumeration = enumeration_of(field);
  const auto known = enumeration ? member_value(*enumeration, options.text(name)) : options.integer(name);
  require(known.has_value(), "Hone cannot write {} with the {} {}", options.table, name, options.text(name));
  const int64_t value = *known;
  if (value == field.default_integer()) return;
  switch (flatbuffers::GetTypeSize(field.type()->base_type())) {
    case 1: return builder.AddElement(field.offset(), static_cast<int8_t>(value));
    case 4: return builder.AddElement(field.offset(), static_cast<int32_t>(value));
    default: return builder.AddElement(field.offset(), value);
  }
}

}  // namespace

std::string enum_name(std::string_view enumeration, int64_t value) {
  return member_name(definition(layout().enums(), enumeration), value);
}

std::optional<int64_t> enum_value(std::string_view enumeration, std::string_view name) {
  return member_value(definition(layout().enums(), enumeration), name);
}

Options decode_options(std::string_view table, const void* data) {
  Options options{.table = std::string(table)};
  for (const Field* field : fields_in_order(table)) {
    options.fields.push_back(
        {field->name()->str(), read_field(*field, static_cast<const flatbuffers::Table*>(data))});
  }
  return options;
}

Bytes encode_options(const Options& options) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<const Field*> scalars;
  std::vector<std::pair<flatbuffers::voffset_t, flatbuffers::Offset<void>>> lists;
  for (const Field* field : fields_in_order(options.table)) {
    if (flatbuffers::IsScalar(field->type()->base_type())) {
      scalars.push_back(field);
      continue;
    }
    if (field->type()->base_type() == reflection::String) {
      lists.emplace_back(field->offset(), builder.CreateString(options.text(field->name()->str())).Union());
      continue;
    }
    const std::vector<int64_t> list = options.list(field->name()->str());
    if (field->type()->element() == reflection::UByte) {
      const std::vector<uint8_t> bytes(list.begin(), list.end());
      if (!bytes.empty()) lists.emplace_back(field->offset(), builder.CreateVector(bytes).Union());
      continue;
    }
    require(field->type()->element() == reflection::Int, "Hone cannot write {}", options.table);
    lists.emplace_back(field->offset(), builder.CreateVector(std::vector<int>(list.begin(), list.end())).Union());
  }
  const auto start = builder.StartTable();
  for (const Field* field : scalars) write_scalar(builder, *field, options);
  for (const auto& [slot, list] : lists) builder.AddOffset(slot, list);
  builder.Finish(flatbuffers::Offset<void>(builder.EndTable(start)));
  return Bytes(std::vector<uint8_t>(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()));
}

}  // namespace hone
