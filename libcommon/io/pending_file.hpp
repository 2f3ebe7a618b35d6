#pragma once

#include <string>
#include <string_view>

namespace coldfield::io {

// A file of any kind that is written under a temporary name and appears whole or not at all.
// Without commit(), or on SIGINT, SIGTERM or SIGHUP, the temporary file is removed.
class PendingFile {
 public:
  // Fails at once if the path cannot be written.
  explicit PendingFile(const std::string& path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::string& path() const { return path_; }
  const std::string& temporary_path() const { return temporary_; }
  // Fails unless the disk has room for `bytes` more.
  void require_space(double bytes) const;
  // Starts to send what is written so far to the disk, so that commit() has little left to wait for.
  void start_sync() const;
  // Syncs the closed temporary file and renames it.
  void commit() { commit_as(path_); }
  // The same under another name in the same folder.
  void commit_as(const std::string& path);

 private:
  std::string path_;
  std::string temporary_;
};

// Writes a text file, such as a CSV table, in that way.
void write_text_file(const std::string& path, std::string_view text);

// Makes the signals above remove the temporary files. For main programs.
void remove_pending_files_on_signals();

}  // namespace coldfield::io
