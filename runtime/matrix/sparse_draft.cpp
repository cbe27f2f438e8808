#include "runtime/matrix/sparse_draft.hpp"

#include <algorithm>

namespace hoplop {
namespace {

// Makes room for exactly `count` elements in place of those at `part`.
template <class T>
T* splice(std::vector<T>& elements, Extent part, Index count) {
  if (count > part.size())
    elements.insert(elements.begin() + part.end, count - part.size(), T{});
  else
    elements.erase(elements.begin() + part.begin + count, elements.begin() + part.end);
  return elements.data() + part.begin;
}

}  // namespace

SparseDraft::SparseDraft(Csr original)
    : original_(std::move(original)), changed_(original_.rows()), nonzeros_(original_.nonzeros()) {}

SparseRow SparseDraft::row(Index r) const {
  if (const Row* changed = changed_[r].get())
    return {changed->columns.data(), changed->values.data(), std::ssize(changed->values)};
  return r < original_.rows() ? original_.row(r) : SparseRow{};
}

void SparseDraft::write(Index r, Extent cols, SparseRow cells) {
  const SparseRow old = row(r);
  const Extent replaced = old.positions_of(cols);
  effort_ += 32 + 4 * cells.size;
  if (replaced.size() == 0 && cells.size == 0) return;
  effort_ += 128 + old.size - replaced.end;
  std::unique_ptr<Row>& changed = changed_[r];
  if (!changed)
    changed = std::make_unique<Row>(Row{{old.columns, old.columns + old.size}, {old.values, old.values + old.size}});
  cells.copy_to(splice(changed->columns, replaced, cells.size), splice(changed->values, replaced, cells.size),
                cols.begin);
  nonzeros_ += cells.size - replaced.size();
}

Csr SparseDraft::to_csr() const {
  return Csr::build(
      rows(), nonzeros_ / std::max<Index>(rows(), 1), [&](Index r) { return row(r).size; },
      [&](Index r, Column* columns, double* values) { row(r).copy_to(columns, values); });
}

}  // namespace hoplop
