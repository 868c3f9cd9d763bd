#pragma once

// Arrays and text between C++ and Python. Creating a Python object needs the GIL.

#include "core/system/limits.hpp"
#include "python/native/call.hpp"

#include <bitkin/core/devices.hpp>

#include <nanobind/ndarray.h>

namespace bitkin::python {

using AnyArray = nb::ndarray<nb::ro, nb::ndim<2>>;
template <class T>
using HostVector = nb::ndarray<T const, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> vector_of(HostVector<T> const& array) {
  return std::vector<T>(array.data(), array.data() + array.size());
}

/// Returns the array's GPU, or -1. It waits for the stream that Python has named to the array's producer.
inline int wait_for(AnyArray const& array) {
  if (array.device_type() == nb::device::cpu::value) return -1;
  if (array.device_type() != nb::device::cuda::value)
    throw InputError("the array is neither in host memory nor in that of an NVIDIA GPU");
  wait_for_default_stream(array.device_id());
  return array.device_id();
}

/// A row-major array for a result. It can be made and filled without the GIL.
class NewArray {
 public:
  /// `what` is the subject of a MemoryError.
  NewArray(std::string const& what, std::vector<std::size_t> shape, nb::dlpack::dtype type, int gpu = -1)
      : shape_(std::move(shape)), type_(type), gpu_(gpu) {
    double bytes = type.bits / 8.0;
    for (std::size_t const side : shape_) bytes *= static_cast<double>(side);
    memory_ = allocate_memory(what, bytes, gpu);
  }

  template <class T = void>
  T* data() const {
    return static_cast<T*>(memory_.get());
  }

  /// A NumPy array, or on a GPU an object with DLPack's methods. It shares the memory.
  nb::object to_python() const {
    nb::capsule const owner(new std::shared_ptr<void>(memory_),
                            [](void* own) noexcept { delete static_cast<std::shared_ptr<void>*>(own); });
    if (gpu_ < 0) return nb::ndarray<nb::numpy>(data(), shape_.size(), shape_.data(), owner, nullptr, type_).cast();
    return nb::ndarray<nb::array_api>(data(), shape_.size(), shape_.data(), owner, nullptr, type_,
                                      nb::device::cuda::value, gpu_)
        .cast();
  }

 private:
  std::vector<std::size_t> shape_;
  nb::dlpack::dtype type_;
  int gpu_;
  std::shared_ptr<void> memory_;
};

template <class... Sides>
std::vector<std::size_t> shape_of(Sides... sides) {
  return {static_cast<std::size_t>(sides)...};
}

/// A NumPy vector of get(item) for each item.
template <class Items, class Get>
nb::object array_of(Items const& items, Get const& get) {
  using Value = std::decay_t<std::invoke_result_t<Get, typename Items::value_type>>;
  NewArray const array("the results", {items.size()}, nb::dtype<Value>());
  std::transform(items.begin(), items.end(), array.data<Value>(),
                 [&](auto const& item) { return std::invoke(get, item); });
  return array.to_python();
}

template <class T>
nb::object array_of(std::vector<T> const& values) {
  return array_of(values, [](T value) { return value; });
}

/// A list of pairs is copied as it grows, and again by Python. Refusing it in time keeps the system from killing us.
inline void require_room_for_pairs(std::size_t count) {
  require_memory(fmt::format("the {} pairs that have reached the cutoff so far", count),
                 128.0 * static_cast<double>(count));
}

/// IDs and messages come from files, and need not be UTF-8.
inline nb::str text_of(std::string_view bytes) {
  PyObject* const text = PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "backslashreplace");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

template <class Get>
nb::list texts_of(Index count, Get const& get) {
  nb::list texts;
  for (Index i = 0; i < count; ++i) texts.append(text_of(get(i)));
  return texts;
}

inline nb::list texts_of(std::vector<std::string> const& texts) {
  return texts_of(static_cast<Index>(texts.size()), [&](Index i) -> std::string_view { return texts[i]; });
}

/// Lists of the individual and of the family IDs.
inline nb::tuple ids_of(std::vector<io::SampleId> const& samples) {
  auto const count = static_cast<Index>(samples.size());
  return nb::make_tuple(texts_of(count, [&](Index s) -> std::string_view { return samples[s].individual; }),
                        texts_of(count, [&](Index s) -> std::string_view { return samples[s].family; }));
}

}  // namespace bitkin::python
