#include "io/pending_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "core/error.hpp"

namespace coldfield::io {
namespace {

namespace fs = std::filesystem;

// A fixed table, as a signal handler may neither lock nor allocate.
std::array<std::atomic<const char*>, 4096> pending_paths;

void replace_entry(const char* old_path, const char* new_path) {
  for (auto& entry : pending_paths) {
    const char* expected = old_path;
    if (entry.compare_exchange_strong(expected, new_path)) return;
  }
}

extern "C" void remove_and_stop(int signal) {
  for (const auto& entry : pending_paths) {
    if (const char* path = entry.load()) unlink(path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

[[noreturn]] void cannot_write(const std::string& path) {
  fail("cannot write '", path, "': ", std::strerror(errno),
       errno == ENOENT ? "; create its folder first" : "; choose another place, or free some space");
}

// Writing to a symbolic link replaces the file that it points to.
fs::path resolved(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  return error ? fs::path(path) : target;
}

}  // namespace

PendingFile::PendingFile(const std::string& path) : path_(path) {
  const fs::path target = resolved(path);
  std::error_code ignored;
  if (!target.has_filename() || (fs::exists(target, ignored) && !fs::is_regular_file(target, ignored))) {
    fail("cannot write '", path, "': it is a folder or a device; name a plain file");
  }
  const std::string stem = target.filename().string().substr(0, 200);
  temporary_ = target.parent_path() / cat(".", stem, ".", std::random_device()(), ".tmp");
  const int descriptor = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) cannot_write(path);
  close(descriptor);
  replace_entry(nullptr, temporary_.c_str());
}

PendingFile::~PendingFile() {
  unlink(temporary_.c_str());
  replace_entry(temporary_.c_str(), nullptr);
}

void PendingFile::require_space(double bytes) const {
  std::error_code error;
  const fs::space_info space = fs::space(temporary_, error);
  if (!error && space.capacity > 0 && bytes > static_cast<double>(space.available)) {
    fail("'", path_, "' needs ", readable_bytes(bytes), ", but its disk has ",
         readable_bytes(static_cast<double>(space.available)), " free; write less, or to another disk");
  }
}

void PendingFile::start_sync() const {
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
  close(descriptor);
}

void PendingFile::commit_as(const std::string& path) {
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) cannot_write(path);
  const bool synced = fsync(descriptor) == 0 || errno == EINVAL;
  if (close(descriptor) != 0 || !synced) cannot_write(path);
  if (std::rename(temporary_.c_str(), resolved(path).c_str()) != 0) cannot_write(path);
}

void write_text_file(const std::string& path, std::string_view text) {
  PendingFile pending(path);
  std::ofstream file(pending.temporary_path(), std::ios::binary);
  file << text;
  file.close();
  if (!file) cannot_write(path);
  pending.commit();
}

void remove_pending_files_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, remove_and_stop) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit then fails like a full disk
}

}  // namespace coldfield::io
