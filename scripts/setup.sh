# shellcheck shell=bash
# Shared by the other scripts and .ci/run: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
venv=$build/venv
with_python=(-DTENSORLOUPE_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python")

library_packages=(
    pkgconf qt6-base-dev qt6-svg-dev ocl-icd-opencl-dev opencl-clhpp-headers
    libpng-dev libjpeg-dev libtiff-dev libwebp-dev libgif-dev libnetpbm-dev liblcms2-dev libexif-dev
    libopenimageio-dev libcfitsio-dev libdcmtk-dev libopenjp2-7-dev libheif-dev libavif-dev libjxl-dev
    zlib1g-dev libzip-dev libxxhash-dev libonnx-dev libprotobuf-dev
    libopencv-core-dev libopencv-imgproc-dev nlohmann-json3-dev libcli11-dev libfmt-dev
)
program_packages=(
    g++ cmake ninja-build ccache mold dpkg-dev file "${library_packages[@]}"
    qt6-qpa-plugins qt6-wayland fonts-inter fonts-dejavu-core pocl-opencl-icd
)
test_packages=(
    libgtest-dev libgmock-dev librapidcheck-dev oclgrind mesa-opencl-icd locales parallel desktop-file-utils shared-mime-info groff-base
    python3-numpy python3-pil python3-tifffile python3-scipy python3-skimage
    python3-astropy python3-pydicom python3-pandas python3-onnx libonnx-testdata libgs-common
    dcmtk libopenjp2-tools libheif-examples libavif-bin libjxl-tools make python3-dev python3-venv
)

# Prints them on one line.
missing_among() {
    local package
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || echo -n "$package "
    done
    echo
}

install_missing() {
    local missing as_root=()
    read -ra missing < <(missing_among "$@")
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing Debian packages: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Output goes to stderr, so that `scripts/start devices --json` prints nothing but JSON.
configure() {
    cmake -S "$root" -B "$build" -G Ninja -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold --log-level=WARNING "$@" >&2
}

build_program() {
    install_missing "${program_packages[@]}"
    [[ -f $build/build.ninja ]] || configure -DBUILD_TESTING=OFF
    cmake --build "$build" --target tensorloupe --parallel "$(nproc)" >&2
}

# What the Python package needs to be built and tested, beside Debian's NumPy.
make_venv() {
    [[ -x $venv/bin/python ]] || /usr/bin/python3 -m venv --system-site-packages "$venv"
    "$venv/bin/pip" install --quiet 'nanobind>=2.5,<3' 'dask[distributed]' >&2
}

# Arguments are passed to CMake.
build_everything() {
    install_missing "${program_packages[@]}" "${test_packages[@]}"
    make_venv
    configure -DBUILD_TESTING=ON "${with_python[@]}" "$@"
    cmake --build "$build" --parallel "$(nproc)" >&2
}

# Builds the targets after the second argument with Clang, in the folder $1, under the sanitizers $2.
build_sanitized() {
    local build=$1 sanitizers=$2
    install_missing "${program_packages[@]}" "${test_packages[@]}" clang-22 libclang-rt-22-dev llvm-22
    configure -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS_RELEASE= \
        -DTENSORLOUPE_SANITIZERS="$sanitizers"
    cmake --build "$build" --parallel "$(nproc)" --target "${@:3}" >&2
}

# Builds the targets that are given under ASan and UBSan, and writes the fuzzers' seeds.
build_for_fuzzing() {
    build_program
    build_sanitized "$build/memory" address,undefined,fuzzer-no-link "$@"
    /usr/bin/python3 "$root/tests/fuzz/make_seeds.py" "$build/bin/tensorloupe" "$build/corpus"
}

# Runs the target $1 from its seeds and from what has ever made it fail. The rest is passed to libFuzzer.
run_fuzzer() {
    local found=$root/tests/fuzz/found/$1
    mkdir -p "$found"
    TL_FUZZ_TARGET=$1 "$build/memory/bin/fuzz_parser" -timeout=20 -dict="$build/corpus/words.dict" \
        -artifact_prefix="$found/" "${@:2}" "$build/corpus/$1" "$found"
}
