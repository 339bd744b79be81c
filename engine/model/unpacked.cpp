#include "engine/model/unpacked.h"

#include <flatbuffers/reflection.h>

namespace hone {
namespace {

using flatbuffers::Table;

struct Measure {
  const reflection::Schema& layout;
  uint64_t limit;
  uint64_t size = 0;

  void add_table(int index, const Table* table) { add_fields(*layout.objects()->Get(index), *table); }

  void add_fields(const reflection::Object& object, const Table& table) {
    for (const reflection::Field* field : *object.fields()) {
      // The verifier does not look at a deprecated field.
      if (field->deprecated() || !table.CheckField(field->offset())) continue;
      const reflection::Type& type = *field->type();
      if (type.base_type() == reflection::String) size += GetFieldS(table, *field)->size();
      if (type.base_type() == reflection::Vector) add_vector(type, *GetFieldAnyV(table, *field));
      if (type.base_type() == reflection::Obj && !is_struct(type))
        add_table(type.index(), GetFieldT(table, *field));
      if (type.base_type() != reflection::Union) continue;
      const auto tag = table.GetField<uint8_t>(field->offset() - sizeof(flatbuffers::voffset_t), 0);
      const auto* member = layout.enums()->Get(type.index())->values()->LookupByKey(tag);
      if (tag != 0 && member) add_table(member->union_type()->index(), GetFieldT(table, *field));
    }
  }

  void add_vector(const reflection::Type& type, const flatbuffers::VectorOfAny& vector) {
    size += vector.size() * flatbuffers::GetTypeSizeInline(type.element(), type.index(), layout);
    const bool strings = type.element() == reflection::String;
    if (!strings && (type.element() != reflection::Obj || is_struct(type))) return;
    for (size_t i = 0; i < vector.size() && size <= limit; ++i) {
      if (strings) {
        size += flatbuffers::GetAnyVectorElemPointer<const flatbuffers::String>(&vector, i)->size();
      } else {
        add_table(type.index(), flatbuffers::GetAnyVectorElemPointer<const Table>(&vector, i));
      }
    }
  }

  bool is_struct(const reflection::Type& type) const { return layout.objects()->Get(type.index())->is_struct(); }
};

}  // namespace

bool unpacks_within(const uint8_t* layout, const uint8_t* buffer, uint64_t limit) {
  Measure measure{*reflection::GetSchema(layout), limit};
  measure.add_fields(*measure.layout.root_table(), *flatbuffers::GetAnyRoot(buffer));
  return measure.size <= limit;
}

}  // namespace hone
