#include <weft/graph/compile/passes.hpp>
#include <weft/graph/loop.hpp>
#include <weft/graph/run/interpreter.hpp>
#include <weft/graph/symbols.hpp>
#include <weft/graph/tuple.hpp>

#include <algorithm>
#include <cstring>
#include <set>

namespace weft {
namespace {

/// All the sizes that a node's result may depend on.
std::vector<Index> sizes_of(const Value& node) {
  std::vector<Index> sizes(node.shape().begin(), node.shape().end());
  const auto add = [&](const auto& list) { sizes.insert(sizes.end(), list.begin(), list.end()); };
  for (const Type& further : node.node().further_types) add(further.shape);
  if (const auto* loop = node.op_as<Loop>()) {
    add(loop->symbols);
    sizes.push_back(loop->course.steps);
  } else if (node.op() != nullptr && node.op()->kind_key() == nullptr) {
    sizes.push_back(batch);  // A user's kernel is told the rows.
  } else if (node.op() != nullptr && !node.op()->traits().random) {
    for (const Attribute& setting : node.op()->attributes().value_or(Attributes())) {
      if (const auto* size = std::get_if<Index>(&setting.value)) sizes.push_back(*size);
      // For an op with inputs, the signature tells more than a shape that it was given.
      const auto* shape = std::get_if<Shape>(&setting.value);
      if (shape != nullptr && node.node().inputs.empty()) add(*shape);
    }
  }
  return sizes;
}

Tensor tensor_at(const void* memory, const Type& type, Index position) {
  Tensor tensor = Tensor::uninitialized(type);
  std::copy_n(static_cast<const std::byte*>(memory) + position * type.bytes(), type.bytes(),
              static_cast<std::byte*>(tensor.data()));
  return tensor;
}

void put_at(void* memory, const Tensor& tensor, Index position) {
  const Index bytes = tensor.type().bytes();
  std::copy_n(static_cast<const std::byte*>(tensor.data()), bytes,
              static_cast<std::byte*>(memory) + position * bytes);
}

void interpret_loop(const Course& course, const Computation& body, Index rows, Operands at) {
  std::vector<Tensor> feeds(body.inputs.size());
  const auto feed = [&](std::size_t i, Index position) {
    feeds[i] = tensor_at(at.input<void>(i), body.inputs[i].type(), position);
  };
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    if (i < course.states || i >= course.first_captured()) feed(i, 0);
  }
  const Stretch stretch(course, at);
  Index taken = 0;
  for (bool stops = false; taken < stretch.count && !stops; ++taken) {
    const Index position = stretch.first + taken * stretch.direction;
    for (std::size_t i = course.states; i < course.first_captured(); ++i) feed(i, position);
    const std::vector<Tensor> results = evaluate_results(body, feeds, rows);
    std::copy_n(results.begin(), course.states, feeds.begin());
    stops = course.stops && results[course.states].item() != 0;
    for (std::size_t i = course.first_emitted(); i < results.size(); ++i)
      put_at(at.output<void>(i), results[i], position);
  }
  for (std::size_t i = 0; i < course.states; ++i) put_at(at.output<void>(i), feeds[i], 0);
  std::vector<Index> bytes;
  for (const Value& output : body.outputs) bytes.push_back(output.type().bytes());
  if (course.limit) finish_early(course, stretch, taken, bytes, at);
}

}  // namespace

std::vector<Type> LoopOp::output_types(const std::function<int(std::size_t)>& axis_of) const {
  std::vector<Type> types;
  for (const Value& output : body.outputs) types.push_back(output.type());
  for (std::size_t i = course.first_emitted(); i < types.size(); ++i) {
    Shape& shape = types[i].shape;
    const int axis = axis_of(i - course.first_emitted());
    shape = join(join(shape.axes(0, axis), {course.steps}), shape.axes(axis));
  }
  return types;
}

Node with_body_changed(Node node, const std::function<Computation(const Computation&)>& change) {
  if (const auto* loop = dynamic_cast<const LoopOp*>(node.op.get()))
    node.op = loop->with_body(change(loop->body));
  return node;
}

Loop::Loop(const Course& how, Computation function) : LoopOp(how, std::move(function)) {
  std::set<Index> found;
  for (NodeId id = 0; id < body.graph.size(); ++id) {
    const Value node = body.graph[id];
    never_throws = never_throws &&
                   (node.op() == nullptr || part_number(node) || node.op()->traits().never_throws);
    for (const Index size : sizes_of(node)) {
      for (const Index symbol : symbols_in(size)) found.insert(symbol);
    }
  }
  symbols.assign(found.begin(), found.end());
}

std::vector<Type> Loop::infer_outputs(const Inputs& /*inputs*/) const {
  return output_types([](std::size_t /*emitted*/) { return 0; });
}

Kernel Loop::kernel(const Signature& /*signature*/) const {
  return [this, exact = compiler::specialize(body, sizes, false)](Operands at) {
    interpret_loop(course, exact, sizes.rows(), at);
  };
}

std::shared_ptr<const Op> Loop::with_sizes(const Sizes& given, const Inputs& /*inputs*/) const {
  auto exact = std::make_shared<Loop>(*this);
  exact->course.steps = given.of(course.steps);
  if (exact->course.steps < 0)
    fail("its {} steps are {} for {}", Size(course.steps), exact->course.steps, given);
  for (const Index symbol : symbols) exact->sizes.set(Size(symbol), given.of(symbol));
  return exact;
}

std::shared_ptr<LoopOp> Loop::with_body(Computation other) const {
  return std::make_shared<Loop>(course, std::move(other));
}

Inputs Loop::expand(const Inputs& /*inputs*/, const std::vector<bool>& /*used*/,
                    Graph /*target*/) const {
  fail("a loop is made ready to run only once");
}

Stretch::Stretch(const Course& course, Operands at)
    : count(course.steps), direction(course.reverse ? -1 : 1) {
  if (course.limit) count = std::clamp<Index>(*at.input<std::int32_t>(*course.limit), 0, count);
  const Index skipped = course.retraces ? course.steps - count : 0;
  first = course.reverse ? course.steps - 1 - skipped : skipped;
}

void finish_early(const Course& course, const Stretch& stretch, Index taken,
                  std::span<const Index> bytes, Operands at) {
  if (course.stops) *at.output<std::int32_t>(course.states) = static_cast<std::int32_t>(taken);
  const Index lowest = course.reverse ? stretch.first + 1 - taken : stretch.first;
  for (std::size_t i = course.first_emitted(); i < bytes.size(); ++i) {
    auto* all = at.output<std::byte>(i);
    std::fill(all, all + lowest * bytes[i], std::byte{0});
    std::fill(all + (lowest + taken) * bytes[i], all + course.steps * bytes[i], std::byte{0});
  }
}

}  // namespace weft
