#include "run/engine/description_files.hpp"

#include "support/instances.hpp"

namespace spikefront::run {
namespace {

/// Returns the values on the host: where they are, or in `room`.
template <class T, class Space>
Span<const T, Host> on_host(Context<Space>& context, Span<const T, Space> values,
                            std::vector<T>& room) {
  if constexpr (std::same_as<Space, Host>) {
    return values;
  } else {
    if (std::ssize(room) < values.size()) room.resize(values.size());
    const Span<T, Host> copied(room.data(), values.size());
    copy(context, values, copied);
    context.wait();
    return copied;
  }
}

}  // namespace

std::vector<std::string_view> description_files(bool locations, bool waveforms, bool features) {
  std::vector<std::string_view> names;
  if (locations) names.assign(motion_files.begin(), motion_files.end());
  if (locations) names.push_back(locations_name);
  if (waveforms) names.push_back(waveforms_name);
  if (features) names.push_back(features_name);
  if (features) names.push_back(basis_name);
  return names;
}

DescriptionFiles::DescriptionFiles(const ResultFolder& folder, const DescriptionPlan& plan,
                                   SampleRange range)
    : folder_(folder) {
  const auto of_slots = [&](std::string_view name, int rows) {
    return io::NpyWriter(folder / name, io::npy_type<float>(), {rows, plan.rows.longest_row()});
  };
  if (plan.locate) {
    locations_.emplace(folder / locations_name, location_type());
    motion_.emplace(plan.sites, *plan.locate, range, plan.sample_rate);
  }
  if (plan.waveforms) waveforms_ = of_slots(waveforms_name, plan.span.width);
  if (!plan.basis.empty()) {
    features_ = of_slots(features_name, plan.components());
    io::write_npy(folder / basis_name, plan.basis, {plan.components(), plan.span.width});
  }
}

template <class Space>
std::span<const Location<float>> DescriptionFiles::append(Context<Space>& context,
                                                          const std::vector<Peak<float>>& peaks,
                                                          const Descriptions<Space>& descriptions) {
  if (waveforms_) waveforms_->append(on_host(context, descriptions.waveforms, latest_values_));
  if (features_) features_->append(on_host(context, descriptions.features, latest_values_));
  if (!locations_) return {};
  const Span<const Location<float>, Host> located =
      on_host(context, descriptions.locations, latest_locations_);
  const std::span locations(located.data(), located.size());
  locations_->append_bytes(std::as_bytes(locations));
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    motion_->add(peaks[i].sample, peaks[i].channel, peaks[i].value, locations[i].y);
  }
  return locations;
}

Drift DescriptionFiles::close(Context<Host>& cpu) {
  for (auto* const file : {&locations_, &waveforms_, &features_}) {
    if (*file) (*file)->close();
  }
  if (!motion_) return {.why_none = "the spikes were not located"};
  Drift drift = motion_->estimate(cpu);
  if (!drift.empty()) write_motion(folder_, drift);
  return drift;
}

void settle_drift(Drift& drift, ResultFolder& folder, RunRecord& record, const Observer& observer) {
  drift.why_none = reworded(drift.why_none, observer);
  record.drift.set("estimated", !drift.empty());
  record.drift.set("why_none",
                   drift.empty() ? NamedValues::Value{drift.why_none} : NamedValues::Value{});
  if (drift.empty()) folder.leave_out(motion_files);
}

#define SPIKEFRONT_INSTANTIATE(Space)                                 \
  template std::span<const Location<float>> DescriptionFiles::append( \
      Context<Space>&, const std::vector<Peak<float>>&, const Descriptions<Space>&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
