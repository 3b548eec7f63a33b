#pragma once

// Each command throws `std::invalid_argument` for wrong usage, and another exception if it fails.

#include "spikefront/run/detect.hpp"
#include "spikefront/run/events.hpp"
#include "spikefront/run/merge.hpp"
#include "spikefront/run/preprocess.hpp"
#include "spikefront/run/simulate.hpp"
#include "spikefront/run/templates.hpp"

namespace spikefront::cli {

/// What the flags of a command say.
template <class Options>
struct Request {
  run::Input input;
  Options options;
  run::Output output;
  bool quiet = false;
};

struct MergeRequest {
  std::vector<std::filesystem::path> folders;
  run::Output output;
  bool quiet = false;
};

void detect(const Request<run::DetectOptions>& request);
void templates(const Request<run::TemplatesOptions>& request);
void merge(const MergeRequest& request);
void events(const Request<run::EventsOptions>& request);
void preprocess(const Request<run::TracesOptions>& request);
void simulate(const Request<run::SimulateOptions>& request);

}  // namespace spikefront::cli
