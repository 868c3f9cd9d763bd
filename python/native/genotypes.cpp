#include "io/genotypes/chromosomes/classify.hpp"
#include "python/native/conversions.hpp"

#include <bitkin/core/interrupt.hpp>

#include <fmt/format.h>

namespace bitkin::python {
namespace {

using Texts = std::vector<std::string>;

NumberKind kind_of(nb::dlpack::dtype type) {
  switch (static_cast<nb::dlpack::dtype_code>(type.code)) {
    case nb::dlpack::dtype_code::Int:
      return NumberKind::signed_integer;
    case nb::dlpack::dtype_code::UInt:
    case nb::dlpack::dtype_code::Bool:
      return NumberKind::unsigned_integer;
    case nb::dlpack::dtype_code::Float:
      return NumberKind::floating_point;
    case nb::dlpack::dtype_code::Bfloat:
      return NumberKind::bfloat;
    default:
      throw InputError("genotypes must be integers or real numbers");
  }
}

/// An empty column gets default values.
io::VariantTable make_variants(Index count, Texts const& ids, Texts const& chromosomes,
                               std::vector<Index> const& positions, Texts const& counted, Texts const& other) {
  for (auto const& [name, size] : {std::pair("IDs", ids.size()),
                                   {"chromosomes", chromosomes.size()},
                                   {"positions", positions.size()},
                                   {"alleles", counted.size()},
                                   {"alleles", other.size()}}) {
    if (size > 0 && static_cast<Index>(size) != count)
      throw InputError("there are {} {} for {} variants", size, name, count);
  }
  io::VariantTable table;
  for (Index v = 0; v < count; ++v) {
    auto const cell = [&](Texts const& column, std::string_view unset) -> std::string_view {
      return column.empty() ? unset : column[v];
    };
    fmt::format_int const number(v);
    Index const position = positions.empty() ? 0 : positions[v];
    if (position < 0 || position > Index{1} << 40) throw InputError("variant {} has the position {}", v, position);
    std::string const fault = table.add({cell(chromosomes, "1"), cell(ids, {number.data(), number.size()}),
                                         cell(counted, "."), cell(other, "."), position});
    if (!fault.empty()) throw InputError("variant {}: {}", v, fault);
    throw_if_interrupted();
  }
  return table;
}

void require_autosomes(Genotypes const& genotypes, int threads) {
  OwnedGenotypes const readable = genotypes.on_host();
  io::Dataset data{"the array", genotypes.data.variants, genotypes.data.pedigree, readable.source};
  io::classify_chromosomes(data, {}, threads);
  std::string codes;
  for (std::size_t c = 0; c < data.chromosomes.kinds.size(); ++c) {
    if (io::is_sex_or_mt(data.chromosomes.kinds[c]))
      codes += (codes.empty() ? "" : ", ") + data.variants.chromosomes()[c];
  }
  if (!codes.empty()) throw InputError("these chromosomes are not autosomes: {}; leave their variants out", codes);
}

Genotypes pack(Call& call, AnyArray const& array, GenotypeCoding coding, Texts const& families, Texts const& samples,
               Texts const& variants, Texts const& chromosomes, std::vector<Index> const& positions) {
  auto const n = static_cast<Index>(array.shape(0));
  auto const m = static_cast<Index>(array.shape(1));
  if (!samples.empty() && static_cast<Index>(samples.size()) != n)
    throw InputError("there are {} IDs for {} samples; the array must be samples x variants", samples.size(), n);
  int const gpu = wait_for(array);
  OwnedGenotypes const packed = pack_genotypes(
      {array.data(), kind_of(array.dtype()), array.dtype().bits, n, m, array.stride(0), array.stride(1), gpu}, coding,
      call.threads());
  Genotypes genotypes{{{}, packed.source, {}, make_variants(m, variants, chromosomes, positions, {}, {})},
                      packed.memory,
                      packed.source.on_device ? gpu : -1};
  for (Index s = 0; s < n; ++s) {
    genotypes.data.samples.push_back(
        {families.empty() ? "" : families.at(s), samples.empty() ? std::to_string(s) : samples[s]});
    genotypes.data.pedigree.push_back({genotypes.data.samples.back()});
  }
  genotypes.data.chromosomes.kinds.resize(genotypes.data.variants.chromosomes().size(), io::ChromosomeKind::autosome);
  if (!chromosomes.empty()) require_autosomes(genotypes, call.threads());
  return genotypes;
}

Genotypes subset(Call& call, Genotypes const& genotypes, HostVector<bool> const& samples,
                 HostVector<std::int32_t> const& variants) {
  OwnedGenotypes const readable = genotypes.on_host();
  io::FilteredData data = genotypes.data;
  data.genotypes = readable.source;
  return {io::subset_of(data, vector_of(samples), vector_of(variants), call.threads()), readable.memory};
}

/// The result is variants x samples.
template <class Value>
nb::object unpack(Call& call, Genotypes const& genotypes) {
  GenotypeSource const& source = genotypes.data.genotypes;
  return without_gil([&] {
           NewArray array("the unpacked genotypes", shape_of(source.num_variants, source.num_samples),
                          nb::dtype<Value>());
           unpack_genotypes(genotypes.on_host().source, array.data<Value>(), call.threads());
           return array;
         })
      .to_python();
}

auto column(std::string_view io::Variant::*member) {
  return [member](io::VariantTable const& table) {
    return texts_of(table.size(), [&](Index v) { return table[v].*member; });
  };
}

}  // namespace

void bind_genotypes(nb::module_& module) {
  nb::enum_<GenotypeCoding>(module, "Coding")
      .value("automatic", GenotypeCoding::automatic)
      .value("zero_to_two", GenotypeCoding::zero_to_two)
      .value("minus_one_to_one", GenotypeCoding::minus_one_to_one)
      .value("zero_to_one", GenotypeCoding::zero_to_one);
  nb::class_<io::VariantTable>(module, "VariantTable")
      .def("ids", column(&io::Variant::id))
      .def("chromosomes", column(&io::Variant::chromosome))
      .def("counted_alleles", column(&io::Variant::counted_allele))
      .def("other_alleles", column(&io::Variant::other_allele))
      .def("positions", [](io::VariantTable const& table) {
        std::vector<Index> positions(table.size());
        for (Index v = 0; v < table.size(); ++v) positions[v] = table.position_of(v);
        return positions;
      });
  nb::class_<Genotypes>(module, "Genotypes")
      .def_prop_ro("num_samples", [](Genotypes const& own) { return own.data.genotypes.num_samples; })
      .def_prop_ro("num_variants", [](Genotypes const& own) { return own.data.genotypes.num_variants; })
      .def_prop_ro("has_dosages", [](Genotypes const& own) { return bool(own.data.genotypes.read_dosages); })
      .def_prop_ro("variants", [](Genotypes const& own) -> io::VariantTable const& { return own.data.variants; })
      .def_ro("gpu", &Genotypes::gpu)
      .def("ids", [](Genotypes const& own) { return ids_of(own.data.samples); });
  auto const releases = nb::call_guard<nb::gil_scoped_release>();
  module.def("make_variants", make_variants, releases);
  module.def("pack", pack, releases);
  module.def("subset", subset, releases);
  module.def("unpack_calls", unpack<std::int8_t>);
  module.def("unpack_dosages", unpack<float>);
}

}  // namespace bitkin::python
