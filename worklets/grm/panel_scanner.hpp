#pragma once

#include "worklets/grm/engine.hpp"

namespace bitkin::grm_detail {

/// Scans finished panels, in order, to fill in the survey and to deliver an output of pairs.
class PanelScanner {
 public:
  PanelScanner(Engine& engine, Task const& task, GrmSurvey& survey);

  void visit(Range panel, Scaling const& scaling);

 private:
  void record(Segments const& segments, Scaling const& scaling);
  /// Counts a segment's pairs that have no shared call, and keeps the first examples.
  void record_unshared(Segments const& segments, Index segment, Scaling const& scaling);
  void deliver_pairs(Segments const& segments, Scaling const& scaling);

  Engine& engine_;
  Task const& task_;
  GrmSurvey& survey_;
  Selection selection_;
  std::vector<SegmentSurvey> found_;
  std::vector<GrmPair> pairs_;
  /// Samples without any call, in order.
  std::vector<Index> uncalled_;
};

}  // namespace bitkin::grm_detail
