#include "mpi_backend/jobs/request.hpp"

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/string.hpp>
#include <sstream>

#include "runtime/frame/pack.hpp"
#include "runtime/value/list.hpp"
#include "runtime/value/write_log.hpp"

namespace hoplop::mpi {
namespace {

// Lists the fields of each type once, for an archive that saves or one that loads.
template <class Archive>
class Fields {
 public:
  static constexpr bool loads = Archive::is_loading::value;

  explicit Fields(std::stringbuf& bytes) : archive_(bytes, boost::archive::no_header | boost::archive::no_codecvt) {}

  template <class... Items>
  void operator()(Items&... items) {
    (visit(items), ...);
  }

 private:
  void raw(world::Bytes bytes) {
    if constexpr (loads)
      archive_.load_binary(bytes.data(), bytes.size());
    else
      archive_.save_binary(bytes.data(), bytes.size());
  }

  // What the saving side computes, on both sides.
  template <class Get>
  auto known(const Get& get) {
    decltype(get()) item{};
    if constexpr (!loads) item = get();
    visit(item);
    return item;
  }

  template <class T>
  requires std::is_trivially_copyable_v<T> &&(!std::is_pointer_v<T>)void visit(T& item) {
    raw(world::bytes_of(&item, 1));
  }

  void visit(std::string& text) { archive_& text; }

  template <class T>
  void visit(std::vector<T>& items) {
    items.resize(known([&] { return items.size(); }));
    for (T& item : items) visit(item);
  }

  void visit(std::array<Value, 5>& write) {
    for (Value& value : write) visit(value);
  }

  void visit(const hops::Operator*& op) {
    const std::string name = known([&] { return std::string(op ? op->name() : ""); });
    if (loads && !name.empty()) op = &hops::get_operator(name);
  }

  void visit(strip::Step& step) { (*this)(step.is, step.cell, step.how, step.transposed, step.operands); }
  void visit(lops::FusedOperator::Member& member) { (*this)(member.op, member.arguments, member.where); }

  void visit(lops::Lop& lop) {
    (*this)(lop.op, lop.inputs, lop.outputs, lop.where);
    if (!known([&] { return lop.fused != nullptr; })) return;
    if (loads) lop.fused = std::make_shared<lops::FusedOperator>();
    auto& fused = const_cast<lops::FusedOperator&>(*lop.fused);
    strip::Program& program = fused.program;
    (*this)(program.inputs, program.steps, program.sinks, program.expects_sparse, fused.members, fused.on_nonzeros);
  }

  void visit(Input& input) {
    visit(input.by);
    if (input.by == Input::By::Message) return visit(input.value);
    visit(input.id);
    if (input.by != Input::By::Store) visit(input.header);
  }

  void visit(Request& request) {
    (*this)(request.to, request.number, request.inputs, request.frees, request.first_result);
    if (request.to == Request::To::Fetch) visit(request.region);
    visit(request.is_new_job);
    if (!request.is_new_job) return;
    if (loads) request.job = (request.decoded_job = std::make_unique<lops::Job>()).get();
    auto& job = const_cast<lops::Job&>(*request.job);
    (*this)(job.lops, job.registers, job.results);
  }

  Matrix matrix_in(const Value& value) {
    Matrix x = loads ? Matrix() : value.matrix();
    const MatrixHeader header = known([&] { return MatrixHeader::of(x); });
    if (loads) x = header.allocate();
    for (const world::Bytes buffer : buffers_of(x)) raw(buffer);
    return x;
  }

  template <class T>
  T& object_in(Value& value) {
    if (loads) value = T();
    return const_cast<T&>(value.as<T>());
  }

  void visit(Value& value) {
    const auto give = [&](Value loaded) {
      if (loads) value = std::move(loaded);
    };
    switch (known([&] { return value.kind(); })) {
      case Kind::None:
        return;
      case Kind::Bool:
        return give(known([&] { return value.truth(); }));
      case Kind::Int:
        return give(known([&] { return value.integer(); }));
      case Kind::Double:
        return give(known([&] { return value.real(); }));
      case Kind::String:
        return give(known([&] { return value.text(); }));
      case Kind::Matrix:
        return give(matrix_in(value));
      case Kind::Frame: {
        const std::string packed = known([&] { return pack_frame(value.as<Frame>()); });
        return give(loads ? unpack_frame(packed) : Value());
      }
      case Kind::List: {
        List& list = object_in<List>(value);
        return (*this)(list.entries, list.names);
      }
      case Kind::Internal: {
        WriteLog& log = object_in<WriteLog>(value);
        return (*this)(log.original_kind, log.rows, log.cols, log.original, log.writes);
      }
    }
  }

  Archive archive_;
};

template <class T>
std::string saved(const T& item) {
  std::stringbuf bytes;
  Fields<boost::archive::binary_oarchive>{bytes}(const_cast<T&>(item));
  return std::move(bytes).str();
}

template <class T>
T loaded(const std::string& message) {
  std::stringbuf bytes(message);
  T item;
  Fields<boost::archive::binary_iarchive>{bytes}(item);
  return item;
}

}  // namespace

std::string encode(const Request& request) { return saved(request); }
Request decode_request(const std::string& message) { return loaded<Request>(message); }
std::string encode(const Value& value) { return saved(value); }
Value decode_value(const std::string& message) { return loaded<Value>(message); }

}  // namespace hoplop::mpi
