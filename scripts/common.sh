# shellcheck shell=bash
# What the scripts share.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc)}

# NVIDIA's packages leave nvcc off the PATH.
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

tell() {
    printf '%s\n' "$@" >&2
}

fail() {
    tell "$@"
    exit 3
}

# Prints the comment that opens the calling script, and exits with the given status.
usage() {
    sed -n '/^# shellcheck/q; 2,$s/^# \{0,1\}//p' "$0" >&$(($1 ? 2 : 1))
    exit "$1"
}

have() {
    command -v "$1" >/dev/null
}

step() {
    tell "" "== $1 (at $SECONDS s)"
}

have_gpu() {
    [[ -e /dev/nvidiactl ]] || nvidia-smi -L >/dev/null 2>&1
}

# generate SOURCE BUILD [OPTION...]. It looks for ninja only now, since set-up may just have installed it.
# The variable, unlike -G, leaves a folder that has another generator alone.
generate() {
    if have ninja; then
        export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    cmake -S "$1" -B "$2" --log-level=NOTICE "${@:3}" >&2
}

# configure FOLDER, where the folder's name says which build it is. Each is configured once, for this script
# and those that it starts, which can then share the folder.
configure() {
    [[ ${HETBENCH_CONFIGURED:-} != *":$root/$1:"* ]] || return 0
    local options=()
    case $1 in
    build-test) options=(-DHETBENCH_TESTS=ON -DHETBENCH_WERROR=ON) ;;
    build-sanitize)
        options=(-DHETBENCH_TESTS=ON -DHETBENCH_SANITIZE=ON -DHETBENCH_CUDA=OFF
            -DCMAKE_BUILD_TYPE=RelWithDebInfo '-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -g1')
        ;;
    build-minimal)
        options=(-DHETBENCH_WERROR=ON -DHETBENCH_CUDA=OFF -DHETBENCH_MPI=OFF -DHETBENCH_OPENCL=OFF
            -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG= -DCMAKE_CXX_FLAGS_DEBUG=)
        ;;
    esac
    generate "$root" "$root/$1" "${options[@]}" &&
        export HETBENCH_CONFIGURED+=":$root/$1:"
}

build() {
    configure "$1" &&
        cmake --build "$root/$1" --parallel "$jobs" >&2
}
