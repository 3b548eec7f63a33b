#include <spikefront/io/npy.hpp>

#include "scratch.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  io::NpyArray array;
  try {
    array = io::read_npy(write_scratch("array.npy", input));
  } catch (const io::FileError&) {
    return false;
  }
  check(array.data.size() <= input.size(), "no more is read than the file holds");
  for (const io::NpyField& field : array.type) {
    try {
      check(std::ssize(array.to_doubles(field.name)) == array.size(), "values fill the shape");
      check(std::ssize(array.to_integers(field.name)) == array.size(), "integers fill the shape");
    } catch (const std::invalid_argument&) {
      continue;  // Padding is no number, and a float is no integer.
    }
  }
  return true;
}
