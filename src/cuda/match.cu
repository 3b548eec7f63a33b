#include "kernels/match_rounds.cuh"
#include "search.cuh"

namespace spikefront::detail {
namespace {

// The work is the tiles that a warp scores in a row.
constexpr Policy score_policy{.usual = {.work = 6}, .work = {3, 6}};

// The tiles that a warp takes through each half of a round. With more, a pair's cross-correlation
// serves more spikes, but a short buffer has too few warps.
constexpr int chosen_tiles = 8;
constexpr int subtracted_tiles = 15;
static_assert(subtracted_tiles <= most_subtracted_tiles);

void score(Context<Device>& context, const MatchingJob<Device>& job,
           const kernels::StagedTraces& staged) {
  const BankView& bank = job.table.bank;
  launch(context, "stage_traces",
         job.traces.is_time_major() ? kernels::stage_traces<true> : kernels::stage_traces<false>,
         {ceil_div(job.traces.channels, kernels::staged_channels) * staged.groups,
          kernels::staging_threads},
         job, staged);

  const Variant variant = choose_variant(context, problem_of(TuningOf<Device>::match, job.traces));
  const int run_cells =
      chosen(variant.work, score_policy.usual.work) * tile_cells - bank.reach_cells();
  const int step_cells = std::min(bank.step_tiles, job.table.tiles) * tile_cells;
  const kernels::ScoreRuns runs{run_cells, static_cast<int>(ceil_div(step_cells, run_cells))};
  launch(context, "score_units", kernels::score_units,
         {ceil_div(bank.units, kernels::score_warps) * runs.per_step * std::max(job.steps(), 1),
          kernels::score_threads},
         job.table, staged, runs);
}

void make_rounds(Context<Device>& context, const MatchingJob<Device>& job,
                 const kernels::Marks& marks) {
  const BankView& bank = job.table.bank;
  const auto blocks = [&](int parts) {
    return LaunchShape{ceil_div(bank.units, kernels::round_warps) * parts * job.steps(),
                       kernels::round_threads};
  };
  const auto subtracted_parts = static_cast<int>(ceil_div(bank.step_tiles, subtracted_tiles));
  const auto chosen_parts = static_cast<int>(ceil_div(bank.step_tiles, chosen_tiles));
  for (int round = 0; round < bank.rounds; ++round) {
    if (round > 0) {
      launch(context, "subtract_in_tiles", kernels::subtract_in_tiles, blocks(subtracted_parts),
             {job.table}, subtracted_parts);
    }
    launch(context, "choose_in_tiles", kernels::choose_in_tiles, blocks(chosen_parts), job,
           chosen_parts, marks);
  }
}

template <class Job>
void run_each_index(Context<Device>& context, const char* name, const Job& job) {
  if (job.size() > 0)
    launch(context, name, kernels::for_each_index<Job>, covering(job.size(), 64), job, job.size());
}

}  // namespace

constinit const TuningTable TuningOf<Device>::match{"match", score_policy, score_policy};

void run(Context<Device>& context, const MatchingJob<Device>& given) {
  MatchingJob<Device> job = given;
  const BankView& bank = job.table.bank;
  const TableSizes sizes = job.sizes();
  const std::int64_t poses = std::int64_t{job.steps()} * bank.units;
  const auto groups = static_cast<int>(ceil_div(
      bank.reach_cells() + ceil_div(job.table.known.stop, cell_length), kernels::staged_cells));
  const SampleRange report{job.origin + job.report.first, job.origin + job.report.stop};
  const ListPlan listing(context, report.size() * bank.units);
  const auto [packs, heads, slots, scores, best, winners, won, reported, words, counts, posted] =
      scratch_arrays<kernels::Pack<float>, Pose, TemplateSlot, float, Candidate, Candidate,
                     std::uint32_t, Candidate, std::uint32_t, int, std::int64_t>(
          context, std::int64_t{job.traces.channels} * kernels::staged_packs * groups, poses,
          poses * bank.most_slots, sizes.scores, sizes.cells, sizes.cells, sizes.words, sizes.cells,
          listing.words(), listing.segments, listing.blocks);
  job.use(scores, best, winners, won, reported);
  const kernels::Marks marks{words, counts, listing.segments, report, bank.units, true};
  zero_between(context, reported, posted + listing.blocks);

  if (!job.is_live()) run(context, job.posing(heads, slots));
  score(context, job, {packs, groups});
  if (job.is_live()) {
    LaunchShape shape{std::min<std::int64_t>(ceil_div(bank.units, kernels::round_warps),
                                             context.state().multiprocessors),
                      kernels::round_threads};
    shape.is_cooperative = true;
    launch(context, "match_ticks", kernels::match_ticks, shape, job, marks);
  } else {
    make_rounds(context, job, marks);
  }
  launch(context, "list_hits", kernels::list_hits<kernels::ReportedSpikes>,
         {listing.blocks, kernels::list_threads}, {job}, marks, posted,
         {job.spikes, Order::by_time, {}});
}

void run(Context<Device>& context, const PoseJob<Device>& job) {
  run_each_index(context, "pose_templates", job);
}

void run(Context<Device>& context, const ResidualJob<Device>& job) {
  run_each_index(context, "subtract_spikes", job);
}

}  // namespace spikefront::detail
