#include "core/io/refused_formats.h"

#include <fmt/core.h>

namespace tl {
namespace {

Format refused(const std::string& name, const std::vector<std::string>& extensions,
               const std::vector<std::string_view>& signatures, std::string_view remedy) {
    return {.name = name,
            .kind = FormatKind::Refused,
            .extensions = extensions,
            .signatures = signatures,
            .mayLackSignature = true,
            .read = [message = fmt::format("{} files cannot be read; {}", name, remedy)](
                        const FileRef&, const InputOptions&) -> StoredArray { throw UserError(message); }};
}

}  // namespace

std::vector<Format> refusedFormats() {
    using std::string_view_literals::operator""sv;
    constexpr std::string_view kToTiff = "convert it to TIFF or OpenEXR, as with oiiotool IN -o OUT.tif";
    std::vector<std::string_view> cameraSignatures{"FUJIFILMCCD-RAW", "IIRO", "IIU\0"sv, "????ftypcrx "};
    cameraSignatures.insert(cameraSignatures.end(), kTiffSignatures.begin(), kTiffSignatures.end());
    return {
        refused("PyTorch", {"pt", "pth", "ckpt"}, {"PK\x03\x04", "\x80\x02\x8A\x0A"},
                "save a tensor with numpy.save(name, tensor.numpy()), or several with "
                "safetensors.torch.save_file"),
        refused("ONNX model", {"onnx"}, {}, "a model is a step, as in --step 'model file=NAME.onnx'"),
        refused("Python pickle", {"pkl", "pickle"}, {},
                "load it in Python, and save the array with numpy.save"),
        refused("MATLAB", {"mat"}, {"MATLAB 5.0 MAT", "MATLAB 7.3 MAT"},
                "convert a variable with numpy.save(name, scipy.io.loadmat(file)[variable]), or with h5py "
                "for version 7.3"),
        refused("HDF5", {"h5", "hdf5", "he5"}, {"\x89HDF\r\n"},
                "convert a dataset with numpy.save(name, h5py.File(file)[dataset][()])"),
        refused("NetCDF", {"nc"}, {"CDF\x01", "CDF\x02", "\x89HDF\r\n"},
                "convert a variable with numpy.save(name, xarray.open_dataset(file)[variable])"),
        refused("NIfTI", {"nii"}, {}, "convert it with numpy.save(name, nibabel.load(file).get_fdata())"),
        refused("gzip", {"gz"}, {"\x1F\x8B\x08"}, "unpack it with gunzip"),
        refused("Camera raw", {"arw", "cr2", "cr3", "crw", "nef", "nrw", "orf", "pef", "raf", "rw2", "srw"},
                cameraSignatures,
                "convert it to DNG, or its mosaic to TIFF with LibRaw's unprocessed_raw -T"),
        refused("Video", {"avi", "m4v", "mkv", "mov", "mp4", "mpg", "webm"},
                {"RIFF????AVI ", "\x1A\x45\xDF\xA3", "????ftypisom", "????ftypmp4", "????ftypqt"},
                "extract its frames with ffmpeg -i IN frame%04d.png"),
        refused("Cineon", {"cin"}, {"\x80\x2A\x5F\xD7", "\xD7\x5F\x2A\x80"}, kToTiff),
        refused("DDS", {"dds"}, {"DDS |\0"sv}, kToTiff),
        refused("Windows icon", {"ico"}, {}, kToTiff),
        refused("Maya IFF", {"iff"}, {"FOR4????CIMG"}, kToTiff),
        refused("Wavefront RLA", {"rla"}, {}, kToTiff),
        refused("Softimage PIC", {"pic"}, {"\x53\x80\xF6\x34"}, kToTiff),
        refused("Pixar zfile", {"zfile"}, {}, kToTiff),
        refused("OpenVDB", {"vdb"}, {" BDV\0"sv},
                "copy a grid to an array with pyopenvdb, and save that with numpy.save"),
    };
}

}  // namespace tl
