# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/target/venv
cuda_release=13.0.88

say() { echo "verdigris: $*" >&2; }

die() {
    say "$*"
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_offers() { apt-cache policy "$1" 2>/dev/null | grep 'Candidate: [0-9]' >/dev/null; }

# Installs those of the given Debian packages that are missing.
need_packages() {
    command -v dpkg-query >/dev/null || die "this script needs Debian or Ubuntu; elsewhere, install the equivalents of: $*"
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    as_root apt-get update -qq >&2 || say "could not update every package list; trying the lists at hand"
    for package in "${missing[@]}"; do
        if [[ $package == *-22* ]] && ! apt_offers "$package"; then
            die "this system does not package $package. Add LLVM's own repository for release 22, as
https://apt.llvm.org describes (its llvm.sh script does it: sudo ./llvm.sh 22), then run this again."
        fi
    done
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

need_rust() {
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    if ! command -v cargo >/dev/null && apt_offers rustup; then
        need_packages rustup
        say "installing stable Rust"
        rustup default stable >&2
    fi
    command -v cargo >/dev/null || die "Rust is missing. Install it as https://rustup.rs describes, then run this again."
}

need_venv() {
    [[ -x $venv/bin/pip ]] && return
    need_packages python3 python3-venv
    python3 -m venv "$venv"
}

# Installs the Python packages that the tests and linters use into target/venv.
need_python_packages() {
    cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt" && return
    need_venv
    say "installing the packages of tests/requirements.txt into target/venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r "$root/tests/requirements.txt" >&2
    cp "$root/tests/requirements.txt" "$venv/"
}

# Points CUDA_HOME at a folder that has libdevice and ptxas.
need_cuda_files() {
    local from_pypi=$root/target/nvidia/nvidia/cu13 folder
    for folder in "${CUDA_HOME:-}" /usr/local/cuda "$from_pypi"; do
        if [[ -f $folder/nvvm/libdevice/libdevice.10.bc && -x $folder/bin/ptxas ]]; then
            export CUDA_HOME=$folder
            return
        fi
    done
    need_venv
    say "no CUDA toolkit found: installing NVIDIA's libdevice and ptxas from PyPI into target/nvidia"
    "$venv/bin/pip" install -q --disable-pip-version-check --no-deps --upgrade --target "$root/target/nvidia" \
        "nvidia-nvvm==$cuda_release" "nvidia-cuda-nvcc==$cuda_release" >&2
    export CUDA_HOME=$from_pypi
}

need_build_tools() {
    need_packages llvm-22-dev clang-22 libclang-22-dev libpolly-22-dev libzstd-dev zlib1g-dev libffi-dev libxml2-dev \
        g++ make ocl-icd-opencl-dev "$@"
    need_rust
    # The build and clippy each run the build script, and share its builtin library here.
    export VERDIGRIS_BUILD_CACHE=${VERDIGRIS_BUILD_CACHE:-$root/target/kernel-lib}
    need_cuda_files
}

# tests/spirv needs an assembler, and the newest release of Khronos's translator with the clang that goes with it.
need_spirv_tools() {
    need_packages spirv-tools
    local release
    release=$(apt-cache pkgnames llvm-spirv- | sed -n 's/^llvm-spirv-\([0-9]*\)$/\1/p' | sort -n | tail -1)
    need_packages "llvm-spirv-$release" "clang-$release"
}

build_driver() { cargo build --release --manifest-path "$root/Cargo.toml" "$@" >&2; }

# Builds the given targets of tests/Makefile (all by default) into target/tests.
build_tests() { make -s -C "$root/tests" -j "$(nproc)" "$@" >&2; }
