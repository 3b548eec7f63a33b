# Sourced by cmake/quickstart: the Python package, from the libraries that build/ has compiled.

python=${PYTHON:-python3}
wheel_tools=build/python/tools/bin

pip_install() { "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@:2}"; }

# Installs the tools that build the wheel, or else sets `why_no_wheel` and fails.
prepare_wheel() {
  why_no_wheel="PYTHON is none"
  [[ $python != none ]] || return
  why_no_wheel="$python is not Python 3.11 or later; PYTHON names another"
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || return
  why_no_wheel="$python lacks venv or its C headers"
  if [[ $(command -v "$python") == /usr/bin/python3 ]] && command -v apt-get >/dev/null; then
    install_missing python3-dev python3-venv || return
  fi
  local stamp=build/python/made-with version requirements
  version=$("$python" -c 'import sys; print(sys.executable, sys.version)')
  [[ -f $stamp && $(<$stamp) == "$version" ]] || rm -rf build/python
  [[ -f $("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] || return
  [[ -f $stamp ]] || "$python" -m venv build/python/tools || return
  echo "$version" >$stamp
  why_no_wheel="pip could not install the build's tools"
  mapfile -t requirements < <("$python" -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["build-system"]["requires"], sep="\n")' <src/python/pyproject.toml)
  pip_install build/python/tools "${requirements[@]}" auditwheel patchelf
}

# Leaves one wheel in build/wheel, with the shared libraries that it needs inside.
build_wheel() {
  local -x PATH=$PWD/$wheel_tools:$PATH
  [[ -z ${CUDACXX:-} ]] || local -x CUDAToolkit_ROOT=${CUDAToolkit_ROOT:-${CUDACXX%/bin/nvcc}}
  rm -rf build/wheel build/python/bare
  cmake --install build --prefix "$PWD/build/python/prefix" >/dev/null
  echo "Building the wheel"
  pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation ./src/python \
    --wheel-dir build/python/bare --config-settings "build-dir=$PWD/build/python/cmake" \
    --config-settings "cmake.define.SPIKEFRONT_PREFIX=$PWD/build/python/prefix"
  local log=build/python/auditwheel.log
  LD_LIBRARY_PATH=${CONDA_PREFIX:+$CONDA_PREFIX/lib:}$PWD/build/python/prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
    auditwheel repair --zip-compression-level 1 --wheel-dir build/wheel build/python/bare/*.whl \
    &>$log || { cat $log >&2 && return 1; }
}

# Builds the wheel, installs it in a fresh environment outside the checkout, and tests it there.
test_wheel() (
  checkout=$PWD
  fresh=$(mktemp -d)
  trap 'wait; rm -rf "$fresh"' EXIT
  { "$python" -m venv "$fresh" && pip_install "$fresh" -r tests/python/requirements.txt; } &
  build_wheel
  wait $!
  pip_install "$fresh" build/wheel/*.whl
  cd "$fresh"
  bin/pytest --quiet "$checkout/tests/python"
)
