// Each iteration drives every spot with a weighted amplitude, keeps only the phase of the sum on the
// modulator, and corrects the weights by the light that results. At first the spots' phases follow that
// light, which raises the efficiency. Then they are held, and the weights converge. The last iterations see
// the grey levels.
#include <algorithm>
#include <random>

#include "device/reduce.hpp"
#include "optics/spot_hologram.hpp"

namespace coldfield::optics {
namespace {

constexpr double free_share = 0.5;
// The power of the amplitude ratio that a weight is multiplied by.
constexpr double first_gain = 0.9;
constexpr int quantised_iterations = 8;
constexpr double window_spots = 1.5;

template <class Real>
struct KeepPhase {
  ComplexOf<Real>* pixels;

  COLDFIELD_HD void operator()(Index i) const {
    const Real inverse = inverse_magnitude(pixels[i]);
    pixels[i] = {inverse > 0 ? pixels[i].re * inverse : 1, pixels[i].im * inverse};
  }
};

// A lattice of spots has a periodic hologram, whose rounding errors would all land on the spots. A fixed
// dither of one level scatters them.
template <class Real>
struct KeepLevel {
  Quantiser quantiser;
  ComplexOf<Real>* pixels;
  std::uint8_t* levels;

  COLDFIELD_HD void operator()(Index i) const {
    std::uint64_t bits = static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93U;
    const double dither = (static_cast<double>(bits >> 40) * 0x1p-24 - 0.5) * (2 * pi / grey_levels);
    levels[i] = quantiser.level(i, std::atan2(pixels[i].im, pixels[i].re) + dither);
    pixels[i] = unit_phase(static_cast<Real>(quantiser.phase(i, levels[i])));
  }
};

struct Balance {
  double log_sum = 0;
  double log_square_sum = 0;
  Maximum most;
  Maximum minus_least;

  COLDFIELD_HD Balance& operator+=(const Balance& other) {
    log_sum += other.log_sum;
    log_square_sum += other.log_square_sum;
    most += other.most;
    minus_least += other.minus_least;
    return *this;
  }
  COLDFIELD_HD double variance(Index count) const { return log_square_sum / count - square(log_sum / count); }
  // (max - min)/(max + min) of the intensities
  double contrast() const { return std::tanh(most.value + minus_least.value); }
};

// log(amplitude/wanted amplitude)
template <class Real>
struct Excess {
  const ComplexOf<Real>* amplitudes;
  const double* wanted;

  COLDFIELD_HD double of(Index spot) const {
    return log((abs2(amplitudes[spot]) + 1e-30) / wanted[spot]) / 2;
  }
  COLDFIELD_HD Balance operator()(Index spot) const {
    const double excess = of(spot);
    return {excess, excess * excess, {excess}, {-excess}};
  }
};

template <class Real>
struct Reweigh {
  Excess<Real> excess;
  Index spots;
  const Balance* balance;  // this iteration's, after all earlier ones
  bool hold_phases;
  const double* gain;
  double* next_gain;
  ComplexOf<Real>* drive;

  COLDFIELD_HD void operator()(Index spot) const {
    // Few spots answer a change of weight more than in proportion, and would swing.
    const bool swings = hold_phases && balance->variance(spots) > balance[-1].variance(spots);
    const double power = swings ? fmax(*gain * 0.6, 0.2) : *gain;
    if (spot == 0) *next_gain = power;
    const double error = fmin(fmax(excess.of(spot) - balance->log_sum / spots, -0.5), 0.5);
    const ComplexOf<Real> made = excess.amplitudes[spot];
    if (!hold_phases && abs2(made) > 0) drive[spot] = made * (magnitude(drive[spot]) / magnitude(made));
    drive[spot] = drive[spot] * static_cast<Real>(exp(-power * error));
  }
};

// Focal pixels from a spot to the edge of its neighbourhood.
int window_reach(const Lens& lens, int axis) {
  return static_cast<int>(std::lround(window_spots * lens.spot_pixels(axis)));
}

}  // namespace

template <class Real>
Hologram design_spots(Device device, const Modulator& modulator, std::vector<Spot> spots,
                      const SpotSettings& settings) {
  using Value = ComplexOf<Real>;
  std::ranges::sort(spots, {}, [](const Spot& spot) { return std::tuple(spot.z, spot.y, spot.x); });
  const Index count = std::ssize(spots);
  const Index pixel_count = modulator.beam.size();
  const double heaviest = std::ranges::max(spots, {}, &Spot::weight).weight;
  std::mt19937_64 random(settings.seed);
  std::vector<double> powers;
  std::vector<Value> first_drive;
  for (const Spot& spot : spots) {
    powers.push_back(spot.weight / heaviest / modulator.envelope(spot.x, spot.y));
    first_drive.push_back(
        (quarter_turn_phase(static_cast<double>(random() >> 11) * 0x1p-51) * std::sqrt(powers.back()))
            .as<Real>());
  }

  SpotTransform<Real> transform(device, modulator, spots);
  const Index iterations = settings.iterations + quantised_iterations;
  const Buffer<double> wanted(device, powers);
  Buffer<Value> drive(device, first_drive);
  Buffer<Value> amplitudes(device, count);
  Buffer<Value> pixels(device, pixel_count);
  Buffer<Balance> balances(device, std::vector<Balance>(iterations + 1));
  Buffer<double> gains(device, std::vector(iterations + 1, first_gain));
  const Buffer<std::uint8_t> level_of_bin(device, modulator.level_of_bin());
  const Buffer<double> phase_of_level(device, modulator.phase_of_level);
  const Buffer<double> correction(device, modulator.correction.values);
  const Quantiser quantiser{level_of_bin.data(), phase_of_level.data(), correction.data()};
  Buffer<std::uint8_t> levels(device, pixel_count);

  Hologram hologram;
  const auto free_iterations = static_cast<Index>(free_share * static_cast<double>(settings.iterations));
  for (Index done = 0; done < iterations; ++done) {
    transform.adjoint(drive.data(), pixels.data());
    if (done == settings.iterations) {
      const std::vector<Value> field = pixels.to_vector();
      hologram.phase.resize(pixel_count);
#pragma omp parallel for schedule(static)
      for (Index i = 0; i < pixel_count; ++i) hologram.phase[i] = std::atan2(field[i].im, field[i].re);
    }
    if (done < settings.iterations) {
      for_each(device, pixel_count, KeepPhase<Real>{pixels.data()});
    } else {
      for_each(device, pixel_count, KeepLevel<Real>{quantiser, pixels.data(), levels.data()});
    }
    transform.forward(pixels.data(), amplitudes.data());
    const Excess<Real> excess{amplitudes.data(), wanted.data()};
    Balance* balance = balances.data() + done + 1;
    reduce_groups(device, 1, count, excess, balance);
    for_each(device, count,
             Reweigh<Real>{excess, count, balance, done >= free_iterations, gains.data() + done,
                           gains.data() + done + 1, drive.data()});
    if (settings.report) settings.report(done);
  }
  hologram.levels = levels.to_vector();
  for (const Balance& balance : balances.to_vector()) hologram.losses.push_back(balance.contrast());
  hologram.losses.erase(hologram.losses.begin());
  return hologram;
}

Window window_around(const Lens& lens, const std::vector<Spot>& spots) {
  Window window{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto place = [axis](const Spot& spot) {
      return static_cast<int>(std::lround(axis == 0 ? spot.x : spot.y));
    };
    const auto [low, high] = std::ranges::minmax(spots, {}, place);
    window.first[axis] = place(low) - window_reach(lens, axis);
    window.size[axis] =
        std::min(place(high) + window_reach(lens, axis) + 1 - window.first[axis], lens.padded[axis]);
  }
  return window;
}

SpotQuality rate_spots(const Modulator& modulator, const std::vector<Spot>& spots,
                       const std::vector<double>& phase) {
  const Lens& lens = modulator.lens;
  std::vector<Complex> pixels(phase.size());
  std::ranges::transform(phase, pixels.begin(), unit_phase<double>);
  std::vector<Complex> amplitudes(spots.size());
  SpotTransform<double>(Device::cpu, modulator, spots).forward(pixels.data(), amplitudes.data());
  SpotQuality quality{};
  std::vector<double> ratios;
  for (std::size_t i = 0; i < spots.size(); ++i) {
    quality.intensities.push_back(abs2(amplitudes[i]) * modulator.envelope(spots[i].x, spots[i].y));
    ratios.push_back(quality.intensities.back() / spots[i].weight);
  }
  const auto [least, most] = std::ranges::minmax(ratios);
  quality.uniformity = 1 - (most - least) / (most + least);

  const Size reach{window_reach(lens, 0), window_reach(lens, 1)};
  for (const double z : planes_of(spots)) {
    std::vector<Spot> here;
    std::ranges::copy_if(spots, std::back_inserter(here), [z](const Spot& spot) { return spot.z == z; });
    const Window window = window_around(lens, here);
    std::vector<Complex> field = modulator.focal_field(phase, window, z);
    for (const Spot& spot : here) {
      for (int dy = -reach.y; dy <= reach.y; ++dy) {
        for (int dx = -reach.x; dx <= reach.x; ++dx) {
          const Index x = (std::lround(spot.x) + dx - window.first.x) % window.size.x;
          const Index y = (std::lround(spot.y) + dy - window.first.y) % window.size.y;
          quality.efficiency += abs2(std::exchange(field[y * window.size.x + x], {}));  // each pixel once
        }
      }
    }
  }
  return quality;
}

template Hologram design_spots<float>(Device, const Modulator&, std::vector<Spot>, const SpotSettings&);
template Hologram design_spots<double>(Device, const Modulator&, std::vector<Spot>, const SpotSettings&);

}  // namespace coldfield::optics
