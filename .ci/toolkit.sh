# The check of .ci/run that compiles the CUDA code with the oldest supported toolkit, for the oldest
# supported card.

check_toolkit() {
  local toolkit=$PWD/build-cuda-12.0
  if [[ ! -x $toolkit/bin/nvcc ]]; then
    command -v micromamba >/dev/null || fail "installing nvcc 12.0 needs micromamba"
    micromamba create --quiet --yes --prefix "$toolkit" --override-channels --channel conda-forge \
      cuda-version=12.0 cuda-nvcc-impl cuda-cccl
  fi
  # Nothing is run, so ptxas need not optimise.
  git ls-files -z --error-unmatch '*.cu' src/cuda/{context,device}.cpp |
    xargs -0 -P "$cores" -I{} "$toolkit/bin/nvcc" "${library_flags[@]}" -I. -Isrc -Itests \
      -arch=sm_75 --fmad=false -Werror all-warnings -Xptxas=-O0 -c {} -o /dev/null
}
