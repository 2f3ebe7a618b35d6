#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/group.hpp"
#include "io/pending_file.hpp"

namespace coldfield::io {

// A file that others begin as a copy of. HDF5 takes a fifth of a millisecond to make a dataset with its units
// and axes, which for many small files is most of the work.
struct Form {
  // The room that a dataset of doubles has in the file.
  struct Blank {
    Index offset;
    Index count;
  };

  std::vector<char> bytes;
  std::map<std::string, Blank> blanks;  // by path
};

// A new HDF5 file. It replaces an older one only in commit(), and only if it is whole.
class OutputFile {
 public:
  // `kind` says what the file holds: "grid", "potential", "state", ...
  // Until commit() it lies beside `path`, or in `folder`.
  OutputFile(const std::string& path, const std::string& kind, const std::string& folder = "");
  OutputFile(const std::string& path, const Form& form, const std::string& folder = "");

  const std::string& path() const { return pending_.path(); }
  const Group& root() const { return root_; }
  void require_space(double bytes) const { pending_.require_space(bytes); }
  void start_sync() const { pending_.start_sync(); }
  // Gives a blank of its form these values. Returns false if there is no such blank.
  bool fill(const std::string& path, std::span<const double> values);
  // Puts all that is written on the disk to stay, even if the run fails. Returns its name in its folder.
  std::string keep();
  // Groups and datasets of this file that are still held can no longer be used after these.
  void commit() { commit_as(path()); }
  void commit_as(const std::string& path);
  // Ends it as a form, in which these datasets are blanks. They must have been written.
  Form to_form(const std::vector<std::string>& blanks);

 private:
  void close(const std::string& path);

  PendingFile pending_;
  Handle file_;
  Group root_;
  std::map<std::string, Form::Blank> blanks_;
  std::map<Index, std::vector<double>> fillings_;  // by offset
};

// "run.h5" gives "run.partial.h5".
std::string partial_path(const std::string& path);

}  // namespace coldfield::io
