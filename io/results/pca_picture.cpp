#include "io/results/svg.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/io/pca_files.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace bitkin::io {
namespace {

/// The first seven can be told apart with any common colour blindness. Later groups repeat them with other marks.
constexpr char const* colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                   "#d55e00", "#000000", "#8c564b", "#bcbd22", "#7b3fbf"};
constexpr std::size_t max_groups = 3 * std::size(colours);

struct Group {
  std::string name;
  Index size = 0;
  /// Its place in the legend, or max_groups for the grey rest.
  std::size_t style = max_groups;
  std::string marks;

  /// A mark is a stroke of a path, which takes a few bytes.
  void add_mark(double x, double y, int width) {
    std::size_t const shape = style / std::size(colours);
    marks += shape == 2 ? fmt::format("M{:.0f} {:.0f}h{}m-{} -{}v{}", x - width, y, 2 * width, width, width, 2 * width)
                        : fmt::format("M{:.0f} {:.0f}h.1", x, y);
  }

  std::string path(int width) const {
    std::size_t const shape = style / std::size(colours);
    return fmt::format("<path d='{}' stroke='{}' stroke-width='{}' stroke-linecap='{}'/>\n", marks,
                       style == max_groups ? "#aaa" : colours[style % std::size(colours)], shape == 2 ? 1.5 : width,
                       shape == 1 ? "square" : "round");
  }
};

/// Returns the largest groups in alphabetical order, and then the rest as one. `numbers` receives each sample's group.
std::vector<Group> make_groups(std::vector<std::string> const& names, Index samples,
                               std::vector<std::size_t>& numbers) {
  numbers.assign(samples, 0);
  if (names.empty()) return {{"", samples, 0}};
  std::map<std::string_view, Index> sizes;
  for (std::string const& name : names) ++sizes[name];
  sizes.erase("");
  std::vector<Group> groups;
  groups.reserve(sizes.size() + 1);
  for (auto const& [name, size] : sizes) groups.push_back({std::string(name), size});
  std::stable_sort(groups.begin(), groups.end(), [](Group const& a, Group const& b) { return a.size > b.size; });
  groups.resize(std::min(groups.size(), max_groups));
  auto const by_name = [](Group const& a, Group const& b) { return a.name < b.name; };
  std::sort(groups.begin(), groups.end(), by_name);
  Group rest{sizes.size() > max_groups ? "others or none" : "no group"};
  for (Index s = 0; s < samples; ++s) {
    auto const found = std::lower_bound(groups.begin(), groups.end(), Group{names[s]}, by_name);
    numbers[s] = found != groups.end() && found->name == names[s] ? found - groups.begin() : groups.size();
    rest.size += numbers[s] == groups.size() ? 1 : 0;
  }
  for (std::size_t g = 0; g < groups.size(); ++g) groups[g].style = g;
  if (rest.size > 0) groups.push_back(rest);
  return groups;
}

std::string scatter_plot(PcaResult const& result, std::vector<Group> groups, std::vector<std::size_t> const& numbers) {
  Index const samples = result.num_samples;
  auto const height_of = [&](Index s) {
    return result.components > 1 ? result.coordinate(s, 1) : static_cast<double>(s + 1);
  };
  Axis x{HUGE_VAL, -HUGE_VAL, 80, 640};
  Axis y{HUGE_VAL, -HUGE_VAL, 600, 40};
  for (Index s = 0; s < samples; ++s) {
    x = {std::min(x.least, result.coordinate(s, 0)), std::max(x.most, result.coordinate(s, 0)), x.from, x.to};
    y = {std::min(y.least, height_of(s)), std::max(y.most, height_of(s)), y.from, y.to};
  }
  x = x.widened();
  y = y.widened();

  // A cell of the plot shows one sample, of the smallest group there, so that large groups hide no small ones.
  int const width = samples <= 2000 ? 5 : 3;
  int const cell = samples <= 10000 ? 1 : 3;
  constexpr Index side = 640;
  std::vector<Index> shown(side * side, -1);
  auto const rank_of = [&](Index s) {
    return std::pair(groups[numbers[s]].style == max_groups, groups[numbers[s]].size);
  };
  for (Index s = 0; s < samples; ++s) {
    Index& own = shown[static_cast<Index>(y.pixel(height_of(s))) / cell * side +
                       static_cast<Index>(x.pixel(result.coordinate(s, 0))) / cell];
    if (own < 0 || rank_of(s) < rank_of(own)) own = s;
  }
  for (Index const s : shown) {
    if (s >= 0) groups[numbers[s]].add_mark(x.pixel(result.coordinate(s, 0)), y.pixel(height_of(s)), width - width / 3);
  }
  std::stable_sort(groups.begin(), groups.end(), [](Group const& a, Group const& b) {
    return std::pair(a.style == max_groups, a.size) > std::pair(b.style == max_groups, b.size);
  });

  auto const title = [&](Index c) {
    return fmt::format("PC{} ({:.3g}%)", c + 1, 100 * result.eigenvalues[c] / result.trace);
  };
  std::string elements = svg_frame(x, y, title(0), result.components > 1 ? title(1) : "Sample");
  for (Group const& group : groups) elements += group.path(width);
  return elements + svg_label(x.from, y.to - 12, fmt::format("{} samples", samples), "start");
}

std::string scree_plot(PcaResult const& result) {
  Axis const x{0.4, static_cast<double>(result.components) + 0.6, 740, 1060};
  Axis const y{0, 105 * result.eigenvalues[0] / std::max(result.trace, result.eigenvalues[0]), 240, 40};
  std::string bars;
  for (Index c = 0; c < result.components; ++c) {
    bars += fmt::format("M{:.1f} {}V{:.1f}", x.pixel(static_cast<double>(c + 1)), y.from,
                        y.pixel(y.most / 1.05 * result.eigenvalues[c] / result.eigenvalues[0]));
  }
  return fmt::format("<path d='{}' stroke='#666' stroke-width='{:.2f}'/>\n", bars, 0.75 * (x.pixel(1) - x.pixel(0))) +
         svg_frame(x, y, "Component", "Variance (%)", true);
}

std::string legend(std::vector<Group> groups) {
  constexpr std::size_t rows = 16;
  std::string elements;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    double const x = g < rows ? 690 : 890;
    double const y = 320 + 19 * static_cast<double>(g % rows);
    groups[g].add_mark(x, y - 4, 5);
    elements +=
        groups[g].path(9) +
        svg_label(x + 12, y,
                  fmt::format("{} ({})", svg_text(groups[g].name, groups.size() > rows ? 14 : 36), groups[g].size),
                  "start");
  }
  return elements;
}

}  // namespace

std::string pca_picture(PcaResult const& result, std::vector<std::string> const& groups) {
  if (result.components < 1 || (!groups.empty() && static_cast<Index>(groups.size()) != result.num_samples))
    throw InputError("pca_picture: there are {} components, and {} groups for {} samples", result.components,
                     groups.size(), result.num_samples);
  std::vector<std::size_t> numbers;
  std::vector<Group> const all = make_groups(groups, result.num_samples, numbers);
  return svg_document(1090, 660, "Principal components",
                      scatter_plot(result, all, numbers) + scree_plot(result) + (groups.empty() ? "" : legend(all)));
}

}  // namespace bitkin::io
