#pragma once

#include <string_view>
#include <vector>

#include "runtime/io/formats.hpp"

// Hadoop's SequenceFile, the container of the format "binary". Everything in it is big-endian.
namespace hoplop::io {

struct SequenceKind {
  std::string_view key_class;
  std::string_view value_class;
  int key_numbers;  // A key is one or two 64-bit integers.
};

constexpr SequenceKind matrix_sequence = {"org.apache.sysds.runtime.matrix.data.MatrixIndexes",
                                          "org.apache.sysds.runtime.matrix.data.MatrixBlock", 2};
constexpr SequenceKind frame_sequence = {"org.apache.hadoop.io.LongWritable",
                                         "org.apache.sysds.runtime.frame.data.FrameBlock", 1};

// One block of a matrix or frame.
struct SequenceRecord {
  Index key[2] = {0, 0};
  Index rows = 0;
  Index cols = 0;
  Index file = 0;
  Extent content;  // What follows the two sizes.
};

// The records of all parts, ordered by key. The members share the search, and each gets the whole list.
std::vector<SequenceRecord> list_records(const Source& source, const SequenceKind& kind);

void write_sequence_header(OutputFile& file, const SequenceKind& kind);

// Adds what precedes a block's content, and returns where the record starts. The first record of a piece gets a
// sync marker, at which other readers can split the file.
Index begin_record(OutputPiece& piece, std::initializer_list<Index> key, Index rows, Index cols);
// `to_follow` bytes of the record lie in later pieces.
void end_record(OutputPiece& piece, Index start, Index to_follow = 0);

}  // namespace hoplop::io
