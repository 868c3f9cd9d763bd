# shellcheck shell=bash
# Shared by the scripts and .ci/run. All that these functions print goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
# shellcheck source=scripts/kokkos.sh
source "$root/scripts/kokkos.sh"
# shellcheck source=scripts/python.sh
source "$root/scripts/python.sh"
# shellcheck disable=SC2034  # The sourcing scripts use it.
command_packages=(g++ cmake ninja-build libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev libcli11-dev
  libfmt-dev libhts-dev libzstd-dev libdeflate-dev libopenblas0-pthread)
# shellcheck disable=SC2034
mpi_packages=(libopenmpi-dev openmpi-bin)
# shellcheck disable=SC2034
test_packages=("${command_packages[@]}" "${mpi_packages[@]}" git libgtest-dev libbenchmark-dev python3 python3-matplotlib
  plink2)

# Installs those of the given Debian or Ubuntu packages that are missing, and says which.
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "Not Debian or Ubuntu, so nothing is installed; the build needs the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing missing packages: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable repository need not stop the install.
  "${as_root[@]}" apt-get update -qq >&2 || true
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2; then
    echo "Could not install them. Ask an administrator to, or see docs/building.md." >&2
    return 1
  fi
}

configure() {
  choose_kokkos
  cmake -S "$root" --preset default -C "$build/kokkos/choice.cmake" --log-level=WARNING "$@" >&2
}

# Builds quietly if there is nothing to do.
build_targets() {
  [[ $(ninja -C "$build" -n "$@" 2>/dev/null) == *"no work to do"* ]] || ninja -C "$build" "$@" >&2
}
