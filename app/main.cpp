#include "app/cli/command.hpp"

int main(int argc, char** argv) {
  using namespace bitkin::app;
  return run_program(
      argc, argv,
      {add_grm, add_pca, add_reml, add_predict, add_ld, add_unrelated, add_spmv, add_drift, add_simulate, add_info});
}
