#include "tests/ui/stripes.h"

#include "engine/model/random.h"
#include "ui/storage/storage.h"
#include "ui/style/text.h"

namespace hone::testing {

Path write_stripes(const Path& folder) {
  Random random(1);
  for (int index = 0; index < 30; ++index) {
    QImage image(28, 28, QImage::Format_Grayscale8);
    for (int y = 0; y < 28; ++y) {
      for (int x = 0; x < 28; ++x)
        image.scanLine(y)[x] = static_cast<uchar>((index < 15 ? y : x) / 4 % 2 * 190 + random.integer(0, 60));
    }
    const Path own = folder / (index <= 15 ? "across" : "down");
    create_directories(own);
    image.save(ui::path_text(own / fmt::format("{}.png", index)));
  }
  return folder;
}

void open_stripes(Driver& studio, const Home& home) {
  for (const Path& path : {ui::install_sample().model, write_stripes(home / "stripes")}) {
    studio.drop(path);
    studio.settle();
  }
}

}  // namespace hone::testing
