# shellcheck shell=bash
# Finds or builds a Kokkos with threads for the default build. Sourced by common.sh.
# shellcheck disable=SC2154  # common.sh sets root and build.

kokkos_sources=$build/kokkos/source

# Looks first at the Kokkos that the build folder already uses, which may be the user's own.
has_threaded_kokkos() {
  local cached
  mapfile -t cached < <(sed -En 's/^Kokkos(Kernels)?_DIR:/-D&/p' "$build/CMakeCache.txt" 2>/dev/null)
  rm -rf "$build/kokkos/probe"
  cmake -S "$root/cmake/threaded_kokkos" -B "$build/kokkos/probe" -G Ninja "${cached[@]}" &>/dev/null
}

# Unpacks Kokkos and Kokkos Kernels from the distribution's source package of Trilinos. Apt works in a private folder,
# with source entries derived from the system's binary ones, so this needs no root and changes nothing in /etc.
fetch_kokkos_sources() {
  [[ ! -d $kokkos_sources ]] || return 0
  command -v apt-config >/dev/null || return 1
  local apt=$build/kokkos/apt list='' parts='' file
  rm -rf "$apt"
  mkdir -p "$apt"/{parts,lists/partial,unpacked}
  eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
  for file in "$list" "$parts"/*.{list,sources}; do
    [[ ! -r $file ]] || sed -E '/^deb-src\s/d; s/^deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$apt/parts/${file##*/}"
  done
  local options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$apt/parts"
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt")
  # A repository without sources need not stop the download.
  apt-get "${options[@]}" update || true
  (cd "$apt" && apt-get "${options[@]}" source --download-only trilinos) &&
    tar -xf "$apt"/trilinos_*.orig.tar.?z -C "$apt/unpacked" --strip-components=2 --wildcards --no-wildcards-match-slash \
      '*/packages/kokkos' '*/packages/kokkos-kernels' &&
    mv "$apt/unpacked" "$kokkos_sources" &&
    rm -rf "$apt"
}

# Builds one of the two source folders and installs it in build/kokkos/PACKAGE. Further arguments go to CMake.
build_kokkos_package() {
  local folder=$1 package=$2
  shift 2
  cmake -S "$kokkos_sources/$folder" -B "$build/kokkos/objects/$package" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INSTALL_PREFIX="$build/kokkos/$package" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_CXX_STANDARD=17 \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON "$@" &&
    ninja -C "$build/kokkos/objects/$package" install
}

# bitkin instantiates the few templates of Kokkos Kernels that it uses, so the library needs no instances of its own.
build_kokkos() {
  rm -rf "$build/kokkos/objects"
  fetch_kokkos_sources &&
    build_kokkos_package kokkos Kokkos -DKokkos_ENABLE_OPENMP=ON -DKokkos_ENABLE_SERIAL=ON &&
    build_kokkos_package kokkos-kernels KokkosKernels -DKokkos_ROOT="$build/kokkos/Kokkos" \
      -DKokkosKernels_ADD_DEFAULT_ETI=OFF
}

# Writes build/kokkos/choice.cmake, the initial cache that points CMake to the chosen Kokkos. It chooses only once.
choose_kokkos() {
  local choice=$build/kokkos/choice.cmake log=$build/kokkos/build.log package
  [[ ! -f $choice ]] || return 0
  mkdir -p "$build/kokkos"
  if has_threaded_kokkos; then
    : >"$choice"
    return
  fi
  echo "No Kokkos with threads is installed, so one with OpenMP is being built in $build/kokkos." >&2
  if ! build_kokkos &>"$log"; then
    echo "That failed; see $log. Using the installed Kokkos, on which worklets, sparse products and simulations" \
      "take one core. To try again, delete $build/kokkos." >&2
    : >"$choice"
    return
  fi
  for package in Kokkos KokkosKernels; do
    echo "set(${package}_DIR \"\${CMAKE_CURRENT_LIST_DIR}/$package/lib/cmake/$package\" CACHE PATH \"\" FORCE)"
  done >"$choice"
}
