#include "engine/data/sound/voice.h"

#include <Eigen/Core>
#include <array>

#include "engine/kernels/cpu.h"

namespace hone {
namespace {

/// What the voice aims at for a moment. It glides from one to the next.
struct Phone {
  Eigen::Array4f resonances;  ///< In Hz: three formants, and the centre of the hiss.
  float voiced = 0;           ///< The loudness of each source.
  float hiss = 0;
  float seconds = 0;
};

Phone draw_phone(bool vowel, float size, Random& random) {
  const Eigen::Array4f places(random.uniform(260, 850), random.uniform(750, 2400), random.uniform(2100, 3100),
                              random.uniform(1500, 6000));
  Phone phone{places * size, 0, 0, random.uniform(0.04F, 0.13F)};
  phone.resonances[1] = std::max(phone.resonances[1], phone.resonances[0] + 250);
  if (vowel) return {phone.resonances, random.uniform(0.5F, 1), 0, random.uniform(0.06F, 0.2F)};
  const int kind = random.integer(0, 5);
  if (kind < 2) phone.voiced = random.uniform(0.1F, 0.4F);
  if (kind < 2) phone.resonances[0] = random.uniform(200, 380);
  if (kind > 0 && kind < 5) phone.hiss = std::exp(random.uniform(-4.5F, -1));
  return phone;
}

/// A filter that rings at one frequency.
struct Resonator {
  float pull = 0;
  float damping = 0;
  float last = 0;
  float earlier = 0;

  void tune(float hertz, float width, float rate) {
    const float radius = std::exp(-std::numbers::pi_v<float> * width / rate);
    pull = 2 * radius * std::cos(2 * std::numbers::pi_v<float> * std::min(hertz / rate, 0.45F));
    damping = radius * radius;
  }
  /// With a gain of 1 at 0 Hz.
  float pass(float sample) {
    earlier = std::exchange(last, (1 - pull + damping) * sample + pull * last - damping * earlier);
    return last;
  }
};

}  // namespace

std::vector<float> made_up_word(int rate, Random& random) {
  const FlushDenormals flush;
  const auto second = static_cast<float>(rate);
  const float size = random.uniform(0.92F, 1.15F);
  const float fall = std::exp(random.uniform(-1, 0.4F) / second);
  const float dullness = random.uniform(0.6F, 0.97F);
  float pitch = 85 * std::exp(random.uniform(0, 1));
  std::vector<Phone> phones;
  for (bool vowel = random.integer(0, 3) == 0;
       phones.size() < 2 || (phones.size() < 6 && random.integer(0, 2) > 0);) {
    phones.push_back(draw_phone(vowel, size, random));
    vowel = random.integer(0, 3) > (vowel ? 1 : -1);
  }
  phones.push_back({phones.back().resonances, 0, 0, 0.05F});
  Phone now{phones.front().resonances};
  std::array<Resonator, 4> resonators;
  std::vector<float> word;
  float phase = 0;
  float source = 0;
  constexpr float kTick = 0.002F;
  for (const Phone& phone : phones) {
    for (auto ticks = static_cast<int>(phone.seconds / kTick); ticks > 0; --ticks) {
      now = {now.resonances + 0.05F * (phone.resonances - now.resonances),
             std::lerp(now.voiced, phone.voiced, 0.1F), std::lerp(now.hiss, phone.hiss, 0.15F)};
      for (int index = 0; index < 4; ++index)
        resonators.at(index).tune(now.resonances[index], index < 3 ? 80 + 40 * static_cast<float>(index) : 1500,
                                  second);
      for (int sample = 0; sample < std::max(1, static_cast<int>(kTick * second)); ++sample) {
        const float noise = random.uniform(-1, 1);
        phase += (pitch *= fall) / second;
        source = dullness * source + (1 - dullness) * (std::floor(phase) - pitch / second + 0.01F * noise) * 20;
        phase -= std::floor(phase);
        word.push_back(resonators[2].pass(resonators[1].pass(resonators[0].pass(now.voiced * source))) +
                       resonators[3].pass(now.hiss * noise));
      }
    }
  }
  Eigen::Map<Eigen::ArrayXf> samples(word.data(), std::ssize(word));
  samples *= 0.4F / std::max(samples.abs().maxCoeff(), 1e-6F);
  return word;
}

}  // namespace hone
