#pragma once

#include <bitkin/core/errors.hpp>

#include <dlfcn.h>

#include <string>

namespace bitkin {

/// A library that is loaded at run time, so that programs which do not call it neither need it nor pay for its start-up
/// and threads. It stays loaded until the process ends.
class SharedLibrary {
 public:
  /// Tries the names in order.
  explicit SharedLibrary(std::initializer_list<char const*> names) : name_(*names.begin()) {
    for (char const* const name : names) {
      if (handle_ == nullptr) handle_ = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
      if (handle_ == nullptr && failure_.empty()) failure_ = dlerror();
    }
  }

  /// Why the library could not be loaded; empty if it was.
  std::string why_unavailable() const { return handle_ == nullptr ? failure_ : ""; }

  template <class Function>
  Function* function(char const* name) const {
    void* const address = handle_ == nullptr ? nullptr : dlsym(handle_, name);
    if (address == nullptr)
      throw DeviceError("cannot call {} in {}: {}", name, name_, handle_ ? "it is not there" : failure_);
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string name_;
  void* handle_ = nullptr;
  std::string failure_;
};

}  // namespace bitkin
