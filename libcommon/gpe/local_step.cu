#include "gpe/local_step.hpp"

#include <array>

#include "device/for_each.hpp"

namespace coldfield::gpe {
namespace {

template <class Real>
struct PropagateLocally {
  ComplexOf<Real>* psi;
  LocalFields fields;
  Factor factor;

  COLDFIELD_HD void operator()(Index i) const {
    const Index member = i < fields.points ? 0 : i / fields.points;
    const LocalSite<Real> at(fields, member, i - member * fields.points);
    auto values = at.across(psi);
    propagate_locally(at, values, factor);
  }
};

// Which terms a Hamiltonian without loss has. The CPU can vectorise only if it knows that as it compiles.
struct Form {
  int components;
  bool is_linked = false;  // by one Rabi term, from the first component to the second
  bool is_spinor = false;
  bool has_dipoles = false;
  bool has_lhy = false;

  bool fits(const LocalFields& fields) const {
    return !fields.has_loss && components == fields.components && fields.links == int{is_linked} &&
           (!is_linked || (fields.linked[0] == 0 && fields.linked[1] == 1)) &&
           is_spinor == fields.is_spinor && has_dipoles == (fields.dipolar != nullptr) &&
           has_lhy == fields.has_lhy;
  }
};

constexpr std::array common_forms{Form{.components = 2},
                                  Form{.components = 2, .is_linked = true},
                                  Form{.components = 2, .has_lhy = true},
                                  Form{.components = 3, .is_spinor = true},
                                  Form{.components = 1, .has_dipoles = true},
                                  Form{.components = 1, .has_dipoles = true, .has_lhy = true}};

template <class Real, std::size_t Number>
struct SiteOfForm : LocalSite<Real> {
  using LocalSite<Real>::LocalSite;
  static constexpr int components = common_forms[Number].components;
  static constexpr bool linked = common_forms[Number].is_linked;
  static constexpr bool spinor = common_forms[Number].is_spinor;
  static constexpr bool dipoles = common_forms[Number].has_dipoles;
  static constexpr bool lhy = common_forms[Number].has_lhy;

  static constexpr CoefficientList list() { return {components}; }
  static constexpr bool has_lhy() { return lhy; }
  static constexpr bool has_dipoles() { return dipoles; }
  static constexpr bool has_loss() { return false; }
  static constexpr bool is_spinor() { return spinor; }
  static constexpr int links() { return linked ? 1 : 0; }
  static constexpr int first(int /*link*/) { return 0; }
  static constexpr int second(int /*link*/) { return 1; }
};

template <class Site, class Real>
[[gnu::flatten]] void propagate_stretch(ComplexOf<Real>* psi, const LocalFields fields, const Factor factor,
                                        Index member, Index begin, Index end) {
#pragma GCC ivdep
  for (Index point = begin; point < end; ++point) {
    const Site at(fields, member, point);
    const auto stored = at.across(psi);
    Triple<ComplexOf<Real>> values{};
    for (int c = 0; c < Site::components; ++c) values[c] = {stored[c].re, stored[c].im};
    propagate_locally<false>(at, values, factor);
    for (int c = 0; c < Site::components; ++c) {
      stored[c].re = values[c].re;
      stored[c].im = values[c].im;
    }
  }
}

template <class Real, std::size_t Number = 0>
void propagate(ComplexOf<Real>* psi, Index members, const LocalFields& fields, const Factor& factor,
               Device device) {
  if constexpr (Number == common_forms.size()) {
    for_each(device, members * fields.points, PropagateLocally<Real>{psi, fields, factor});
  } else if (device == Device::gpu || !common_forms[Number].fits(fields)) {
    propagate<Real, Number + 1>(psi, members, fields, factor, device);
  } else {
    const Shape rows{{fields.points, 1, 1}, members};
    detail::for_each_chunk(rows.size(), [&](Index begin, Index end) {
      detail::for_each_row(rows, begin, end, [&](const Point& first, Index length) {
        propagate_stretch<SiteOfForm<Real, Number>>(psi, fields, factor, first.member, first.at.x,
                                                    first.at.x + length);
      });
    });
  }
}

}  // namespace

void propagate_whole_state(Wave& wave, Index members, const LocalFields& fields, const Factor& factor,
                           Device device) {
  wave.precision() == Precision::float32
      ? propagate(static_cast<ComplexOf<float>*>(wave.data()), members, fields, factor, device)
      : propagate(static_cast<Complex*>(wave.data()), members, fields, factor, device);
}

}  // namespace coldfield::gpe
