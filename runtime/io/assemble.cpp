#include "runtime/io/assemble.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "runtime/base/error.hpp"
#include "runtime/io/in_order.hpp"

namespace hoplop::io {
namespace {

using ReadPart = FunctionRef<void(Index, double*)>;

Index count_nonzeros(const double* cells, Index count) { return count - std::count(cells, cells + count, 0.0); }

// Judges by a few parts from all over the file.
bool seems_sparse(std::span<const Extent> parts, Index cols, ReadPart read) {
  const Index rows = parts.back().end;
  if (!Matrix::prefers_sparse(rows, cols, 0)) return false;
  const Index samples = std::min<Index>(ceil_div(std::ssize(parts), 16), 8);
  std::atomic<Index> sampled_rows = 0;
  std::atomic<Index> nonzeros = 0;
  try {
    parallel_each(samples, [&](Index sample) {
      const Index i = (2 * sample + 1) * std::ssize(parts) / (2 * samples);
      Buffer<double> cells(parts[i].size() * cols);
      read(i, cells.data());
      sampled_rows += parts[i].size();
      nonzeros += count_nonzeros(cells.data(), cells.size());
    });
  } catch (const Error&) {
    return true;  // Counting will find the file's first fault, and needs no memory for that.
  }
  const double scale = static_cast<double>(rows) / static_cast<double>(std::max<Index>(sampled_rows, 1));
  return Matrix::prefers_sparse(rows, cols, static_cast<double>(nonzeros) * scale);
}

void for_each_row(std::span<const Extent> parts, Index cols, ReadPart read,
                  FunctionRef<void(Index, const double*)> visit) {
  parallel_each_in_order(std::ssize(parts), [&](Index i) {
    Buffer<double> cells(parts[i].size() * cols);
    read(i, cells.data());
    for (Index r = 0; r < parts[i].size(); ++r) visit(parts[i].begin + r, &cells[r * cols]);
  });
}

// Cells that a later one overrides become zeros.
void sort_row(Column* columns, double* values, Index size, std::vector<std::pair<Column, double>>& cells) {
  if (std::adjacent_find(columns, columns + size, std::greater_equal()) == columns + size) return;
  cells.clear();
  for (Index i = 0; i < size; ++i) cells.emplace_back(columns[i], values[i]);
  std::ranges::stable_sort(cells, {}, &std::pair<Column, double>::first);
  for (Index i = 0; i < size; ++i) {
    columns[i] = cells[i].first;
    values[i] = i + 1 < size && cells[i + 1].first == cells[i].first ? 0 : cells[i].second;
  }
}

// In place, unlike Csr::drop_zeros.
void squeeze_out_zeros(Csr& csr) {
  Index kept = 0;
  for (Index r = 0, at = 0; r < csr.rows(); ++r) {
    for (; at < csr.starts[r + 1]; ++at) {
      csr.columns[kept] = csr.columns[at];
      csr.values[kept] = csr.values[at];
      kept += csr.values[at] != 0;
    }
    csr.starts[r + 1] = kept;
  }
  csr.columns.resize(kept);
  csr.values.resize(kept);
}

constexpr std::uint64_t extend_checksum(std::uint64_t checksum, Index start) {
  return checksum * 0x9e37'79b9'7f4a'7c15 + static_cast<std::uint64_t>(start);
}

}  // namespace

Matrix assemble_rows(std::span<const Extent> parts, Index cols, ReadPart read) {
  const Index rows = parts.empty() ? 0 : parts.back().end;
  check_dimensions(rows, cols);
  if (rows > 0 && seems_sparse(parts, cols, read)) {
    CsrFiller filler(rows);
    for_each_row(parts, cols, read, [&](Index r, const double* row) { filler.count(r, count_nonzeros(row, cols)); });
    if (Matrix::prefers_sparse(rows, cols, static_cast<double>(filler.counted()))) {
      filler.make_room();
      for_each_row(parts, cols, read, [&](Index r, const double* row) {
        for (Index c = 0; c < cols; ++c)
          if (row[c] != 0) filler.put(r, c, row[c]);
      });
      return filler.finish(cols);
    }
  }
  Buffer<double> cells(rows * cols);
  parallel_each_in_order(std::ssize(parts), [&](Index i) { read(i, cells.data() + parts[i].begin * cols); });
  return {rows, cols, std::move(cells)};
}

Index CsrFiller::counted() const { return std::accumulate(csr_.starts.begin(), csr_.starts.end(), Index{0}); }

void CsrFiller::make_room() {
  Index total = 0;
  for (Index r = 1; r <= csr_.rows(); ++r) {
    total += std::exchange(csr_.starts[r], total);
    checksum_ = extend_checksum(checksum_, total);
  }
  csr_.columns = Buffer<Column>(total);
  csr_.values = Buffer<double>(total);
}

void fail_as_changed() { throw Error("the file changed while it was being read"); }

Matrix CsrFiller::finish(Index cols) {
  const Index rows = csr_.rows();
  if (std::accumulate(csr_.starts.begin(), csr_.starts.end(), std::uint64_t{0}, extend_checksum) != checksum_)
    fail_as_changed();
  std::atomic<bool> has_zeros = false;
  parallel_for(rows, grain_for(1 + csr_.nonzeros() / std::max<Index>(rows, 1)), [&](Extent part) {
    std::vector<std::pair<Column, double>> scratch;
    const Index* starts = csr_.starts.data();
    for (Index r = part.begin; r < part.end; ++r)
      sort_row(&csr_.columns[starts[r]], &csr_.values[starts[r]], starts[r + 1] - starts[r], scratch);
    const Index size = starts[part.end] - starts[part.begin];
    if (count_nonzeros(&csr_.values[starts[part.begin]], size) < size) has_zeros = true;
  });
  if (has_zeros) squeeze_out_zeros(csr_);
  return {rows, cols, std::move(csr_)};
}

}  // namespace hoplop::io
