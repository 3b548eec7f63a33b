#pragma once

// The whole library, but for interop/ and io/, which are included one header at a time.

#include "spikefront/convert.hpp"
#include "spikefront/covariance.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/fir.hpp"
#include "spikefront/local_reference.hpp"
#include "spikefront/matrices.hpp"
#include "spikefront/matrix.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/probe.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/stream/detector.hpp"
#include "spikefront/stream/events.hpp"
#include "spikefront/stream/noise.hpp"
#include "spikefront/stream/preprocessor.hpp"
#include "spikefront/stream/templates.hpp"
#include "spikefront/templates.hpp"
#include "spikefront/tuning.hpp"
