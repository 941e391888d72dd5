#include "core/interchange/algebra/step_builder.h"

#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include "core/ops/common/broadcasting.h"
#include "core/ops/operation_list.h"

namespace tl::interchange {
namespace {

struct ValueDigest {
    Digest operator()(const auto& /*other*/) const {
        throw std::logic_error("only a user's kernel takes such a value");
    }
    Digest operator()(bool flag) const { return Digest().then(flag ? "true" : "false"); }
    Digest operator()(const std::string& text) const { return Digest().then(text); }
    Digest operator()(double number) const { return (*this)(std::vector{number}); }
    Digest operator()(const std::vector<double>& numbers) const {
        return Digest().then(std::as_bytes(std::span(numbers)));
    }
    Digest operator()(const Asset& asset) const { return asset.digest; }
};

Digest keyOf(const Digest& digest, const std::vector<int>& inputs) {
    return digest.then(std::as_bytes(std::span(inputs)));
}

/// A transposition with as few axes as it can have: none of length 1, and those that stay together as one.
struct Transposition {
    Shape shape;
    AxisOrder order;

    Transposition(const Shape& lengths, const AxisOrder& wanted) {
        std::vector<Span> runs;
        for (const std::size_t axis : wanted) {
            const auto place = static_cast<std::int64_t>(axis);
            if (lengths[axis] == 1) {
                continue;
            }
            if (!runs.empty() && runs.back().end <= place && productOf(lengths, runs.back().end, axis) == 1) {
                runs.back().end = place + 1;
            } else {
                runs.push_back({place, place + 1});
            }
        }
        shape.resize(runs.size());
        for (const Span& run : runs) {
            order.push_back(
                std::ranges::count_if(runs, [&](const Span& other) { return other.first < run.first; }));
            shape[order.back()] = productOf(lengths, run.first, run.end);
        }
    }
};

}  // namespace

std::string lettersFor(std::size_t rank) {
    return rank < 3 ? std::string("hw").substr(2 - rank) : std::string(rank - 3, 'n') + "hwc";
}

std::vector<double> numbersOf(const Shape& lengths) {
    return {lengths.begin(), lengths.end()};
}

StepBuilder::StepBuilder(Expansion& expansion, DType precision, std::int64_t weightBytes,
                         std::shared_ptr<Memo> derived)
    : expansion_(&expansion), precision_(precision), folder_(weightBytes), derived_(std::move(derived)) {
    for (int node = 1; node < std::ssize(expansion.inputs); ++node) {
        expansion.steps.push_back({&operations::load(), node});
    }
}

DType StepBuilder::storageOf(StoredType type) const {
    switch (type) {
    case StoredType::F32: return precision_;
    case StoredType::F64: return DType::F32;
    case StoredType::Bool: return DType::U8;
    case StoredType::S64: return DType::S32;
    case StoredType::U64: return DType::U32;
    default: break;
    }
    if (!Constant::isHeldAsStored(type)) {
        throw UserError(fmt::format("a device cannot hold the type {}", traitsOf(type).name));
    }
    return static_cast<DType>(type);
}

void StepBuilder::warn(const std::string& text) {
    if (std::ranges::count(expansion_->warnings, text) == 0) {
        expansion_->warnings.push_back(text);
    }
}

int StepBuilder::append(ChainStep step) {
    constexpr std::size_t kMostSteps = 100'000;
    if (expansion_->steps.size() >= kMostSteps) {
        throw UserError(fmt::format("the model needs more than {} steps", kMostSteps));
    }
    step.number = static_cast<int>(expansion_->steps.size()) + 1;
    step.state = StepState::Ready;
    step.layer = layer_;
    nodes_.emplace(keyOf(step.digest, step.inputs), step.number);
    return expansion_->steps.emplace_back(std::move(step)).number;
}

int StepBuilder::add(const Operation& operation, Values values, const std::vector<int>& inputs) {
    ChainStep step{.operation = &operation, .inputs = inputs, .digest = Digest().then(operation.name)};
    for (auto& [key, value] : values) {
        // Nobody types an infinite fill, but a model pads with one before a maximum.
        value = key == "fill" ? value : operation.parameter(key).validated(value);
        step.digest = step.digest.then(key).then(std::visit(ValueDigest(), value));
    }
    if (const auto known = nodes_.find(keyOf(step.digest, inputs)); known != nodes_.end()) {
        return known->second;
    }
    std::vector<TensorDesc> descs;
    std::ranges::transform(inputs, std::back_inserter(descs),
                           [this](int node) { return expansion_->descAt(node); });
    step.computation = operation.prepare(step.arguments.emplace(operation, std::move(values), descs));
    return append(std::move(step));
}

int StepBuilder::view(int node, const Shape& shape, std::string_view letters) {
    const TensorDesc desc =
        TensorDesc::fromShape(expansion_->descAt(node).dtype, Layout::parse(letters), shape);
    if (desc.elementCount() != expansion_->descAt(node).elementCount()) {
        throw UserError(fmt::format("{} values do not fill the shape {}",
                                    expansion_->descAt(node).elementCount(), formatShape(shape)));
    }
    if (!expansion_->isInput(node) && is<Reinterpretation>(*expansion_->stepAt(node).computation)) {
        node = expansion_->stepAt(node).inputs.front();
    }
    const TensorDesc given = expansion_->descAt(node);
    const Digest digest = Digest().then("view").then(desc.text());
    if (const auto known = nodes_.find(keyOf(digest, {node})); given == desc || known != nodes_.end()) {
        return given == desc ? node : known->second;
    }
    return append({.operation = &operations::reshape(),
                   .inputs = {node},
                   .arguments = Arguments(operations::reshape(), {}, given),
                   .computation = std::make_shared<Reinterpretation>(given, desc),
                   .digest = digest});
}

int StepBuilder::view(int node, const Shape& shape) {
    const Shape lengths = withRank(shape, kAllAxes.size());
    return view(node, lengths, lettersFor(lengths.size()));
}

int StepBuilder::convert(int node, DType type) {
    const TensorDesc desc = expansion_->descAt(node);
    return desc.dtype == type
               ? node
               : add(operations::depthConvert(), {{"to", typeValue(type)}}, {view(node, desc.shape())});
}

Tensor StepBuilder::tensorOf(const Constant& values) {
    const Layout layout = Layout::parse(lettersFor(values.shape().size()));
    if (Constant::isHeldAsStored(values.type())) {
        return {TensorDesc::fromShape(static_cast<DType>(values.type()), layout, values.shape()),
                values.bytes()};
    }
    const DType type = isFloatType(values.type()) ? DType::F32 : storageOf(values.type());
    return tensorOf(folder_.generate(storedTypeOf(type), values.shape(), [&](std::int64_t i) {
        const double value = values.at(i);
        if (std::isfinite(value) && (value < limitsOf(type).low || value > limitsOf(type).high)) {
            throw UserError(fmt::format("a device cannot hold {} as {}", value, nameOf(type)));
        }
        return value;
    }));
}

int StepBuilder::load(const Constant& values) {
    const Digest digest = values.digest().then(formatShape(values.shape()));
    if (const auto known = nodes_.find(keyOf(digest, {})); known != nodes_.end()) {
        return known->second;
    }
    return append(
        {.operation = &operations::load(),
         .arguments = Arguments(operations::load(), {}, std::vector<TensorDesc>()),
         .computation = std::make_shared<ConstantTensor>(tensorOf(values), std::vector<std::string>()),
         .digest = digest});
}

Asset StepBuilder::weightsOf(const Constant& values, const Shape& shape) {
    return {.tensor = std::make_shared<const TensorAsset>(TensorAsset{tensorOf(values.reshaped(shape))}),
            .digest = values.digest().then(formatShape(shape)),
            .derived = derived_};
}

int StepBuilder::permute(int node, const Shape& shape, const AxisOrder& order) {
    Transposition least(shape, order);
    if (least.order.size() < 2) {
        return node;
    }
    // With its rows and columns joined, a picture's few channels would be the result's whole rows.
    constexpr std::int64_t kShortRow = 16;
    if (least.order.size() == 2 && least.shape.front() < kShortRow && shape.size() == kAllAxes.size()) {
        least.shape = shape;
        least.order = order;
    }
    const std::size_t rank = least.order.size();
    // Up to four axes keep their letters, which are chosen so that the result has long rows.
    std::string letters = lettersFor(rank);
    for (std::size_t place = 0; rank <= kAllAxes.size() && place < rank; ++place) {
        letters[least.order[place]] = lettersFor(rank)[place];
    }
    return add(operations::permute(), {{"axes", fmt::format("{}", fmt::join(least.order, ","))}},
               {view(node, least.shape, letters)});
}

int StepBuilder::nodeOf(const GraphTensor& tensor, const AxisOrder& order) {
    if (!tensor.node) {
        return load(folder_.transpose(tensor.constant.value(), order));
    }
    AxisOrder moves;
    std::ranges::transform(order, std::back_inserter(moves),
                           [&](std::size_t axis) { return placeIn(tensor.order, axis); });
    return permute(*tensor.node, inOrder(tensor.shape, tensor.order), moves);
}

int StepBuilder::storedNodeOf(const GraphTensor& tensor, const AxisOrder& order) {
    return convert(nodeOf(tensor, order), storageOf(tensor.type));
}

}  // namespace tl::interchange
