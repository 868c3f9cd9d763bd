#pragma once

#include "unittests/support/grm_reference.hpp"
#include "unittests/support/in_folder.hpp"

namespace bitkin::test {

/// A PLINK file set in a temporary folder. The first `founders` samples have no parents, and the last variant is on X.
class WithPlinkFiles : public InFolder {
 protected:
  void write_plink(Index founders) const {
    std::string fam;
    std::string bim;
    std::string bed = "\x6c\x1b\x01";
    for (Index s = 0; s < cohort.samples(); ++s)
      fam += fmt::format("f s{} {} {} -9\n", s, s < founders ? "0 0" : "dad 0", s % 3);
    for (Index v = 0; v <= cohort.variants(); ++v) {
      bim += fmt::format("{} v{} 0 {} A G\n", v < cohort.variants() ? "1" : "X", v, 100 + v);
      std::string row(bed_bytes(cohort.samples()), '\0');
      for (Index s = 0; s < cohort.samples(); ++s)
        row[s / 4] = static_cast<char>(row[s / 4] | code_of_call(cohort.call(s, v % cohort.variants())) << 2 * (s % 4));
      bed += row;
    }
    write("/in.fam", fam);
    write("/in.bim", bim);
    write("/in.bed", bed);
  }

  std::string prefix() const { return folder + "/in"; }

  /// The first two samples are homozygous for either allele, so that any founders have both.
  Cohort cohort = [] {
    Cohort made(70, 50, 0.05, 7);
    for (Index v = 0; v < made.variants(); ++v) {
      made.set(0, v, 0);
      made.set(1, v, 2);
    }
    return made;
  }();
};

}  // namespace bitkin::test
