# The checks of .ci/run for the Python package.

check_wheel() {
  CMAKE_ARGS=-DCMAKE_EXPORT_COMPILE_COMMANDS=ON ./cmake/quickstart test-python
  build/python/tools/bin/pip install --quiet --disable-pip-version-check --no-deps \
    --target "$scratch/wheel" build/wheel/*.whl
  PYTHONPATH=$scratch/wheel "$scratch/wheel/bin/spikefront" --version
  local binary
  for binary in "$scratch"/wheel/spikefront/_core*.so "$scratch"/wheel/spikefront/bin/spikefront; do
    ldd "$binary" >"$scratch/needed"
    grep -q "=> $scratch/wheel/.*libtbb" "$scratch/needed" || fail "oneTBB is not inside the wheel"
    if grep '=>' "$scratch/needed" | grep -vE "=> $scratch/wheel/|lib(c|m|dl|rt|z|pthread|resolv|gcc_s|stdc\+\+)\.so"; then
      fail "the wheel needs libraries that are not inside it"
    fi
  done
}

check_oldest() {
  local oldest
  oldest=$(grep -oP 'spikeinterface>=\K[0-9.]+' src/python/pyproject.toml)
  python3 -m venv "$scratch/oldest"
  "$scratch/oldest/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    build/wheel/*.whl -r <(grep -vE '^(jax|spikeinterface)' tests/python/requirements.txt) \
    "spikeinterface==$oldest.*"
  (cd "$scratch/oldest" &&
    bin/pytest --quiet "$OLDPWD"/tests/python/test_{history,released,spikeinterface}.py)
}

# Takes the last commit, not the working tree, and compiles the library again, without CUDA.
check_pip() {
  python3 -m venv "$scratch/pip"
  "$scratch/pip/bin/pip" install --quiet --disable-pip-version-check pytest scipy \
    "git+file://$PWD#subdirectory=src/python" --config-settings cmake.define.SPIKEFRONT_CUDA=OFF
  (cd "$scratch/pip" && bin/pytest --quiet "$OLDPWD/tests/python")
}
