#include <nlohmann/json.hpp>

#include "app/python/native/bindings.h"
#include "app/python/native/device_thread.h"
#include "core/codegen/chain_export.h"
#include "core/codegen/python_text.h"
#include "core/measure/benchmark.h"
#include "core/pipeline/files/pipeline_file.h"
#include "core/pipeline/step_text.h"
#include "core/pipeline/taken_results.h"
#include "core/pipeline/value_json.h"

namespace tl::python {
namespace {

Pipeline withStep(Pipeline pipeline, Step step) {
    pipeline.steps.push_back(std::move(step));
    Pipeline::checkStepCount(pipeline.steps.size());
    return pipeline;
}

/// The results, the names of those that were taken, the notes, and what kernels printed.
nb::tuple runPipeline(const Pipeline& pipeline, const LoadedTensor& input, const std::string& device,
                      const std::vector<std::string>& take) {
    std::vector<TakeRequest> requests;
    std::ranges::transform(take, std::back_inserter(requests),
                           [&](const std::string& name) { return TakeRequest::parse(name, pipeline.steps); });
    std::vector<std::string> names;
    std::optional<RunResult> done;
    DeviceThread& thread = DeviceThread::named(device);
    thread.runChain(pipeline, input.tensor.desc(), [&](const Chain& chain, const std::stop_token& stop) {
        RunOptions options{.countsFaults = true};
        for (const TakenResult& each : resolve(requests, chain)) {
            names.push_back(each.name);
            options.take.push_back(each.address);
        }
        done = thread.engine().run(input.tensor, chain, options, stop);
    });
    if (take.empty()) {
        done->taken.push_back(std::move(done->output));
    }
    nb::list results;
    for (Tensor& tensor : done->taken) {
        results.append(LoadedTensor{ownedAlone(std::move(tensor), input.tensor)});
    }
    std::string printed;
    std::ranges::for_each(done->times.stages, [&](const StageTime& stage) { printed += stage.printed; });
    return nb::make_tuple(results, names, linesOf(done->notes), textOf(printed));
}

std::string benchPipeline(const Pipeline& pipeline, const LoadedTensor& input, const std::string& device,
                          int repeats) {
    std::string json;
    DeviceThread& thread = DeviceThread::named(device);
    thread.run([&](const std::stop_token& stop) {
        AssetStore assets;
        const Chain chain = Chain::prepare(pipeline, input.tensor.desc(), assets);
        json = benchmarkJson({benchmark(thread.engine(), input.tensor, chain, repeats, stop)});
    });
    return json;
}

/// How far the result may differ, and the notes.
nb::tuple exportPipeline(const Pipeline& pipeline, const LoadedTensor& input, const std::string& device,
                         const std::string& kind, const std::filesystem::path& path, bool replaces) {
    ChainExport made;
    DeviceThread& thread = DeviceThread::named(device);
    thread.run([&](const std::stop_token& stop) {
        // The engine may keep this input, which must then not be borrowed.
        made = exportChain(thread.engine(), ownedAlone(input.tensor, input.tensor), pipeline,
                           {parseExportKind(kind), path, replaces}, stop);
    });
    return nb::make_tuple(made.deviation.value_or(OnnxDeviation()).maxAbs, linesOf(made.notes));
}

}  // namespace

void bindPipelines(nb::module_& module) {
    nb::class_<Pipeline>(module, "Pipeline")
        .def(nb::new_([](const InputOptions& input) { return Pipeline{input}; }))
        .def_static("load",
                    [](const std::filesystem::path& path) {
                        return loadPipeline(std::filesystem::absolute(path)).pipeline;
                    })
        .def_static("parse", [](const std::string& json) { return parsePipeline(json, {}); })
        .def("format", [](const Pipeline& own) { return formatPipeline(own, {}); })
        .def("save", savePipeline)
        .def("expression", pythonExpressionFor)
        .def("equals", [](const Pipeline& own, const Pipeline& other) { return own == other; })
        .def_ro("input", &Pipeline::input)
        .def_prop_ro("runs_users_code",
                     [](const Pipeline& own) { return std::ranges::any_of(own.steps, &Step::runsUsersCode); })
        // A step that is switched off can be switched on.
        .def_prop_ro("names_users_code",
                     [](const Pipeline& own) {
                         return std::ranges::any_of(
                             own.steps, [](const Step& step) { return step.operation().runsUsersCode; });
                     })
        .def("for_input",
             [](const Pipeline& own, const std::filesystem::path& file) {
                 return own.forInput(FileRef::parse(file.string()).path);
             })
        .def("with_step",
             [](const Pipeline& own, const std::string& operation, const std::string& json) {
                 return withStep(own, stepFromJson(findOperation(operation), parseJson(json),
                                                   std::filesystem::current_path()));
             })
        .def("with_step_text",
             [](const Pipeline& own, const std::string& text) { return withStep(own, parseStep(text)); })
        .def("with_setting",
             [](Pipeline own, const std::string& text) {
                 applySetting(text, own.steps);
                 return own;
             })
        .def("run", runPipeline)
        .def("bench", benchPipeline)
        .def("export", exportPipeline);
}

}  // namespace tl::python
