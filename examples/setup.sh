# shellcheck shell=bash disable=SC2120
# What the run scripts share: installing the packages that are missing, and building. Source it from the top folder.

# What any build with the examples needs, by Debian's names. Mesa's drivers include lavapipe, which needs no GPU.
build_packages=(gcc libc6-dev cmake ninja-build libvulkan-dev glslang-tools mesa-vulkan-drivers)

# need_packages PACKAGE...: installs those that are missing on Debian or Ubuntu. Elsewhere it lists them all.
need_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "This needs your system's versions of these Debian packages: ${build_packages[*]} $*"
        return
    fi
    for package in "${build_packages[@]}" "$@"; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing what is missing: ${missing[*]}"
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" >/dev/null
}

# need_test_packages [PACKAGE...]: what the tests and the benchmark need too.
need_test_packages() {
    need_packages g++ libcmocka-dev libjansson-dev vulkan-validationlayers nodejs "$@"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}"
}

# without_network COMMAND...: runs it in a network namespace of its own.
without_network() {
    local options=(--net)
    ((EUID == 0)) || options+=(--map-root-user)
    unshare "${options[@]}" "$@"
}
