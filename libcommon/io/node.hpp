#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/portable.hpp"
#include "io/handle.hpp"

namespace coldfield::io {

// A group or a dataset: something with attributes.
class Node {
 public:
  Node(Handle handle, std::string file, std::string path)
      : handle_(handle), file_(std::move(file)), path_(std::move(path)) {}

  const std::string& file() const { return file_; }
  // "trap.h5:/V", for messages
  std::string name() const { return file_ + ":" + (path_.empty() ? "/" : path_); }

  bool has_attribute(const std::string& key) const;
  // These read strings of fixed or variable length, and numbers of any type.
  std::string text(const std::string& key) const;
  std::vector<std::string> texts(const std::string& key) const;
  double number(const std::string& key) const;
  std::vector<double> numbers(const std::string& key) const;

  // These replace an attribute of the same name.
  void set_text(const std::string& key, const std::string& value) const;
  void set_texts(const std::string& key, const std::vector<std::string>& values) const;
  void set_number(const std::string& key, double value) const;
  void set_numbers(const std::string& key, const std::vector<double>& values) const;
  void set_integer(const std::string& key, Index value) const;
  void set_integers(const std::string& key, const std::vector<Index>& values) const;

 protected:
  const Handle& handle() const { return handle_; }
  const std::string& path() const { return path_; }

 private:
  // `count` < 0 writes a scalar.
  void write_attribute(const std::string& key, std::int64_t type, Index count, const void* values) const;

  Handle handle_;
  std::string file_;
  std::string path_;
};

}  // namespace coldfield::io
