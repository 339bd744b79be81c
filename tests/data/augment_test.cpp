#include <algorithm>
#include "engine/data/transforms/transform.h"

#include "engine/data/transforms/warp.h"
#include "tests/data/helpers.h"

using namespace hone;
using namespace hone::testing;

namespace {

constexpr int kSeeds = 40;
const std::vector<PictureLayout> kLayouts{{9, 21, 3}, {9, 21, 3, true}, {9, 21, 1}, {9, 21, 4}, {9, 21, 2, true}};

/// A slope, which bilinear sampling reproduces exactly, seen through `warp`.
Floats slope(const PictureLayout& layout, const Warp& warp = {{0, 0}, {1, 0}, {0, 1}}) {
  Floats pixels(size_t{1} * layout.height * layout.width * layout.channels);
  for (int pixel = 0; pixel < layout.height * layout.width; ++pixel) {
    const auto [row, column] = std::div(pixel, layout.width);
    const float x =
        std::clamp<float>(warp.origin.x + column * warp.across.x + row * warp.down.x, 0, layout.width - 1);
    const float y =
        std::clamp<float>(warp.origin.y + column * warp.across.y + row * warp.down.y, 0, layout.height - 1);
    for (int channel = 0; channel < layout.channels; ++channel) {
      pixels[pixel * layout.pixel_step() + channel * layout.channel_step()] = 2 * x + 10 * y + 40 * channel;
    }
  }
  return pixels;
}

Floats transformed(const std::string& name, const InputForm& form, int seed, Floats values,
                   std::span<const MaskView> masks = {}) {
  const Dataset dataset{.inputs = samples_in_memory({static_cast<int>(values.size())}, values), .form = form};
  Augmentation({name}, dataset).apply({values, masks}, Random(seed));
  return values;
}

Floats augmented(const std::string& name, const PictureLayout& layout, int seed, Floats pixels) {
  return transformed(name, {.pixels = true, .picture = layout}, seed, std::move(pixels));
}

}  // namespace

class AugmentTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void warping_samples_between_pixels_and_repeats_the_edges() {
    const Warp warp{{-1.3F, -2.6F}, {1.1F, 0.3F}, {-0.2F, 1.2F}};
    for (const PictureLayout& layout : kLayouts) {
      Floats pixels = slope(layout);
      warp_picture(warp, layout, pixels);
      QVERIFY(distance(pixels, slope(layout, warp)) < 1e-5);
    }
  }

  void flips_mirror_about_half_of_the_pictures() {
    for (const PictureLayout& layout : kLayouts) {
      int mirrored = 0;
      for (int seed = 0; seed < kSeeds; ++seed) {
        const Floats pixels = augmented("flip", layout, seed, slope(layout));
        if (pixels == slope(layout)) continue;
        QCOMPARE(pixels, slope(layout, {{20, 0}, {-1, 0}, {0, 1}}));
        ++mirrored;
      }
      QVERIFY(mirrored > kSeeds / 4 && mirrored < 3 * kSeeds / 4);
    }
  }

  void crops_and_turns_stay_within_their_bounds() {
    const PictureLayout layout{9, 21, 1};
    constexpr int kMiddle = 4 * 21 + 10;
    float smallest_side = 1;
    float largest_angle = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      const Floats cropped = augmented("crop", layout, seed, slope(layout));
      const float side = (cropped[kMiddle + 1] - cropped[kMiddle]) / 2;
      HONE_NEAR(cropped.back() - cropped.front(), 120 * side, 0.01);
      smallest_side = std::min(smallest_side, side);

      const Floats turned = augmented("rotate", layout, seed, slope(layout));
      HONE_NEAR(turned[kMiddle], 60, 0.001);
      const float direction = std::atan2(turned[kMiddle + 21] - 60, turned[kMiddle + 1] - 60);
      largest_angle = std::max(largest_angle, std::abs(direction - std::atan2(10.F, 2.F)));
    }
    HONE_NEAR(smallest_side, 0.81, 0.01);
    HONE_NEAR(largest_angle * 180 / std::numbers::pi, 14, 1);
  }

  void a_mask_moves_with_its_picture() {
    // The picture is bright just where the mask, which has twice its size, has class 1.
    const auto inside = [](int row, int column) { return row >= 4 && row < 12 && column >= 2 && column < 8; };
    Floats picture;
    for (int at = 0; at < 16 * 16; ++at) picture.push_back(inside(at / 16, at % 16) ? 255 : 0);
    for (const char* name : {"flip", "crop", "rotate"}) {
      int moved = 0;
      for (int seed = 0; seed < kSeeds; ++seed) {
        Floats classes;
        for (int at = 0; at < 32 * 32; ++at) classes.push_back(inside(at / 64, at % 32 / 2) ? 1 : 0);
        const Floats before = classes;
        const MaskView mask{classes, 32, 32};
        const Floats pixels =
            transformed(name, {.pixels = true, .picture = PictureLayout{16, 16, 1}}, seed, picture, {&mask, 1});
        moved += classes != before;
        for (int at = 0; at < 32 * 32; ++at) {
          const float level = pixels[at / 64 * 16 + at % 32 / 2];
          QVERIFY2((level < 250 || classes[at] == 1) && (level > 5 || classes[at] <= 0), name);
        }
      }
      QVERIFY(moved > kSeeds / 4);
    }
  }

  void colour_keeps_grey_grey_and_pixels_in_range() {
    for (int seed = 0; seed < kSeeds; ++seed) {
      const Floats grey = augmented("colour", {1, 1, 3}, seed, {100, 100, 100});
      QVERIFY(grey[0] != 100 && grey[0] == grey[1] && grey[1] == grey[2]);
      HONE_NEAR(grey[0], 100, 20);
      const Floats last = augmented("colour", {1, 2, 3}, seed, {255, 0, 90, 255, 255, 30});
      const Floats first = augmented("colour", {1, 2, 3, true}, seed, {255, 255, 0, 255, 90, 30});
      QVERIFY(distance(last, Floats{first[0], first[2], first[4], first[1], first[3], first[5]}) < 1e-5);
      QVERIFY(std::ranges::min(last) >= 0 && std::ranges::max(last) <= 255);
    }
  }

  void a_shift_moves_all_features_by_up_to_a_tenth() {
    const auto ramp = [](int shift) {
      Floats values;
      for (int moment = 0; moment < 20; ++moment) values.insert(values.end(), 2, std::clamp(moment + shift, 0, 19));
      return values;
    };
    std::vector<int> shifts;
    for (int seed = 0; seed < kSeeds; ++seed) {
      const Floats values = transformed("shift", {.features = 2}, seed, ramp(0));
      shifts.push_back(static_cast<int>(values[20]) - 10);
      QCOMPARE(values, ramp(shifts.back()));
    }
    QCOMPARE(std::ranges::min(shifts), -2);
    QCOMPARE(std::ranges::max(shifts), 2);
  }

  void noise_follows_each_features_deviation() {
    Floats clean;
    for (int moment = 0; moment < 2000; ++moment) clean.insert(clean.end(), {moment % 2 ? 100.F : -100.F, 0.5F});
    const Floats noisy = transformed("noise", {.features = 2}, 1, clean);
    HONE_NEAR(distance(noisy, clean), 0.05, 0.003);
    QCOMPARE(noisy.back(), 0.5F);
  }
};

QTEST_GUILESS_MAIN(AugmentTest)
#include "augment_test.moc"
