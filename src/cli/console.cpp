#include "console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <utility>

#include "run/base/files.hpp"
#include "run/base/text.hpp"

namespace spikefront::cli {
namespace {

constexpr std::string_view wipe_line = "\r\033[K";

bool write(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = i + 1 < text.size() ? static_cast<unsigned char>(text[i + 1]) : 0;
    if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // The second set of control codes.
      result += fmt::format("\\x{:02x}", next);
      ++i;
    } else if ((byte < 0x20 && byte != '\n') || byte == 0x7f) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += text[i];
    }
  }
  return result;
}

void print(std::string_view text) {
  if (!write(stdout, text)) throw run::cannot("write", "standard output", errno);
}

void print_note(std::string_view text) { write(stdout, printable(text) + '\n'); }
void print_warning(std::string_view text) { write(stderr, "warning: " + printable(text) + '\n'); }
void print_error(std::string_view text) { write(stderr, "error: " + printable(text) + '\n'); }

ProgressBar::ProgressBar(bool quiet) : enabled_(!quiet && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::wipe() {
  if (std::exchange(visible_, false)) write(stderr, wipe_line);
}

void ProgressBar::show(const run::Progress& progress) {
  constexpr double pause = 0.2;
  const int width = progress.step.empty() ? 28 : 16;  // The line has to fit 80 columns.
  if (progress.done == 0) stopwatch_ = {}, drawn_at_ = 0;
  const double now = stopwatch_.seconds();
  if (!enabled_ || progress.done == 0 || now - drawn_at_ < pause) return;
  drawn_at_ = now;
  visible_ = true;

  const double share = static_cast<double>(progress.done) / static_cast<double>(progress.total);
  const double speed = static_cast<double>(progress.done) / progress.sample_rate / now;
  const std::string bar(static_cast<std::size_t>(share * width), '#');
  write(stderr, fmt::format("{}{}{}[{:<{}}] {:3.0f}%  {:.1f}x real time  {} left", wipe_line,
                            progress.step, progress.step.empty() ? "" : " ", bar, width,
                            100 * share, speed, run::readable_time(std::ceil(now / share - now))));
}

}  // namespace spikefront::cli
