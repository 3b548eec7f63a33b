#pragma once

// SPIKEFRONT_BORROWS follows a parameter, or a member function, whose object the result points
// into. Clang then warns if the result outlives that object.
#if defined(__clang__) && !defined(__NVCC__)
#define SPIKEFRONT_BORROWS [[clang::lifetimebound]]
#else
#define SPIKEFRONT_BORROWS
#endif
