#include "tests/bench/file_runs.h"

#include <QCoreApplication>
#include <QProcess>

#include <fmt/core.h>

#include "core/base/parallel.h"
#include "core/devices/device_list.h"
#include "core/engine/files/batch.h"
#include "core/io/files.h"
#include "core/io/input/sample.h"
#include "core/pipeline/asset_store.h"
#include "core/pipeline/step_text.h"
#include "tests/bench/timing.h"
#include "tests/support/environment.h"
#include "tests/support/tensors.h"

namespace tl::test {

void timeBatch(const std::string& device) {
    constexpr int kFiles = 48;
    constexpr int kRounds = 5;
    const ScratchDir folder;
    Engine engine(openDevice(DeviceList::discover().choose(device)));
    AssetStore assets;
    const Tensor sample = drawSample();
    const Pipeline toBytes{.steps = {parseStep("depth_convert to=u8 rescale=true")}};
    const Tensor picture = engine.run(sample, Chain::prepare(toBytes, sample.desc(), assets)).output;
    for (const std::string extension : {"png", "jpg"}) {
        for (int index = 0; index < kFiles; ++index) {
            saveTensor(picture, folder / extension / fmt::format("{}.{}", index, extension));
        }
        const BatchRequest request{.inputs = {{folder / extension}},
                                   .output = folder / "out" / ("{name}." + extension),
                                   .pipeline = {.steps = {parseStep("lut curve=gamma gamma=1.1")}},
                                   .options = {.replaceExisting = true}};
        const std::vector<BatchItem> items = planBatch(request);
        std::vector<double> codecs;
        std::vector<double> batches;
        for (int round = 0; round < kRounds; ++round) {
            codecs.push_back(millisecondsOf([&] {
                parallelFor(kFiles, [&](std::int64_t index) {
                    saveTensor(loadTensor(items[index].input).tensor, items[index].output,
                               {.replaceExisting = true});
                });
            }));
            batches.push_back(millisecondsOf([&] {
                runBatch(engine, request, items, {}, [](const BatchOutcome& outcome) {
                    if (outcome.status != BatchStatus::Written) {
                        qFatal("%s", outcome.error.c_str());
                    }
                });
            }));
        }
        fmt::print("Batch of {} {} files of {}×{}: {:.0f} ms, {:.2f}× decoding and encoding alone\n", kFiles,
                   extension, picture.desc().size.w, picture.desc().size.h, median(batches),
                   median(batches) / median(codecs));
    }
}

// Counting adds too little to show between two whole commands, so it is timed in the engine.
void timeCounting(const std::string& device) {
    constexpr int kRounds = 15;
    const ScratchDir folder;
    std::mt19937 random(1);
    Engine engine(openDevice(DeviceList::discover().choose(device)));
    AssetStore assets;
    for (const auto& [type, text] : {std::pair{DType::F32, "depth_convert to=u8 rescale=true"},
                                     {DType::F32, "normalize preset=imagenet"},
                                     {DType::F32, "filter preset=sharpen"},
                                     {DType::U8, "filter preset=sharpen"},
                                     {DType::U8, "resize method=cubic size=1440,2560"}}) {
        const Tensor input = randomValues(descOf(type, "hwc", {2160, 3840, 3}), random);
        saveTensor(input, folder / "in.npy", {.replaceExisting = true});
        const Chain chain = Chain::prepare({.steps = {parseStep(text)}}, input.desc(), assets);
        const QStringList words{
            "run", (folder / "in.npy").c_str(),  "--device", device.c_str(), "--step", text,
            "-o",  (folder / "out.npy").c_str(), "--force"};
        std::vector<double> added;
        std::vector<double> commands;
        for (int round = 0; round < kRounds; ++round) {
            const double plain = millisecondsOf([&] { engine.run(input, chain); });
            added.push_back(millisecondsOf([&] { engine.run(input, chain, {.countsFaults = true}); }) -
                            plain);
            commands.push_back(millisecondsOf([&] {
                QProcess command;
                command.start(QCoreApplication::applicationDirPath() + "/tensorloupe", words);
                if (!command.waitForFinished(-1) || command.exitCode() != 0) {
                    qFatal("%s", command.readAllStandardError().constData());
                }
            }));
        }
        fmt::print("{} on {}: counting adds {:.1f} ms to a run of {:.0f} ms, {:.1f}%\n", text, nameOf(type),
                   median(added), median(commands), 100 * median(added) / median(commands));
    }
}

}  // namespace tl::test
