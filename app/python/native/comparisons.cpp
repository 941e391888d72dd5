#include "app/python/native/bindings.h"
#include "app/python/native/device_thread.h"
#include "core/compare/report.h"
#include "core/devices/reference/reference_device.h"
#include "core/explain/explain.h"

namespace tl::python {
namespace {

using Bound = std::optional<double>;

Comparison compareTensors(const LoadedTensor& a, const LoadedTensor& b, Bound absolute, Bound relative) {
    Engine engine(std::make_unique<ReferenceDevice>(DeviceInfo()));
    return compareResult(recordRun(engine, KeyedTensor(a.tensor), {}), "B", b,
                         {{absolute, relative}, {}, a.storedForm});
}

nb::dict figuresOf(const Comparison& comparison) {
    const auto& [found, psnr, ssim] = comparison.result;
    const TensorDesc& desc = comparison.resultOfA.tensor.desc();
    nb::dict figures;
    figures["match"] = comparison.matches();
    figures["verdict"] = std::string(comparison.verdictWords());
    figures["conclusion"] = conclusionOf(comparison);
    figures["max_abs"] = found.maxAbs;
    figures["rmse"] = found.rmse();
    figures["psnr"] = psnr;
    figures["ssim"] = ssim;
    figures["mismatches"] = found.mismatches;
    figures["past_tolerance"] = found.beyondTolerance;
    figures["worst"] =
        found.mismatches > 0 ? nb::object(nb::tuple(nb::cast(desc.indicesOf(found.worst)))) : nb::none();
    return figures;
}

nb::tuple candidateOf(const Candidate& candidate) {
    nb::list changes;
    std::ranges::for_each(candidate.changes,
                          [&](const Change& change) { changes.append(textOf(change.text)); });
    return nb::make_tuple(
        changes, candidate.pipeline, candidate.matches(), candidate.maxAbs(),
        candidate.errorText() + (candidate.remainder ? "; " + candidate.remainder->text : ""));
}

/// The conclusion, the chain as it was given, and the candidates.
nb::tuple explainTensors(const LoadedTensor& input, const Pipeline& pipeline, const LoadedTensor& against,
                         const std::string& device, Bound absolute, Bound relative) {
    Explanation found;
    DeviceThread& thread = DeviceThread::named(device);
    thread.run([&](const std::stop_token& stop) {
        // The engine keeps its input under its digest, so that must be memory which nobody changes or frees.
        const Tensor values = ownedAlone(input.tensor, input.tensor);
        found = explain(
            thread.engine(),
            {.pipeline = pipeline, .against = against, .tolerance = {absolute, relative}, .values = values},
            stop);
    });
    nb::list candidates;
    std::ranges::for_each(found.candidates,
                          [&](const Candidate& each) { candidates.append(candidateOf(each)); });
    return nb::make_tuple(found.conclusion(), candidateOf(found.given), candidates);
}

}  // namespace

void bindComparisons(nb::module_& module) {
    const auto withoutGil = nb::call_guard<nb::gil_scoped_release>();
    nb::class_<Comparison>(module, "Comparison")
        .def("figures", figuresOf)
        .def("table", resultTable)
        .def(
            "remainder",
            [](const Comparison& own) {
                return Remainder::between(own.resultOfA.tensor, own.resultOfB).text;
            },
            withoutGil)
        .def("html", reportFragment, withoutGil);
    module.def("compare", compareTensors, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
               withoutGil);
    module.def("explain", explainTensors, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg().none());
}

}  // namespace tl::python
