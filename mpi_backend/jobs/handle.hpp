#pragma once

#include <optional>

#include "hops/facts.hpp"
#include "mpi_backend/jobs/request.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/reorganize/indexing.hpp"

namespace hoplop::mpi {

class Driver;

// What the script's variables hold for a distributed matrix, whose content never changes under its id.
class Handle final : public RemoteCells {
 public:
  Handle(Driver& driver, StoreId id, const Matrix& x) : driver_(driver), id_(id), facts_(hops::Facts::of(x)) {}
  ~Handle() override;

  static const Handle& of(const Matrix& remote) { return static_cast<const Handle&>(remote.remote()); }

  StoreId id() const { return id_; }
  bool is_sparse() const override { return facts_.sparse; }
  Index stored_cells() const override { return static_cast<Index>(facts_.nonzeros); }
  Matrix fetch() const override { return fetch_corner(facts_.rows, facts_.cols); }
  Matrix fetch_corner(Index rows, Index cols) const override { return fetch_part({{0, rows}, {0, cols}}); }

  // Keeps what it fetched last, if that is small, and reads ahead for a loop that walks down the rows.
  Matrix fetch_part(Region region) const;

 private:
  hops::Facts facts_of_part(Region region) const;
  Region with_read_ahead(Region region) const;

  Driver& driver_;
  StoreId id_;
  hops::Facts facts_;
  mutable Region kept_region_;
  mutable std::optional<Matrix> kept_;
};

// The same for a distributed frame.
class FrameHandle final : public RemoteRows {
 public:
  FrameHandle(Driver& driver, StoreId id) : driver_(driver), id_(id) {}
  ~FrameHandle() override;

  static const FrameHandle& of(const Frame& remote) { return static_cast<const FrameHandle&>(*remote.remote); }

  StoreId id() const { return id_; }
  // Keeps the frame, since a script that needs it on the driver once mostly does so again.
  Frame fetch() const override;

 private:
  Driver& driver_;
  StoreId id_;
  mutable std::optional<Frame> kept_;
};

}  // namespace hoplop::mpi
