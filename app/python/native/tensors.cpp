#include "app/python/native/bindings.h"
#include "core/compare/expected_file.h"
#include "core/io/input/input.h"
#include "core/io/save.h"

namespace tl::python {
namespace {

using OptionalText = std::optional<std::string>;

std::optional<Layout> layoutFrom(const OptionalText& letters) {
    return letters ? std::optional(Layout::parse(*letters)) : std::nullopt;
}

InputOptions optionsFrom(const OptionalText& layout, const OptionalText& raw, bool storedOrientation,
                         bool paletteIndices) {
    return {layoutFrom(layout), raw ? std::optional(RawOptions::parse(*raw)) : std::nullopt,
            storedOrientation, paletteIndices};
}

LoadedTensor loadFile(const std::filesystem::path& path, const InputOptions& options, bool isCompared) {
    const FileRef file = FileRef::parse(path.string());
    LoadedTensor loaded =
        isCompared && !isSample(file.path) ? loadExpected(file, options) : loadInput(file, options);
    // The samples are kept for the next load.
    return loaded.tensor.storage().use_count() == 1
               ? std::move(loaded)
               : LoadedTensor{ownedAlone(loaded.tensor, loaded.tensor), loaded.notes};
}

nb::list saveFile(const LoadedTensor& values, const std::filesystem::path& path, std::optional<int> quality) {
    const SavedFiles saved = [&] {
        const nb::gil_scoped_release released;
        return saveTensor(values.tensor, path, {.quality = quality, .replaceExisting = true});
    }();
    return linesOf(saved.notes);
}

}  // namespace

void bindTensors(nb::module_& module) {
    const auto withoutGil = nb::call_guard<nb::gil_scoped_release>();
    nb::class_<InputOptions>(module, "InputOptions")
        .def(nb::new_(&optionsFrom), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg())
        .def_prop_ro("layout", [](const InputOptions& own) {
            return own.layout ? OptionalText(own.layout->name()) : std::nullopt;
        });
    nb::class_<LoadedTensor>(module, "Tensor")
        .def_prop_ro("__array_interface__",
                     [](const LoadedTensor& own) { return arrayInterfaceOf(own.tensor); })
        .def_prop_ro("notes", [](const LoadedTensor& own) { return linesOf(own.notes); })
        .def_prop_ro("has_alpha", [](const LoadedTensor& own) { return own.tensor.desc().hasAlpha(); })
        .def_prop_ro("layout",
                     [](const LoadedTensor& own) {
                         const TensorDesc& desc = own.tensor.desc();
                         return desc.isLayoutAmbiguous || own.layoutIsGuessed
                                    ? std::nullopt
                                    : OptionalText(desc.layout.name());
                     })
        .def("again", [](const LoadedTensor& own, bool isCompared) {
            return LoadedTensor{
                isCompared ? ownedAlone(own.tensor, own.tensor) : own.tensor, {}, own.layoutIsGuessed};
        });
    module.def(
        "from_array",
        [](const ForeignArray& array, const OptionalText& layout, const OptionalText& alpha,
           bool isCompared) {
            return tensorFrom(array,
                              {layoutFrom(layout), alpha ? std::optional(parseAlpha(*alpha)) : std::nullopt,
                               isCompared ? LoadPurpose::Comparing : LoadPurpose::Computing});
        },
        nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), withoutGil, nb::keep_alive<0, 1>());
    module.def("load", loadFile, withoutGil);
    module.def("save", saveFile, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace tl::python
