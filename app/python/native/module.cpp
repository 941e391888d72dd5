#include "core/io/common/module.h"

#include "app/python/native/bindings.h"
#include "app/python/native/device_thread.h"

namespace tl::python {
namespace {

void translateError(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const UserError& error) {
        PyErr_SetObject(error.kind() == ErrorKind::NeedsLibrary ? PyExc_ImportError : PyExc_ValueError,
                        textOf(error.what()).ptr());
    } catch (const DeviceError& error) {
        PyErr_SetObject(PyExc_RuntimeError, textOf(error.what()).ptr());
    }
}

nb::list listDevices() {
    const DeviceList& list = DeviceThread::devices();
    nb::list all;
    for (const DeviceInfo& device : list.devices) {
        all.append(nb::make_tuple(device.index, device.name, std::string(nameOf(device.type)),
                                  device == list.preferred(), device.platform, device.driver,
                                  device.computeUnits, device.memoryBytes, device.obstacle));
    }
    return all;
}

}  // namespace

nb::object textOf(const std::string& text) {
    return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

nb::list linesOf(const std::vector<Note>& notes) {
    nb::list lines;
    for (const Note& note : notes) {
        if (note.kind != NoteKind::Layout) {
            lines.append(textOf(note.line()));
        }
    }
    return lines;
}

}  // namespace tl::python

NB_MODULE(_native, module) {  // NOLINT
    using namespace tl::python;
    // An array that is still alive at exit is no leak.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translateError);
    module.attr("version") = TL_VERSION;
    module.def("set_library_folder", tl::setLibraryFolder);
    module.def("devices", listDevices);
    module.def("driver_advice", [] { return DeviceThread::devices().advice; });
    bindTensors(module);
    bindPipelines(module);
    bindComparisons(module);
}
