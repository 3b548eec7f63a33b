# All that a build needs, for people without root. See docs/installing.md.
name: spikefront
channels:
  - conda-forge
dependencies:
  - cmake>=3.25
  - ninja
  - cxx-compiler  # Sets the flags that link against the environment's newer libstdc++.
  - gxx=13  # The newest that most CUDA 12 toolkits accept.
  - benchmark
  - cli11
  - eigen
  - fmt
  - gtest
  - libdeflate
  - libhwy
  - libmatio
  - nlohmann_json
  - pugixml
  - tbb-devel
  - utfcpp
