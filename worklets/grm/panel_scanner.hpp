#pragma once

#include "worklets/grm/engine.hpp"

namespace bitkin::grm_detail {

/// Goes through finished panels, in order, for the survey and for an output of pairs.
class PanelScanner {
 public:
  PanelScanner(Engine& engine, Task const& task, GrmSurvey& survey);

  void visit(Range panel, Scaling const& scaling);

 private:
  void record(Segments const& segments, Scaling const& scaling);
  /// For a segment that has pairs without a shared call.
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
