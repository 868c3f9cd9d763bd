# shellcheck shell=bash
# The Python package's part of the default build. Sourced by common.sh.
# shellcheck disable=SC2154  # common.sh sets root and build.

# shellcheck disable=SC2034  # The sourcing scripts use it.
python_packages=(python3-dev python3-venv)

# Sets `environment` to a virtual environment of $PYTHON in the build folder, and installs python/$1 into it.
make_environment() {
  local python=${PYTHON:-python3}
  environment=$build/python-$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
  [[ -x $environment/bin/python ]] || "$python" -m venv "$environment"
  "$environment/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$root/python/$1" >&2
}

# Configures with the package, for the Python of `environment`. Arguments go to CMake.
configure_with_python() {
  configure -U 'Python_*' -U '_Python_*' -DBITKIN_PYTHON=ON -DPython_EXECUTABLE="$environment/bin/python" "$@"
}
