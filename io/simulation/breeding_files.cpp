#include "io/simulation/breeding_files.hpp"

#include "io/results/svg.hpp"
#include "io/simulation/table_writer.hpp"

#include <utility>

namespace bitkin::io {
namespace {

std::string plot_of(std::vector<GenerationSummary> const& generations, double GenerationSummary::*column,
                    char const* title, double left, double top) {
  constexpr Index max_points = 1000;
  auto const count = static_cast<Index>(generations.size());
  Axis y{0, 0, top + 260, top + 20};
  for (GenerationSummary const& own : generations)
    y = {std::fmin(y.least, own.*column), std::fmax(y.most, own.*column), y.from, y.to};
  y = y.widened();
  Axis const x = Axis{0, static_cast<double>(count - 1), left + 80, left + 440}.widened();
  std::string line;
  std::string dots;
  bool is_joined = false;
  for (Index point = 0; point < min(count, max_points); ++point) {
    Index const g = count <= max_points ? point : point * (count - 1) / (max_points - 1);
    double const value = generations[g].*column;
    bool const follows = std::exchange(is_joined, !std::isnan(value));
    if (!is_joined) continue;
    std::string const place = fmt::format("{:.1f} {:.1f}", x.pixel(static_cast<double>(g)), y.pixel(value));
    line += (follows ? "L" : "M") + place;
    if (count <= 60) dots += "M" + place + "h.1";
  }
  return svg_frame(x, y, "Generation", title, true) +
         fmt::format(
             "<g fill='none' stroke='#0072b2' stroke-linecap='round'><path d='{}' stroke-width='2'/>"
             "<path d='{}' stroke-width='6'/></g>\n",
             line, dots);
}

}  // namespace

std::string simulated_id(Index generation, Index individual) {
  return individual == Parents::nobody ? "0" : fmt::format("g{}_{}", generation, individual + 1);
}

void write_pedigree(OutputFile& file, BreedingHistory const& history) {
  TableWriter table(file);
  table.add({"ID", "FATHER", "MOTHER", "SEX", "GENERATION", "PHENOTYPE", "GENETIC_VALUE", "EBV"});
  Index generation = 0;
  Index number = 0;
  for (BreedingHistory::Individual const& own : history.individuals) {
    if (std::exchange(generation, own.generation) != own.generation) number = 0;
    table.add({simulated_id(generation, number++), simulated_id(generation - 1, own.parents.father),
               simulated_id(generation - 1, own.parents.mother), std::to_string(own.sex), std::to_string(generation),
               table_number(own.phenotype), table_number(own.genetic), table_number(own.estimate)});
  }
  table.flush();
}

void write_generations(OutputFile& file, std::vector<GenerationSummary> const& generations) {
  TableWriter table(file);
  table.add({"GENERATION", "MEAN", "VARIANCE", "INBREEDING", "ACCURACY"});
  for (std::size_t g = 0; g < generations.size(); ++g) {
    GenerationSummary const& own = generations[g];
    table.add({std::to_string(g), table_number(own.mean), table_number(own.variance), table_number(own.inbreeding),
               table_number(own.accuracy)});
  }
  table.flush();
}

std::string generations_picture(std::vector<GenerationSummary> const& generations) {
  return svg_document(920, 640, "The generations of a breeding programme",
                      plot_of(generations, &GenerationSummary::mean, "Genetic mean", 0, 0) +
                          plot_of(generations, &GenerationSummary::variance, "Genetic variance", 460, 0) +
                          plot_of(generations, &GenerationSummary::inbreeding, "Inbreeding", 0, 320) +
                          plot_of(generations, &GenerationSummary::accuracy, "Accuracy of selection", 460, 320));
}

}  // namespace bitkin::io
