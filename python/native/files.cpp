#include "python/native/conversions.hpp"

#include <bitkin/io/genotypes.hpp>
#include <bitkin/io/stored_grm.hpp>

namespace bitkin::python {
namespace {

Genotypes read_files(Call& call, io::Input const& input, io::Filters const& filters) {
  Genotypes genotypes{
      io::apply_filters(io::open_genotypes(input, call.threads()), filters, std::nullopt, call.threads())};
  for (std::string const& note : genotypes.data.notes) call.note(note);
  for (std::string const& warning : genotypes.data.warnings) call.warn(warning);
  return genotypes;
}

nb::tuple read_dense(Call& call, std::string const& prefix, bool counts) {
  auto const [stored, square] = without_gil([&] {
    io::StoredGrm own(prefix);
    NewArray array("the entries", shape_of(own.samples().size(), own.samples().size()), nb::dtype<float>());
    own.read_square(array.data<float>(), counts, call.threads());
    return std::pair(std::move(own), array);
  });
  return nb::make_tuple(ids_of(stored.samples()), square.to_python());
}

nb::tuple read_sparse(std::string const& prefix, bool gzipped) {
  auto const [samples, entries] = without_gil([&] { return io::read_sparse_grm(prefix, gzipped); });
  return nb::make_tuple(ids_of(samples), array_of(entries.rows), array_of(entries.columns), array_of(entries.values));
}

void bind_input(nb::module_& module) {
  nb::enum_<io::HalfCall>(module, "HalfCall")
      .value("missing", io::HalfCall::missing)
      .value("haploid", io::HalfCall::haploid)
      .value("reference", io::HalfCall::reference)
      .value("error", io::HalfCall::error);
  nb::enum_<io::DosageField>(module, "DosageField")
      .value("DS", io::DosageField::ds)
      .value("GP", io::DosageField::gp)
      .value("HDS", io::DosageField::hds);
  nb::enum_<io::BgenReference>(module, "BgenReference")
      .value("first", io::BgenReference::first)
      .value("last", io::BgenReference::last);
  nb::enum_<io::TableOptions::Rows>(module, "TableRows")
      .value("samples", io::TableOptions::samples)
      .value("variants", io::TableOptions::variants);
  nb::enum_<io::TableOptions::Coding>(module, "TableCoding")
      .value("zero_to_two", io::TableOptions::zero_to_two)
      .value("minus_one_to_one", io::TableOptions::minus_one_to_one)
      .value("zero_to_one", io::TableOptions::zero_to_one);
  nb::class_<io::VcfOptions>(module, "VcfOptions")
      .def_rw("half_call", &io::VcfOptions::half_call)
      .def_rw("min_dp", &io::VcfOptions::min_dp, nb::arg().none())
      .def_rw("min_gq", &io::VcfOptions::min_gq)
      .def_rw("dosage", &io::VcfOptions::dosage);
  nb::class_<io::TableOptions>(module, "TableOptions")
      .def_rw("rows", &io::TableOptions::rows)
      .def_rw("coding", &io::TableOptions::coding)
      .def_rw("missing", &io::TableOptions::missing);
  nb::class_<io::Input>(module, "Input")
      .def("append",
           [](io::Input& input, io::Input const& more) {
             if (more.format != input.format)
               throw InputError("{} is of another format than {}", more.paths[0], input.paths[0]);
             input.paths.push_back(more.paths[0]);
           })
      .def_rw("companion", &io::Input::companion)
      .def_rw("hard_calls", &io::Input::hard_calls)
      .def_rw("hard_call_threshold", &io::Input::hard_call_threshold, nb::arg().none())
      .def_rw("vcf", &io::Input::vcf)
      .def_rw("bgen_reference", &io::Input::bgen_reference)
      .def_rw("table", &io::Input::table);
  module.def("input_named", io::input_named);
}

void bind_filters(nb::module_& module) {
  using io::Filters;
  nb::enum_<io::SnpsOnly>(module, "SnpsOnly")
      .value("single_characters", io::SnpsOnly::single_characters)
      .value("just_acgt", io::SnpsOnly::just_acgt);
  nb::class_<Filters> filters(module, "Filters");
  filters.def(nb::init<>())
      .def("set_hwe",
           [](Filters& own, double p, bool midp, bool keep_fewhet) {
             own.hwe = {p, midp, keep_fewhet};
           })
      .def_rw("autosome", &Filters::autosome)
      .def_rw("nonfounders", &Filters::nonfounders)
      .def_rw("snps_only", &Filters::snps_only)
      .def_rw("thin_count", &Filters::thin_count)
      .def_rw("seed", &Filters::seed)
      .def_rw("read_freq", &Filters::read_freq)
      .def_rw("id_template", &Filters::id_template)
      .def_rw("update_sex", &Filters::update_sex);
  for (auto const& [name, list] : {std::pair("chr", &Filters::chr),
                                   {"not_chr", &Filters::not_chr},
                                   {"extract", &Filters::extract},
                                   {"exclude", &Filters::exclude},
                                   {"keep", &Filters::keep},
                                   {"remove", &Filters::remove}})
    filters.def_rw(name, list);
  for (auto const& [name, limit] : {std::pair("mind", &Filters::mind),
                                    {"geno", &Filters::geno},
                                    {"maf", &Filters::maf},
                                    {"max_maf", &Filters::max_maf},
                                    {"mac", &Filters::mac},
                                    {"from_bp", &Filters::from_bp},
                                    {"to_bp", &Filters::to_bp}})
    filters.def_rw(name, limit, nb::arg().none());
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_input(module);
  bind_filters(module);
  module.def("read", read_files, nb::call_guard<nb::gil_scoped_release>());
  module.def("read_dense_grm", read_dense);
  module.def("read_sparse_grm", read_sparse);
}

}  // namespace bitkin::python
