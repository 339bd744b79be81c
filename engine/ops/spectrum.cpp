// The front end of audio models. A complex value is two floats, the real part first.
#include <bit>
#include <complex>
#include <numbers>
#include <utility>

#include "engine/model/error.h"
#include "engine/ops/registry.h"

namespace hone {
namespace {

using Complex = std::complex<float>;

/// The discrete Fourier transform of a length that is a power of two.
class Fourier {
 public:
  explicit Fourier(int length) : length_(length) {
    for (int k = 0; k < length / 2; ++k) roots_.emplace_back(std::polar(1.0, -2 * std::numbers::pi * k / length));
  }

  int length() const { return length_; }

  void operator()(Complex* values, int64_t stride) const {
    for (int i = 1, reversed = 0; i < length_; ++i) {
      int bit = length_ / 2;
      for (; reversed & bit; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(values[i * stride], values[reversed * stride]);
    }
    for (int half = 1; half < length_; half *= 2) {
      for (int offset = 0; offset < half; ++offset) {
        const Complex root = roots_[size_t{1} * offset * (length_ / half / 2)];
        for (int i = offset; i < length_; i += 2 * half) {
          // std::complex would check each product for infinities.
          const Complex odd = values[(i + half) * stride];
          const Complex turned(odd.real() * root.real() - odd.imag() * root.imag(),
                               odd.real() * root.imag() + odd.imag() * root.real());
          values[(i + half) * stride] = values[i * stride] - turned;
          values[i * stride] += turned;
        }
      }
    }
  }

 private:
  int length_;
  std::vector<Complex> roots_;
};

class RealFourier2D : public Meaning {
 public:
  explicit RealFourier2D(const Node& node) : Meaning(node), lengths_(node.integers(1, 2)) {
    for (const int length : lengths_) {
      require(length > 0 && length <= 1 << 20 && std::has_single_bit(static_cast<unsigned>(length)),
              "its length {} is no power of two up to 2^20", length);
      node.spend(8.0 * length);
    }
    Shape shape = node.shape(0);
    require(shape.size() >= 2 && node.size(0) > 0 && node.outputs[0]->type == DataType::Complex64,
            "it needs a matrix, and a complex output");
    height_ = std::exchange(shape[shape.size() - 2], lengths_[0]);
    width_ = std::exchange(shape.back(), lengths_[1] / 2 + 1);
    traits_.shapes = {shape};
    traits_.scratch = int64_t{2} * lengths_[1];
    traits_.complex = true;
  }

 protected:
  std::vector<int> lengths_;  ///< Of the transforms down and across.
  int height_ = 0;
  int width_ = 0;
};

class RealFourierKernel : public KernelOf<RealFourier2D> {
 public:
  explicit RealFourierKernel(const RealFourier2D& meaning)
      : KernelOf(meaning), down_(lengths_[0]), across_(lengths_[1]) {}

 private:
  void forward(const Call& call) const override {
    const int64_t kept = across_.length() / 2 + 1;
    auto* row = reinterpret_cast<Complex*>(call.scratch);
    for (int64_t image = 0; image < call.samples * call.inputs[0].size / height_ / width_; ++image) {
      Complex* result = reinterpret_cast<Complex*>(call.outputs[0].values) + image * down_.length() * kept;
      for (int y = 0; y < down_.length(); ++y) {
        for (int x = 0; x < across_.length(); ++x)
          row[x] = y < height_ && x < width_ ? call.inputs[0].values[(image * height_ + y) * width_ + x] : 0;
        across_(row, 1);
        std::copy_n(row, kept, result + y * kept);
      }
      for (int x = 0; x < kept; ++x) down_(result + x, kept);
    }
  }

  Fourier down_;
  Fourier across_;
};

class Magnitude : public Meaning {
 public:
  explicit Magnitude(const Node& node) : Meaning(node) {
    traits_.shapes = {node.shape(0)};
    require(node.inputs[0].tensor->type == DataType::Complex64 && node.outputs[0]->real(),
            "it needs a complex input and a real output");
    traits_.complex = true;
  }
};

class MagnitudeKernel : public KernelOf<Magnitude> {
 public:
  using KernelOf::KernelOf;

 private:
  void forward(const Call& call) const override {
    const float* parts = call.inputs[0].values;
    for (int64_t i = 0; i < call.samples * call.outputs[0].size; ++i)
      call.outputs[0].values[i] = std::hypot(parts[2 * i], parts[2 * i + 1]);
  }
};

}  // namespace

Operators spectrum_operators() {
  return {{"COMPLEX_ABS", implement<Magnitude, MagnitudeKernel>(), Category::Other, OutputScale::FloatOnly,
           Support::Forward},
          {"RFFT2D", implement<RealFourier2D, RealFourierKernel>(), Category::Other, OutputScale::FloatOnly,
           Support::Forward}};
}

}  // namespace hone
