#include "python/native/call.hpp"

#include "core/system/limits.hpp"
#include "python/native/conversions.hpp"

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/interrupt.hpp>
#include <bitkin/version.hpp>

#include <unistd.h>

#include <mutex>

namespace bitkin::python {
namespace {

pid_t process_of_kokkos = 0;
thread_local bool has_initialized_kokkos = false;

/// A batch job may have a quota of fewer cores than it sees.
int usable_threads() {
  static Index const quota = group_limits().cores.value_or(host_threads());
  return static_cast<int>(min(host_threads(), quota));
}

void initialize_kokkos() {
  // Kokkos would advise on OMP_PROC_BIND.
  std::string words[] = {"bitkin", "--kokkos-disable-warnings",
                         fmt::format("{}={}", kokkos_threads_flag, usable_threads())};
  char* pointers[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  int count = 3;
  Kokkos::initialize(count, pointers);
  process_of_kokkos = getpid();
  has_initialized_kokkos = true;
}

/// It runs after the interpreter has destroyed its objects, which Python's own atexit does not wait for.
void finalize_kokkos() {
  if (process_of_kokkos == getpid()) Kokkos::finalize();
}

void translate(std::exception_ptr const& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (FileError const& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code, text_of(error.what())).ptr());
  } catch (MemoryError const& error) {
    PyErr_SetObject(PyExc_MemoryError, text_of(error.what()).ptr());
  } catch (InputError const& error) {
    PyErr_SetObject(PyExc_ValueError, text_of(error.what()).ptr());
  } catch (Error const& error) {
    PyErr_SetObject(PyExc_RuntimeError, text_of(error.what()).ptr());
  }
}

}  // namespace

Call::Call(GrmDevice device, int gpu, int threads)
    : device_{device, gpu, threads > 0 ? std::min(threads, usable_threads()) : usable_threads()} {}

void Call::report(double share) {
  throw_if_interrupted();
  progress = share;
}

AnySpace space() {
  static std::once_flag once;
  std::call_once(once, initialize_kokkos);
  // Kokkos's threads take work only from the thread that started them, which a forked process does not have.
  return has_initialized_kokkos ? AnySpace() : AnySpace::named("serial");
}

void bind_call(nb::module_& module) {
  nb::register_exception_translator(translate);
  Py_AtExit(finalize_kokkos);
  module.attr("version") = std::string(version);
  module.def("set_interrupted", set_interrupted);
  nb::enum_<GrmDevice>(module, "Device")
      .value("auto", GrmDevice::automatic)
      .value("cpu", GrmDevice::cpu)
      .value("gpu", GrmDevice::gpu);
  nb::class_<Call>(module, "Call")
      .def(nb::init<GrmDevice, int, int>())
      .def_prop_ro("progress", [](Call const& call) { return call.progress.load(); })
      .def_prop_ro("notes", [](Call const& call) { return texts_of(call.notes); })
      .def_prop_ro("warnings", [](Call const& call) { return texts_of(call.warnings); });
}

}  // namespace bitkin::python
