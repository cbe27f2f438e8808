#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "runtime/base/error.hpp"
#include "runtime/frame/convert.hpp"
#include "runtime/frame/dictionary.hpp"
#include "runtime/frame/transform.hpp"
#include "runtime/frame/transform_meta.hpp"
#include "runtime/io/ascii.hpp"
#include "runtime/io/in_order.hpp"
#include "runtime/io/nonzeros.hpp"

namespace hoplop::kernels {
namespace {

using Coding = ColumnPlan::Coding;

std::int32_t java_hash_of(ColumnType type, const FrameCell& cell) {
  if (holds_text(type)) return java_hash(cell.text());
  if (type == ColumnType::Fp32) return std::bit_cast<std::int32_t>(static_cast<float>(cell.real()));
  return static_cast<std::int32_t>(type <= ColumnType::Int32 ? cell.bits() : cell.bits() >> 32 ^ cell.bits());
}

// Turns the cells of one column into numbers or codes, and NaN where there is none.
class ColumnEncoder {
 public:
  ColumnEncoder(const Frame& frame, Index col, const ColumnPlan& plan, ColumnCodes codes, Index first_row)
      : frame_(frame),
        col_(col),
        column_(frame.columns[col]),
        plan_(plan),
        codes_(std::move(codes)),
        first_row_(first_row) {
    if (plan.coding == Coding::Recode) index_texts();
    if (!codes_.replacement.empty()) for_missing_ = encode_replacement();
  }

  Index width() const { return encoded_width(plan_, codes_); }

  bool is_missing(Index r) const { return plan_.is_numeric() ? std::isnan(number(r)) : is_empty(column_.cells[r]); }

  void encode(std::span<const Index> rows, double* to) const {
    const auto each_cell = [&](const auto& code_of) {
      for (const Index r : rows) *to++ = is_empty(column_.cells[r]) ? for_missing_ : code_of(column_.cells[r]);
    };
    if (known_.is_large())
      for (const Index r : rows) known_.prefetch(key_of(column_.cells[r]));
    if (plan_.coding == Coding::Recode) return each_cell([&](const FrameCell& cell) { return recode(cell); });
    if (plan_.coding == Coding::Hash) return each_cell([&](const FrameCell& cell) { return hash(column_.type, cell); });
    for (const Index r : rows) {
      const double x = number(r);
      *to++ = std::isnan(x) ? for_missing_ : plan_.coding == Coding::Bin ? bin(x) : x;
    }
  }

 private:
  bool is_empty(const FrameCell& cell) const {
    return holds_text(column_.type) ? cell.text().empty() : cell.is_missing();
  }
  double number(Index r) const {
    return number_at(frame_, r, col_, first_row_, ": list the column under recode or dummycode in the spec");
  }

  // Numbers match by value, whatever type they had when the codes were learned.
  FrameCell key_of(const FrameCell& cell) const {
    if (!holds_reals(column_.type)) return cell;
    return FrameCell::of_real((column_.type == ColumnType::Fp32 ? static_cast<float>(cell.real()) : cell.real()) + 0.0);
  }

  void index_texts() {
    CellSpeller spell;
    std::vector<FrameCell> keys = codes_.texts;
    for (FrameCell& key : keys)
      if (!holds_text(column_.type))
        key = parse_cell(column_.type, key.text(), codes_.arena).value_or(FrameCell::missing());
    known_.reserve(std::ssize(keys));
    for (Index i = 0; i < std::ssize(keys); ++i) {
      if (i + CellDictionary::lookahead < std::ssize(keys))
        known_.prefetch(key_of(keys[i + CellDictionary::lookahead]));
      if (keys[i].is_missing()) continue;
      const Index number = known_.add(key_of(keys[i]));
      if (number == std::ssize(known_codes_))
        known_codes_.push_back(static_cast<double>(i + 1));
      else if (spell(column_.type, keys[i]) == codes_.texts[i].text())
        known_codes_[number] = static_cast<double>(i + 1);
    }
  }

  double recode(const FrameCell& cell) const {
    const Index number = known_.find(key_of(cell));
    return number == CellDictionary::absent ? not_a_number : known_codes_[number];
  }

  double hash(ColumnType type, const FrameCell& cell) const {
    const auto size = static_cast<std::uint32_t>(std::abs(Index{java_hash_of(type, cell)}));
    return size % static_cast<std::uint32_t>(plan_.buckets) + 1.0;
  }

  double bin(double x) const {
    const std::vector<double>& limits = codes_.limits;
    if (limits.size() <= 2) return limits.empty() ? not_a_number : 1;
    const auto bins = static_cast<double>(limits.size() - 1);
    if (plan_.equal_height) {
      const double* first = &limits[1];  // Bisects without branches, which would be mispredicted.
      for (std::size_t left = limits.size() - 1; left > 1; left -= left / 2)
        first += first[left / 2 - 1] < x ? left / 2 : 0;
      return static_cast<double>(first - limits.data());
    }
    const double place = (x - limits.front()) / (limits.back() - limits.front()) * bins;
    if (!(place > 1 && place < bins)) return place >= bins ? bins : 1;
    const auto whole = static_cast<double>(static_cast<Index>(place));
    return whole + (whole < place);
  }

  double encode_replacement() {
    const std::string& text = codes_.replacement;
    if (plan_.is_numeric()) {
      const auto x = text_as_number(text);
      if (!x) throw Error("column {} holds numbers, so its missing cells cannot become {}", col_ + 1, in_quotes(text));
      return plan_.coding == Coding::Bin && !std::isnan(*x) ? bin(*x) : *x;
    }
    const auto cell = parse_cell(column_.type, text, codes_.arena);
    const bool fits = cell && !cell->is_missing();
    if (plan_.coding == Coding::Hash)
      return fits ? hash(column_.type, *cell) : hash(ColumnType::String, codes_.arena.put(text));
    if (fits) return recode(*cell);
    const auto found = std::ranges::find_if(codes_.texts, [&](const FrameCell& known) { return known.text() == text; });
    return found == codes_.texts.end() ? not_a_number : static_cast<double>(found - codes_.texts.begin() + 1);
  }

  const Frame& frame_;
  Index col_;
  const FrameColumn& column_;
  const ColumnPlan& plan_;
  ColumnCodes codes_;
  Index first_row_;
  CellDictionary known_{holds_text(column_.type)};
  std::vector<double> known_codes_;
  double for_missing_ = not_a_number;
};

// For each column of the frame, its column in the metadata, or one past the last if it has none.
std::vector<Index> match_columns(const Frame& frame, std::string_view spec, const Frame& meta) {
  std::vector<Index> matches(frame.cols());
  std::iota(matches.begin(), matches.end(), 0);
  if (frame.names.empty() || meta.names.empty() || frame.names == meta.names || spec_uses_ids(spec)) return matches;
  std::unordered_map<std::string_view, Index> positions;
  for (Index c = 0; c < meta.cols(); ++c) positions.try_emplace(meta.names[c], c);
  for (Index c = 0; c < frame.cols(); ++c) {
    const auto found = positions.find(frame.names[c]);
    if (found == positions.end()) throw Error("the metadata has no column named {}", in_quotes(frame.names[c]));
    matches[c] = found->second;
  }
  return matches;
}

class FrameEncoder {
 public:
  FrameEncoder(const Frame& frame, std::string_view spec, const Frame& meta, Index first_row)
      : plans_(parse_transform_spec(spec, frame.names.empty() && frame.cols() == meta.cols() ? meta : frame)),
        encoders_(frame.cols()),
        rows_(frame.rows()) {
    const std::vector<Index> matches = match_columns(frame, spec, meta);
    for_each_column(frame, [&](Index c) {
      encoders_[c].emplace(frame, c, plans_[c], read_codes(plans_[c], meta, matches[c]), first_row);
    });
    for (const auto& encoder : encoders_) starts_.push_back(std::exchange(cols_, cols_ + encoder->width()));
    if (std::ranges::any_of(plans_, &ColumnPlan::omit)) omit_rows();
    strip_rows_ = std::clamp<Index>(4096 / std::max<Index>(frame.cols(), 1), 16, 512);
  }

  Matrix encode() const {
    const double most_nonzeros = static_cast<double>(rows_) * static_cast<double>(plans_.size());
    return Matrix::prefers_sparse(rows_, cols_, most_nonzeros) ? encode_sparse() : encode_dense();
  }

 private:
  static constexpr Index strips_per_task = 16;

  void omit_rows() {
    std::vector<char> omitted(rows_);
    for (std::size_t c = 0; c < plans_.size(); ++c)
      parallel_for(plans_[c].omit ? rows_ : 0, cells_per_task, [&](Extent part) {
        for (Index r = part.begin; r < part.end; ++r) omitted[r] |= encoders_[c]->is_missing(r);
      });
    kept_.emplace();
    for (Index r = 0; r < rows_; ++r)
      if (!omitted[r]) kept_->push_back(r);
    rows_ = std::ssize(*kept_);
  }

  Index task_rows() const { return strips_per_task * strip_rows_; }

  // Calls `put(row, col, value)` for the non-zeros of one task's rows, in order, and `end_row(row)` after each.
  template <class Put, class EndRow>
  void encode_task(Index task, const Put& put, const EndRow& end_row) const {
    const auto width = std::ssize(plans_);
    std::vector<double> codes(width * strip_rows_);
    std::vector<Index> rows;
    for (Index top = task * task_rows(); top < std::min(rows_, (task + 1) * task_rows()); top += strip_rows_) {
      rows.resize(std::min(strip_rows_, rows_ - top));
      for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = kept_ ? (*kept_)[top + i] : top + i;
      for (Index c = 0; c < width; ++c) encoders_[c]->encode(rows, &codes[c * strip_rows_]);
      for (Index i = 0; i < std::ssize(rows); ++i) {
        for (Index c = 0; c < width; ++c) {
          const double code = codes[c * strip_rows_ + i];
          if (!plans_[c].dummy)
            put(top + i, starts_[c], code);
          else if (!std::isnan(code))
            put(top + i, starts_[c] + static_cast<Index>(code) - 1, 1.0);
        }
        end_row(top + i);
      }
    }
  }

  Matrix encode_dense() const {
    const bool has_dummies = std::ranges::any_of(plans_, &ColumnPlan::dummy);
    Matrix x = has_dummies ? Matrix::dense_zeros(rows_, cols_) : Matrix::uninitialized(rows_, cols_);
    const auto put = [cells = x.mutable_cells(), cols = cols_](Index r, Index c, double value) {
      cells[r * cols + c] = value;
    };
    io::parallel_each_in_order(ceil_div(rows_, task_rows()),
                               [&](Index task) { encode_task(task, put, [](Index /*row*/) {}); });
    return x;
  }

  // Each task fills from where it would start if no cell were zero; the gaps are closed afterwards.
  Matrix encode_sparse() const {
    const auto width = std::ssize(plans_);
    Csr csr{Buffer<Index>(rows_ + 1), Buffer<Column>(rows_ * width), Buffer<double>(rows_ * width)};
    io::parallel_each_in_order(ceil_div(rows_, task_rows()), [&](Index task) {
      Index next = task * task_rows() * width;
      const auto put = [&](Index /*row*/, Index c, double value) {
        csr.columns[next] = static_cast<Column>(c);
        csr.values[next] = value;
        next += value != 0;
      };
      encode_task(task, put, [&](Index r) { csr.starts[r + 1] = next; });
    });
    csr.starts[0] = 0;
    for (Index top = 0; top < rows_; top += task_rows()) {
      const Index end = std::min(rows_, top + task_rows());
      const Index from = top * width, to = csr.starts[top];
      if (from == to) continue;
      std::copy(&csr.columns[from], &csr.columns[csr.starts[end]], &csr.columns[to]);
      std::copy(&csr.values[from], &csr.values[csr.starts[end]], &csr.values[to]);
      for (Index r = top; r < end; ++r) csr.starts[r + 1] -= from - to;
    }
    csr.columns.resize(csr.nonzeros());
    csr.values.resize(csr.nonzeros());
    return {rows_, cols_, std::move(csr)};
  }

  std::vector<ColumnPlan> plans_;
  std::vector<std::optional<ColumnEncoder>> encoders_;
  std::vector<Index> starts_;
  std::optional<std::vector<Index>> kept_;
  Index rows_;
  Index cols_ = 0;
  Index strip_rows_ = 0;
};

// The metadata as the spec reads it, with the encoded columns that each of its columns has.
struct EncodedLayout {
  EncodedLayout(std::string_view spec, const Frame& meta) : plans(parse_transform_spec(spec, meta)) {
    for (Index c = 0; c < meta.cols(); ++c)
      starts.push_back(starts.back() + encoded_width(plans[c], codes.emplace_back(read_codes(plans[c], meta, c))));
  }

  std::vector<ColumnPlan> plans;
  std::vector<ColumnCodes> codes;
  std::vector<Index> starts = {0};
};

}  // namespace

Matrix encode(const Frame& frame, std::string_view spec, const Frame& meta, Index first_row) {
  return FrameEncoder(frame, spec, meta, first_row).encode();
}

Frame decode(const Matrix& x, std::string_view spec, const Frame& meta) {
  EncodedLayout layout(spec, meta);
  if (x.cols() != layout.starts.back())
    throw Error("the spec and the metadata give {} encoded columns, but the matrix is {}", layout.starts.back(),
                x.shape());
  check_frame_size(x.rows(), meta.cols());
  Frame frame(x.rows(), {}, meta.names);
  for (Index c = 0; c < meta.cols(); ++c) {
    ColumnCodes& codes = layout.codes[c];
    for (std::size_t i = 1; i < codes.limits.size(); ++i)
      codes.texts.push_back(
          codes.arena.put(to_text(codes.limits[i - 1] + (codes.limits[i] - codes.limits[i - 1]) / 2)));
    const bool is_text = layout.plans[c].coding == Coding::Recode || layout.plans[c].coding == Coding::Bin;
    frame.columns.emplace_back(is_text ? ColumnType::String : ColumnType::Fp64, x.rows()).arena =
        Ref<TextArena>::make(codes.arena);
  }
  parallel_for(x.rows(), grain_for(4 * meta.cols()), [&](Extent part) {
    for (Index c = 0; c < meta.cols(); ++c) {
      const bool zero_is_missing = holds_text(frame.columns[c].type) || layout.plans[c].dummy;
      std::fill_n(&frame.columns[c].cells[part.begin], part.size(),
                  zero_is_missing ? FrameCell::missing() : FrameCell::of_real(0));
    }
    for (Index r = part.begin; r < part.end; ++r) {
      Index c = 0;
      for_each_nonzero(x, r, [&](Index encoded, double value) {
        while (layout.starts[c + 1] <= encoded) ++c;
        if (layout.plans[c].dummy && !std::isnan(value)) value = static_cast<double>(encoded - layout.starts[c] + 1);
        const std::vector<FrameCell>& texts = layout.codes[c].texts;
        if (!holds_text(frame.columns[c].type))
          frame.columns[c].cells[r] = FrameCell::of_real(value);
        else if (const Index code = truncate_to_integer(value); code >= 1 && code <= std::ssize(texts))
          frame.columns[c].cells[r] = texts[code - 1];
      });
    }
  });
  return frame;
}

Matrix column_map(std::string_view spec, const Frame& meta) {
  const EncodedLayout layout(spec, meta);
  Matrix map = Matrix::uninitialized(meta.cols(), 3);
  double* to = map.mutable_cells();
  for (Index c = 0; c < meta.cols(); ++c)
    for (const Index number : {c + 1, layout.starts[c] + 1, layout.starts[c + 1]}) *to++ = static_cast<double>(number);
  return map;
}

Matrix categorical_mask(std::string_view spec, const Frame& meta) {
  const EncodedLayout layout(spec, meta);
  Matrix mask = Matrix::uninitialized(1, layout.starts.back());
  double* cells = mask.mutable_cells();
  for (Index c = 0; c < meta.cols(); ++c)
    std::fill(cells + layout.starts[c], cells + layout.starts[c + 1],
              !layout.plans[c].is_numeric() || layout.plans[c].dummy);
  return mask;
}

}  // namespace hoplop::kernels
