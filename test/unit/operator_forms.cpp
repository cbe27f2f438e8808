#include "test/unit/operator_forms.hpp"

#include <algorithm>

namespace hoplop::test {
namespace {

using Names = std::vector<std::string_view>;

struct Entry {
  Names names;
  Forms forms;
};

const Forms unary = {"m*n"};
const Forms binary = {"m*n m*n", "m*n m*1", "m*n 1*n", "m*n 1*1", "m*n x", "x m*n"};
const Forms ternary = {"m*n m*n m*n", "m*n x m*n", "m*n m*n x", "m*n x x"};

const std::string convolution = " [r,2,5,6] [3,2,3,2] [1,2] [1,0]";  // 5 x 3 stops.
const std::string pooling = " [r,2,5,6] [3,2] [1,2] [1,0]";
const std::string lstm = "r*6 5*12 1*12 r*3 r*3 ";

// Entries with a `cell` or `aggregate` role need no line here.
const std::vector<Entry> entries = {
    {{"log", "min", "max"}, {"m*n", "m*n m*n", "m*n 1*n", "m*n x"}},
    {{"min", "max"}, ternary},
    {{"ifelse"}, {"x m*n m*n"}},
    {{"replace"}, {"m*n x x", "m*n 'NaN' x"}},
    {{"outer"}, {"m*1 1*n '*'", "m*1 1*n '<'", "m*1 1*n '/'", "labels:m*1 labels:1*n '=='"}},
    {{"ppred"}, {"m*n m*n '>='", "m*n x '!='"}},
    {{"mean"}, {"m*n", "m*1 counts:m*1"}},

    {{"%*%"}, {"m*n n*k", "m*k k*n", "m*n n*1", "1*m m*n"}},
    {{"t(x) %*% y"}, {"m*n m*k", "k*m k*n", "m*n m*1"}},
    {{"x %*% t(y)"}, {"m*n k*n", "m*k n*k", "m*n 1*n"}},
    {{"t(x) %*% t(y)"}, {"n*m k*n", "k*m n*k"}},

    {{"sparse if nearly empty"}, {"m*n l"}},
    {{"single cell"}, {"m*n m n"}},
    {{"unless not finite"}, {"m*k 'tx*' n*m n*k"}},
    {{"sum(x %*% y)"}, {"m*n n*k"}},
    {{"diag(x) %*% y", "removeEmpty(diag(x)) %*% y"}, {"r*1 r*k"}},
    {{"expand(x) %*% y"}, {"labels:m*1 150*k m 150", "counts:m*1 3*k m 3"}},

    {{"nrow", "ncol", "length", "t", "rev", "as.matrix", "compress"}, unary},
    {{"as.scalar"}, {"1*1"}},
    {{"toString"}, {"m*n 9 9", "m*n 9 9 3 TRUE"}},
    {{"matrix"}, {"m*n n m", "m*n n m FALSE", "m*n l 1", "m*n 1 l FALSE", "x m n"}},
    {{"diag"}, {"r*1", "r*r"}},
    {{"cbind"}, {"m*n m*k", "m*1 m*n m*k"}},
    {{"rbind"}, {"m*n k*n", "1*n m*n k*n"}},
    {{"[]"}, {"m*n 2 m 2 n", "m*n m _ _ _", "m*n _ _ n _", "m*n m _ n _", "m*n 2 m", "m*n _ _ 2 n", "m*n"}},
    {{"[]="}, {"m*n 2*2 2 3 3 4", "m*n 1*n m _", "m*n m*1 _ _ n _", "m*n x m _ n _", "m*n x 2 m 2 n", "m*n m*n"}},
    {{"roll"}, {"m*n k", "m*n -k"}},
    {{"lower.tri", "upper.tri"}, {"m*n", "m*n TRUE FALSE", "m*n FALSE TRUE", "m*n TRUE TRUE"}},
    {{"order"}, {"m*n", "m*n n TRUE", "m*n n FALSE TRUE", "l*1 1 TRUE", "m*150 labels:1*2"}},
    {{"removeEmpty"}, {"m*n 'rows'", "m*n 'cols'", "m*n 'rows' counts:m*1 FALSE", "m*n 'cols' counts:1*n FALSE"}},

    {{"moment"}, {"l*1 2", "l*1 counts:l*1 4"}},
    {{"cov"}, {"l*1 l*1", "l*1 l*1 counts:l*1"}},
    {{"quantile"}, {"l*1 0.5", "l*1 shares:k*1", "l*1 counts:l*1 0.9", "l*1 counts:l*1 shares:k*1"}},
    {{"median", "interQuartileMean"}, {"l*1", "l*1 counts:l*1"}},
    {{"interQuantile"}, {"l*1 0.25", "l*1 counts:l*1 0.1"}},
    {{"trace"}, {"r*r"}},
    {{"table"},
     {"labels:m*n labels:m*n", "labels:m*n labels:m*n m*n", "labels:m*n 1 m*n", "labels:l*1 labels:l*1 l*1 90 k",
      "counts:m*n counts:m*n"}},
    {{"expand rows", "expand columns"}, {"labels:m*1", "counts:m*1"}},
    {{"table of non-zeros"}, {"labels:m*n labels:m*n", "counts:m*n counts:m*n"}},
    {{"aggregate"},
     {"m*n labels:m*1 'sum' _ 150", "m*n labels:m*1 'variance' _ 90", "m*n labels:m*1 'min' _ 150",
      "l*1 labels:l*1 'count'", "l*1 labels:l*1 'mean' counts:l*1", "l*1 labels:l*1 'centralmoment' _ _ 3"}},
    {{"countDistinct", "unique"}, {"m*n", "m*n 'r'", "m*n 'c'"}},
    {{"rowCountDistinct", "colCountDistinct", "cumsum", "cumprod", "cummin", "cummax", "rowcumsum"}, unary},
    {{"contains"}, {"m*n x", "m*n 1*n"}},
    {{"rowClassMeet"}, {"counts:m*n counts:m*n", "counts:m*n counts:1*n"}},
    {{"cumsumprod"}, {"m*2"}},

    {{"solve"}, {"definite:r*r r*1", "definite:r*r r*k", "4*4 4*1"}},
    {{"inv", "cholesky", "sqrtMatrixJava"}, {"definite:r*r"}},
    {{"det", "lu", "eigen"}, {"definite:r*r", "r*r"}},
    {{"qr", "svd"}, {"r*k", "k*r"}},
    {{"fft", "ifft", "fft_linearized", "ifft_linearized"}, {"p*q", "p*q p*q"}},
    {{"stft"}, {"m*n 4 1", "m*n m*n 8 0"}},
    {{"einsum"}, {"'ij,jk->ki' m*n n*k", "'ij,ij->i' m*n m*n", "'ij,j,i->' m*n n*1 m*1", "'ii,j->ji' r*r k*1"}},

    {{"conv2d"}, {"r*60 3*12" + convolution}},
    {{"conv2d_backward_filter"}, {"r*60 r*45" + convolution}},
    {{"conv2d_backward_data"}, {"3*12 r*45" + convolution}},
    {{"max_pool", "avg_pool"}, {"r*60" + pooling}},
    {{"max_pool_backward", "avg_pool_backward"}, {"r*60 r*30" + pooling}},
    {{"bias_add", "bias_multiply"}, {"m*n n*1", "m*60 4*1"}},
    {{"batch_norm2d"}, {"m*12 3*1 3*1 3*1 3*1 'train' 0.1 0.9", "m*12 3*1 3*1 3*1 shares:3*1 'test' 0.1 0.9"}},
    {{"batch_norm2d_backward"}, {"m*12 m*12 3*1 0.1 3*1 3*1"}},
    {{"lstm"}, {lstm + "TRUE", lstm + "FALSE"}},
    {{"lstm_backward"}, {lstm + "TRUE r*9 r*3", lstm + "FALSE r*3 r*3"}},
};

struct Exemption {
  Names names;
  std::string_view reason;
};

const std::vector<Exemption> exemptions = {
    {{"list", "named list", "as.list", "boolean parameter", "int parameter", "double parameter", "string parameter",
      "double result"},
     "hands a matrix on without reading its cells"},
    {{"frame", "as.frame", "typeof", "dropInvalidLength", "transformdecode"},
     "give frames, and test/scripts/frames tries them on sparse matrices"},
    {{"read", "write"}, "work on files, and files_test.cpp tries both kinds of storage in every format"},
    {{"write chunks", "read chunks"}, "work on the files of a checkpoint, which test/checkpoints.py tries"},
    {{"print"}, "has no result, and shows a matrix through toString"},
};

bool has(const Names& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

}  // namespace

Forms forms_of(const hops::Operator& op) {
  Forms forms;
  const hops::OpDef& def = op.def();
  if (def.aggregate) forms = unary;
  if (def.cell && *def.cell != CellOp::Replace)
    forms = std::array{unary, binary, ternary}[info(*def.cell).operands - 1];
  for (const Entry& entry : entries)
    if (has(entry.names, op.name())) forms.insert(forms.end(), entry.forms.begin(), entry.forms.end());
  return forms;
}

bool is_exempt(const hops::Operator& op) {
  return std::ranges::any_of(exemptions, [&](const Exemption& exemption) { return has(exemption.names, op.name()); });
}

}  // namespace hoplop::test
