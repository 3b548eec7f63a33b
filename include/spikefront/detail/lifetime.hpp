#pragma once

// Warnings for views of temporaries. Clang can tell whether a view outlives its owner. Other
// compilers cannot, so they warn whenever one is taken of a temporary.
//
// SPIKEFRONT_BORROWS follows a parameter, or a member function, whose object the result points
// into. SPIKEFRONT_OF_TEMPORARY precedes the overload of such a function for rvalues.

#if defined(__clang__) && !defined(__NVCC__)
#define SPIKEFRONT_BORROWS [[clang::lifetimebound]]
#define SPIKEFRONT_OF_TEMPORARY
#else
#define SPIKEFRONT_BORROWS
#define SPIKEFRONT_OF_TEMPORARY \
  [[deprecated("this view of a temporary dangles after the statement: give its owner a name")]]
#endif
