#include "mpi_backend/blocked/rows.hpp"

#include <numeric>

#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/blocked/usage.hpp"
#include "mpi_backend/transport/parcels.hpp"
#include "runtime/base/partition.hpp"
#include "runtime/reorganize/lines.hpp"
#include "runtime/sort/order.hpp"
#include "runtime/sort/sort.hpp"

namespace hoplop::mpi {
namespace {

// Items in the order of their ranks.
struct Routing {
  Routing(Index count, FunctionRef<int(Index)> rank_for) : items(count) {
    Buffer<int> ranks(count);
    Partition partition(count, world::size(), [&](Extent part, Index* counts) {
      for (Index i = part.begin; i < part.end; ++i) ++counts[ranks[i] = rank_for(i)];
    });
    partition.scatter([&](Extent part, Index* places) {
      for (Index i = part.begin; i < part.end; ++i) items[places[ranks[i]]++] = i;
    });
    starts = partition.starts();
  }

  Buffer<Index> items_for(int rank) const { return items.slice({starts[rank], starts[rank + 1]}); }

  Buffer<Index> items;
  Buffer<Index> starts;
};

Matrix pick(const Matrix& x, const Buffer<Index>& rows) {
  return rows.empty() ? Matrix::uninitialized(0, x.cols()) : kernels::pick_rows(x, rows);
}

// Asks the owners for some rows, and puts the answers in the order of `positions`.
Matrix request_rows(const Matrix& band, const Layout& layout, const Buffer<Index>& positions) {
  const Routing routing(positions.size(), [&](Index i) { return layout.owner_of(positions[i]); });
  Buffer<Index> asked(positions.size()), place_of_answer(positions.size());
  for (Index k = 0; k < asked.size(); ++k) {
    asked[k] = positions[routing.items[k]];
    place_of_answer[routing.items[k]] = k;
  }
  std::vector<Matrix> mail;
  for (int r = 0; r < world::size(); ++r)
    mail.push_back(kernels::to_row_numbers(asked.slice({routing.starts[r], routing.starts[r + 1]})));
  mail = exchange(std::move(mail));
  const Index first_number = layout.own().begin + 1;
  for (Matrix& letter : mail) {
    Buffer<Index> rows(letter.rows());
    for (Index k = 0; k < rows.size(); ++k) rows[k] = static_cast<Index>(letter.cells()[k]) - first_number;
    letter = pick(band, rows);
  }
  return pick(bind(Axis::Rows, exchange(std::move(mail))), place_of_answer);
}

// Rows of sort keys, each followed by its position among the rows of all ranks.
Matrix sample_keys(const Matrix& band, std::span<const Index> by, const Layout& layout) {
  constexpr Index samples_per_rank = 1024;
  const Index stride = ceil_div(layout.length(), samples_per_rank * world::size());
  Matrix sample = Matrix::uninitialized(ceil_div(band.rows(), stride), std::ssize(by) + 1);
  double* cell = sample.mutable_cells();
  for (Index i = 0; i < sample.rows(); ++i) {
    const Index row = std::min(band.rows() - 1, i * stride + kernels::scattered_position(i, stride));
    for (const Index column : by) *cell++ = band.at(row, column);
    *cell++ = static_cast<double>(layout.own().begin + row);
  }
  return sample;
}

// For each rank but the first, the sampled row with which its share starts.
Matrix choose_splitters(const Matrix& band, std::span<const Index> by, bool decreasing, const Layout& layout) {
  std::vector<Index> key_columns(by.size());
  std::iota(key_columns.begin(), key_columns.end(), 0);
  const Matrix sorted = kernels::sort_rows(gather_rows(sample_keys(band, by, layout)), key_columns, decreasing);
  Buffer<Index> picks(world::size() - 1);
  for (Index k = 0; k < picks.size(); ++k) picks[k] = (k + 1) * sorted.rows() / world::size();
  return pick(sorted, picks).dense();
}

}  // namespace

void shuffle_rows(std::span<Matrix> bands, FunctionRef<int(Index)> rank_for) {
  count_use("Shuffle");
  const Routing routing(bands[0].rows(), rank_for);
  std::vector<Index> counts;
  for (int r = 0; r < world::size(); ++r) counts.push_back(routing.items_for(r).size());
  counts = world::deal(counts);
  for (Matrix& band : bands) {
    const Matrix outgoing = pick(std::exchange(band, {}).dense(), routing.items);
    const Index cols = outgoing.cols();
    band = Matrix::uninitialized(std::accumulate(counts.begin(), counts.end(), Index{0}), cols);
    std::vector<world::Parcel> sends, receives;
    double* to = band.mutable_cells();
    for (int r = 0; r < world::size(); to += counts[r++] * cols) {
      const double* from = outgoing.row(routing.starts[r]);
      if (r == world::rank()) {
        copy_cells(from, counts[r] * cols, to);
        continue;
      }
      sends.push_back({r, world::bytes_of(from, routing.items_for(r).size() * cols)});
      receives.push_back({r, world::bytes_of(to, counts[r] * cols)});
    }
    world::transfer(sends, receives);
  }
}

Matrix take_rows(Matrix x, const Buffer<Index>& positions) {
  count_use("TakeRows");
  const hops::Facts facts = facts_of(x);
  const double bytes_per_row = facts.bytes() / static_cast<double>(x.rows()) + 32;
  const Index most = world::combined(positions.size(), [](Index& a, Index b) { a = std::max(a, b); });
  const Index rounds = rounds_for(static_cast<double>(most) * bytes_per_row, 0x1p21);
  const Layout layout = layout_along(Axis::Rows, x);
  const Matrix band = band_of(std::move(x), layout);
  std::vector<Matrix> sparse_parts;
  Matrix result = Matrix::uninitialized(facts.sparse ? 0 : positions.size(), band.cols());
  for (Index round = 0; round < rounds; ++round) {
    const Extent part = share_of(Extent{0, positions.size()}, round, rounds);
    const Matrix rows = request_rows(band, layout, positions.slice(part));
    if (facts.sparse)
      sparse_parts.push_back(rows);
    else if (rows.size() > 0)
      expand_rows(rows, {0, rows.rows()}, result.mutable_cells() + part.begin * band.cols());
  }
  return facts.sparse ? bind(Axis::Rows, std::move(sparse_parts)) : result;
}

Matrix sort_across_ranks(Matrix band, std::span<const Index> by, bool decreasing) {
  count_use("SortKeys");
  const Layout layout = Layout::of_bands(Axis::Rows, band.rows());
  if (layout.length() == 0) return band;
  band = band.dense();
  const Matrix splitters = choose_splitters(band, by, decreasing, layout);
  const double *cells = band.cells(), *first_splitter = splitters.cells();
  const Index cols = band.cols(), first_row = layout.own().begin, keys = std::ssize(by);
  // Ties go by position, so that equal keys spread over ranks and still keep their order.
  const auto rank_for = [=, ranks = world::size()](Index row) {
    const auto starts_before_row = [&](Index k) {
      const double* splitter = first_splitter + k * (keys + 1);
      for (Index i = 0; i < keys; ++i) {
        const kernels::SortKey mine = kernels::key_of(cells[row * cols + by[i]]), its = kernels::key_of(splitter[i]);
        if (mine != its) return (mine > its) != decreasing;
      }
      return static_cast<double>(first_row + row) >= splitter[keys];
    };
    return static_cast<int>(count_early(ranks - 1, starts_before_row));
  };
  shuffle_rows({&band, 1}, rank_for);
  return band.rows() == 0 ? band : kernels::sort_rows(band, by, decreasing);
}

}  // namespace hoplop::mpi
