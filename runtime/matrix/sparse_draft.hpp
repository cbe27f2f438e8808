#pragma once

#include <memory>
#include <vector>

#include "runtime/matrix/csr.hpp"

namespace hoplop {

// A sparse matrix that is being written piece by piece. Changed rows are kept apart from the rest, so a write costs
// only the rows that it touches.
class SparseDraft final : public Object {
 public:
  explicit SparseDraft(Csr original);

  Index rows() const { return std::ssize(changed_); }
  Index nonzeros() const { return nonzeros_; }
  SparseRow row(Index r) const;

  // Replaces `cols` of row r by `cells`, whose columns count from `cols.begin`.
  void write(Index r, Extent cols, SparseRow cells);
  // A measure of the time that writing has taken so far, in dense cells.
  Index effort() const { return effort_; }

  // Adds empty rows.
  void grow(Index rows) { changed_.resize(rows); }

  Csr to_csr() const;

 private:
  struct Row {
    std::vector<Column> columns;
    std::vector<double> values;
  };

  Csr original_;
  std::vector<std::unique_ptr<Row>> changed_;
  Index nonzeros_;
  Index effort_ = 0;
};

}  // namespace hoplop
