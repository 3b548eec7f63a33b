#pragma once

// Sixteen-byte loads and stores, which are what it takes to saturate the memory bus.

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace spikefront::kernels {

inline constexpr int pack_bytes = 16;

template <class T>
inline constexpr int pack_size = pack_bytes / sizeof(T);

template <class T, int Size = pack_size<T>>
struct alignas(Size * sizeof(T)) Pack {
  T values[Size];

  __device__ T& operator[](int index) { return values[index]; }
  __device__ const T& operator[](int index) const { return values[index]; }

  __device__ static Pack load(const T* aligned) { return *reinterpret_cast<const Pack*>(aligned); }
  __device__ void store(T* aligned) const { *reinterpret_cast<Pack*>(aligned) = *this; }
};

/// Stores a number or a pack, and marks it as the first to leave L2.
template <class T>
__device__ void store_streaming(T* target, const T& value) {
#ifdef __NVCC__  // Clang's CUDA headers lack this one.
  using Bits =
      std::conditional_t<sizeof(T) == 16, int4, std::conditional_t<sizeof(T) == 8, int2, int>>;
  static_assert(sizeof(Bits) == sizeof(T));
  Bits bits;
  memcpy(&bits, &value, sizeof bits);
  __stcs(reinterpret_cast<Bits*>(target), bits);
#else
  *target = value;
#endif
}

/// How many values past a pack boundary a pointer lies.
template <class T>
__host__ __device__ int misalignment(const T* pointer) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(pointer) % pack_bytes / sizeof(T));
}

/// Whether every row of some traces starts on a pack boundary.
template <class Traces>
__host__ __device__ bool rows_are_aligned(const Traces& traces) {
  return misalignment(traces.data) == 0 &&
         traces.pitch % pack_size<typename Traces::value_type> == 0;
}

}  // namespace spikefront::kernels
