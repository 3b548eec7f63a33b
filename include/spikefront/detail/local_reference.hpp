#pragma once

#include "spikefront/core/context.hpp"
#include "spikefront/core/reference_method.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/reference.hpp"
#include "spikefront/detail/row_table.hpp"

namespace spikefront::detail {

/// At least one sample, numbered from 0 in `input` and `output`, which have one layout and are
/// apart.
template <class T, class Space>
struct LocalReferenceJob {
  Traces<const T, Space> input;
  Traces<T, Space> output;
  RowTable rings;
  Reference method;
};

template <class T>
void run(Context<Host>& context, const LocalReferenceJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const LocalReferenceJob<T, Device>& job);

}  // namespace spikefront::detail
