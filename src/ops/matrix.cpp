// Checks a sparse matrix, and cuts it into the bands that the back ends multiply by.

#include "spikefront/detail/matrix.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "support/denormals.hpp"
#include "support/finite.hpp"

namespace spikefront {

ChannelWeights::ChannelWeights(ChannelRows rows, std::vector<double> weights, int inputs)
    : rows_(std::move(rows)), weights_(std::move(weights)), inputs_(inputs) {
  detail::check_channels("the matrix's rows", rows_.size());
  detail::check_channels("the matrix's columns", inputs);
  detail::check_rows("the matrix", rows_, inputs);
  detail::check_rows_ascend("the matrix", rows_);
  detail::check_size("weights", Span<const double, Host>(weights_), std::ssize(rows_.channels),
                     "entry of the rows");
  detail::require(std::ranges::all_of(weights_, detail::is_finite<double>),
                  "the matrix holds a NaN or an infinity");
}

ChannelWeights ChannelWeights::of_terms(std::vector<Term> terms, int outputs, int inputs) {
  std::ranges::sort(terms, {}, [](const Term& term) { return std::pair(term.output, term.input); });
  ChannelRows rows{.offsets = std::vector<std::int64_t>(outputs + 1)};
  std::vector<double> weights;
  for (const Term& term : terms) {
    ++rows.offsets[term.output + 1];
    rows.channels.push_back(term.input);
    weights.push_back(term.weight);
  }
  std::partial_sum(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin());
  return {std::move(rows), std::move(weights), inputs};
}

namespace detail {
namespace {

using Ordering = std::vector<std::int32_t>;

/// For each `size` rows in `order`, the inputs that any of them names, ascending.
ChannelRows unions_of(const ChannelWeights& matrix, const Ordering& order, int size) {
  ChannelRows unions;
  std::vector<int> last_named_by(matrix.inputs(), -1);
  std::vector<std::int32_t> inputs;
  for (int first = 0; first < matrix.outputs(); first += size) {
    inputs.clear();
    for (int i = first; i < std::min(first + size, matrix.outputs()); ++i) {
      for (const std::int32_t input : matrix.rows()[order[i]]) {
        if (std::exchange(last_named_by[input], first) != first) inputs.push_back(input);
      }
    }
    std::ranges::sort(inputs);
    unions.add_row(inputs);
  }
  return unions;
}

/// An order in which each row is followed by the remaining one that shares most of its inputs.
Ordering chain_of_likes(const ChannelWeights& matrix) {
  // An input that very many rows read tells little, and would take quadratic time.
  constexpr std::size_t most_readers = 256;
  std::vector<std::vector<int>> readers(matrix.inputs());
  for (int row = 0; row < matrix.outputs(); ++row) {
    for (const std::int32_t input : matrix.rows()[row]) readers[input].push_back(row);
  }
  Ordering order;
  std::vector<bool> placed(matrix.outputs());
  std::vector<int> shared(matrix.outputs());
  std::vector<int> candidates;
  for (int start = 0; start < matrix.outputs(); ++start) {
    for (int row = start; !placed[row];) {
      placed[row] = true;
      order.push_back(row);
      candidates.clear();
      for (const std::int32_t input : matrix.rows()[row]) {
        if (readers[input].size() > most_readers) continue;
        for (const int other : readers[input]) {
          if (!placed[other] && shared[other]++ == 0) candidates.push_back(other);
        }
      }
      if (candidates.empty()) break;
      row = std::ranges::max(candidates, {}, [&](int other) { return shared[other]; });
      for (const int other : candidates) shared[other] = 0;
    }
  }
  return order;
}

/// The rows as they come, which is quickest to write, unless another order fills bands much better.
Ordering order_of_rows(const ChannelWeights& matrix, int band_rows) {
  const auto columns = [&](const Ordering& order) {
    return unions_of(matrix, order, band_rows).channels.size();
  };
  Ordering given(matrix.outputs());
  std::iota(given.begin(), given.end(), 0);
  const std::size_t given_columns = columns(given);
  if (2 * given_columns * band_rows <= 3 * matrix.weights().size()) return given;
  Ordering chained = chain_of_likes(matrix);
  return 4 * columns(chained) < 3 * given_columns ? std::move(chained) : std::move(given);
}

std::int64_t place_in(std::span<const std::int32_t> ascending, std::int32_t channel) {
  return std::ranges::lower_bound(ascending, channel) - ascending.begin();
}

}  // namespace

template <class T>
Bands<T> cut_into_bands(const ChannelWeights& matrix, int band_rows, int patch_bands) {
  const KeepDenormals exact;
  require(!matrix.empty(), "the matrix has no rows");
  Bands<T> bands{.outputs = order_of_rows(matrix, band_rows)};
  bands.patches = unions_of(matrix, bands.outputs, band_rows * patch_bands);
  const ChannelRows columns = unions_of(matrix, bands.outputs, band_rows);

  bands.slots.offsets = columns.offsets;
  for (int band = 0; band < columns.size(); ++band) {
    const auto patch = bands.patches[band / patch_bands];
    for (const std::int32_t input : columns[band]) {
      bands.slots.channels.push_back(static_cast<std::int32_t>(place_in(patch, input)));
    }
  }

  bands.weights.resize(columns.channels.size() * band_rows);
  const ChannelRows& rows = matrix.rows();
  for (int i = 0; i < matrix.outputs(); ++i) {
    const int band = i / band_rows;
    const int row = bands.outputs[i];
    for (std::int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      const auto weight = static_cast<T>(matrix.weights()[entry]);
      require(is_finite(weight), "the matrix holds {}, which is too large for float",
              matrix.weights()[entry]);
      const std::int64_t column =
          columns.offsets[band] + place_in(columns[band], rows.channels[entry]);
      bands.weights[column * band_rows + i % band_rows] = weight;
    }
  }
  return bands;
}

template Bands<float> cut_into_bands(const ChannelWeights&, int, int);
template Bands<double> cut_into_bands(const ChannelWeights&, int, int);

}  // namespace detail
}  // namespace spikefront
