#include <bitkin/core/detail/invoker/errors.hpp>
#include <bitkin/core/errors.hpp>

namespace bitkin::detail {

ErrorBuffer::ErrorBuffer(AnySpace const& space) : storage_(allocate_shared_with(space, sizeof(ErrorRecord))) {
  new (storage_->data()) ErrorRecord;
}

void ErrorBuffer::throw_if_raised(std::string const& label) const {
  if (record()->index != ErrorRecord::none) throw WorkletError(label, record()->message, record()->index);
}

void rethrow_for_argument(std::string const& label, int argument) {
  auto const in_place = [&](Error const& error) {
    return fmt::format("{}, argument {}: {}", label, argument, error.what());
  };
  try {
    throw;
  } catch (AccessError const& error) {
    throw AccessError(in_place(error));
  } catch (InputError const& error) {
    throw InputError(in_place(error));
  }
}

void throw_length_mismatch(std::string const& label, int argument, Index length, int domain, Index domain_length,
                           bool domain_is_teams) {
  throw InputError("{}: argument {} has {} values, but argument {} has {}{}; a field has one value for each call",
                   label, argument, length, domain, domain_length, domain_is_teams ? " teams" : "");
}

}  // namespace bitkin::detail
