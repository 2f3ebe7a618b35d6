#include "io/output_file.hpp"

#include <hdf5.h>

#include <filesystem>

#include "core/error.hpp"
#include "io/raw_file.hpp"

namespace coldfield::io {
namespace {

Handle writing_access() {
  start_hdf5();
  const Handle access = unlocked_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110);
  H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
  // A full disk must fail the write. HDF5 1.10 crashes later if it fails the closing of a dataset.
  H5Pset_sieve_buf_size(access, 0);
  return access;
}

Handle create_file(const PendingFile& pending) {
  return {H5Fcreate(pending.temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, writing_access()),
          cat("write '", pending.path(), "'")};
}

Handle copy_form(const PendingFile& pending, const Form& form) {
  in_context(pending.path(), [&] {
    RawFile(pending.temporary_path(), RawFile::Mode::write).write(0, form.bytes.data(), form.bytes.size());
  });
  return {H5Fopen(pending.temporary_path().c_str(), H5F_ACC_RDWR, writing_access()),
          cat("write '", pending.path(), "'")};
}

Group root_of(const Handle& file, const std::string& path) {
  return {Handle(H5Gopen2(file, "/", H5P_DEFAULT), cat("write '", path, "'")), path, ""};
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::string& kind, const std::string& folder)
    : pending_(path, folder), file_(create_file(pending_)), root_(root_of(file_, path)) {
  root_.set_integer("coldfield_format", format_version);
  root_.set_text("kind", kind);
}

OutputFile::OutputFile(const std::string& path, const Form& form, const std::string& folder)
    : pending_(path, folder),
      file_(copy_form(pending_, form)),
      root_(root_of(file_, path)),
      blanks_(form.blanks) {}

bool OutputFile::fill(const std::string& path, std::span<const double> values) {
  const auto blank = blanks_.find(path);
  if (blank == blanks_.end()) return false;
  if (blank->second.count != std::ssize(values))
    fail(this->path(), ":/", path, " has room for ", blank->second.count, " values, not ", values.size());
  fillings_[blank->second.offset].assign(values.begin(), values.end());
  return true;
}

std::string OutputFile::keep() {
  try {
    check(H5Fflush(file_, H5F_SCOPE_LOCAL), cat("write '", path(), "'"));
    pending_.keep();
  } catch (const Error& error) {
    throw LostOutput(error.what());
  }
  return std::filesystem::path(pending_.temporary_path()).filename();
}

void OutputFile::close(const std::string& path) {
  const std::string action = cat("write '", path, "'");
  check(H5Fflush(file_, H5F_SCOPE_LOCAL), action);
  check(H5Fclose(file_.release()), action);
  if (fillings_.empty()) return;
  const RawFile raw(pending_.temporary_path(), RawFile::Mode::write);
  for (const auto& [offset, values] : fillings_)
    raw.write(offset, values.data(), sizeof(double) * values.size());
}

void OutputFile::commit_as(const std::string& path) {
  close(path);
  pending_.commit_as(path);
}

Form OutputFile::to_form(const std::vector<std::string>& blanks) {
  Form form;
  for (const std::string& name : blanks) {
    const Dataset dataset = root_.dataset(name);
    form.blanks[name] = {dataset.offset(), dataset.size()};
  }
  close(path());
  form.bytes.resize(std::filesystem::file_size(pending_.temporary_path()));
  if (!RawFile(pending_.temporary_path(), RawFile::Mode::read).read(0, form.bytes.data(), form.bytes.size()))
    fail("the unfinished '", path(), "' was removed");
  return form;
}

std::string partial_path(const std::string& path) {
  std::filesystem::path partial(path);
  const std::string extension = partial.extension();
  const bool hdf5 = extension == ".h5" || extension == ".hdf5";
  return hdf5 ? partial.replace_extension(".partial" + extension).string() : path + ".partial.h5";
}

}  // namespace coldfield::io
