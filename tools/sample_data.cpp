// Writes the sample's data: Fashion-MNIST images turned upside down, as by a camera that was mounted that way.
#include "engine/data/readers/arrays/npy.h"
#include "engine/data/readers/reader.h"
#include "engine/format/zip.h"

int main(int count, char** words) {
  if (count != 4) return 2;
  constexpr int kSamples = 2400;
  const hone::Dataset dataset = hone::open_dataset(
      {.path = words[1], .targets = words[2], .inputs = {{{1, 28, 28, 1}}}, .outputs = {{{1, 10}}}});
  std::vector<uint8_t> pixels;
  std::vector<uint8_t> classes;
  std::vector<float> image(size_t{28} * 28);
  for (int index = 0; index < kSamples; ++index) {
    dataset.inputs->read(index, image);
    pixels.insert(pixels.end(), image.rbegin(), image.rend());
    dataset.annotations.at(0).values->read(index, std::span(image).first(1));
    classes.push_back(static_cast<uint8_t>(image[0]));
  }
  hone::write_file(words[3], hone::write_zip({{"x.npy", hone::encode_npy({kSamples, 28, 28, 1}, pixels)},
                                              {"y.npy", hone::encode_npy({kSamples}, classes)}}));
  return 0;
}
