// Ownership of HDF5 identifiers, and HDF5's failures as Errors.
#pragma once

#include <cstdint>
#include <string_view>

namespace coldfield::io {

// A counted reference to any HDF5 object.
class Handle {
 public:
  Handle() = default;
  // Takes over the result of an HDF5 call. If that failed, the Error says "cannot <action>".
  Handle(std::int64_t id, std::string_view action);
  Handle(const Handle& other);
  Handle& operator=(Handle other) noexcept;
  ~Handle();

  operator std::int64_t() const { return id_; }  // NOLINT(google-explicit-constructor)
  // Gives the identifier up without closing it.
  std::int64_t release();

 private:
  std::int64_t id_ = -1;
};

// Throws "cannot <action>: <HDF5's innermost cause>" if status is negative.
void check(std::int64_t status, std::string_view action);

// Call before a thread's first use of HDF5.
void start_hdf5();

// File access without locks, which many cluster file systems lack. Files appear whole, by renaming.
Handle unlocked_access();

}  // namespace coldfield::io
