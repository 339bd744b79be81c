#include <QImage>

#include "tests/data/helpers.h"

using namespace hone;
using namespace hone::testing;

namespace {

const Path kFixtures = "tests/data/photos";
const Ports kOnePixel{{1, 1, 1, 3}};

QImage plain(const QColor& colour, QImage::Format format = QImage::Format_RGB32) {
  QImage image(16, 16, QImage::Format_ARGB32);
  image.fill(colour);
  return image.convertToFormat(format);
}

QImage grey_row(const std::vector<uint8_t>& values) {
  return QImage(values.data(), static_cast<int>(values.size()), 1, std::ssize(values), QImage::Format_Grayscale8)
      .copy();
}

Floats pixels(const Source& request, const Ports& shapes = kOnePixel) {
  return all_values(open_data(request, shapes).inputs);
}

}  // namespace

class PhotosTest : public QObject {
  Q_OBJECT
  Scratch scratch_;

  Path save(const Path& name, const QImage& image = plain(Qt::red)) {
    const Path path = scratch_.write(name, "");
    return image.save(QString::fromStdString(path.string()), nullptr, 100) ? path : Path();
  }

 private Q_SLOTS:
  void every_format_gives_what_a_viewer_shows() {
    const QColor orange(200, 100, 50);
    const QColor grey(90, 90, 90);
    const std::vector<std::pair<Path, Floats>> cases{
        {save("a.JPG", plain(orange)), {200, 100, 50}},
        {save("a.bmp", plain(orange)), {200, 100, 50}},
        {save("a.webp", plain(orange)), {200, 100, 50}},
        {save("a.tiff", plain(orange, QImage::Format_RGBX64)), {200, 100, 50}},
        {save("deep.png", plain(orange, QImage::Format_RGBA64)), {200, 100, 50}},
        {save("palette.png", plain(orange, QImage::Format_Indexed8)), {200, 100, 50}},
        {save("grey.jpg", plain(grey, QImage::Format_Grayscale8)), {90, 90, 90}},
        {save("grey16.png", plain(grey, QImage::Format_Grayscale16)), {90, 90, 90}},
        {save("alpha.png", plain({0, 100, 255, 51}, QImage::Format_ARGB32)), {204, 224, 255}},
        {kFixtures / "cmyk.jpg", {204, 0, 102}},
        {kFixtures / "cmyk.tif", {204, 0, 102}}};
    for (const auto& [path, colour] : cases) QVERIFY2(distance(pixels({path}), colour) < 0.01, path.c_str());
  }

  void exif_turns_the_photo() {
    // Each file stores the quarters 0 80 / 160 240, under the orientation in its name.
    const std::vector<std::pair<Path, Floats>> cases{{"exif6.jpg", {160, 0, 240, 80}},
                                                     {"exif5.png", {0, 160, 80, 240}},
                                                     {"exif8.webp", {80, 240, 0, 160}},
                                                     {"exif3.tif", {240, 160, 80, 0}}};
    for (const auto& [name, wanted] : cases) {
      const Floats found = pixels({kFixtures / name}, {{1, 16, 16, 1}});
      QVERIFY2(distance(Floats{found[0], found[15], found[240], found[255]}, wanted) < 0.01, name.c_str());
    }
  }

  void resizing_matches_pillow() {
    QCOMPARE(pixels({save("r.png", grey_row({0, 200, 40, 90, 255, 10, 130}))}, {{1, 1, 3, 1}}),
             (Floats{94, 119, 105}));
    QCOMPARE(pixels({save("r.png", grey_row({0, 200}))}, {{1, 1, 4, 1}}), (Floats{0, 50, 150, 200}));
  }

  void crop_takes_the_middle_and_pad_adds_black() {
    const Path path = save("r.png", grey_row({10, 20, 90}));
    QCOMPARE(pixels({.path = path, .flags = {{"resize", "crop"}}}, {{1, 1, 1, 1}}), Floats{20});
    QCOMPARE(pixels({.path = path, .flags = {{"resize", "pad"}}}, {{1, 3, 3, 1}}),
             (Floats{0, 0, 0, 10, 20, 90, 0, 0, 0}));
  }

  void channels_come_in_the_models_order_and_layout() {
    const Path path = save("c.png", plain({200, 100, 50}));
    QCOMPARE(pixels({.path = path, .flags = {{"colour", "bgr"}}}), (Floats{50, 100, 200}));
    QCOMPARE(pixels({.path = path, .flags = {{"colour", "grey"}}}), (Floats{124, 124, 124}));
    QCOMPARE(pixels({.path = path, .flags = {{"layout", "channels-first"}}}, {{1, 3, 1, 2}}),
             (Floats{200, 200, 100, 100, 50, 50}));
    HONE_REFUSES(pixels({.path = path, .flags = {{"layout", "channels-last"}}}, {{1, 3, 8, 8}}),
                 "--layout channels-first");
    HONE_REFUSES(pixels({path}, {{1, 640}}), "the model takes 1x640");
    HONE_REFUSES(pixels({.path = path, .flags = {{"colour", "bgr"}}}, {{1, 8, 8, 1}}), "one channel");
  }

  void folders_are_classes_and_litter_is_passed_over() {
    for (const char* name :
         {"f/10/a.png", "f/2/deep/b.PNG", "f/été/é.png", "f/2/._b.png", "f/__MACOSX/2/b.png", "f/loose.png"})
      save(name);
    scratch_.write("f/2/.DS_Store", "x");
    scratch_.write("f/2/Thumbs.db", "x");
    create_directory_symlink(scratch_ / "f", scratch_ / "f/2/loop");
    const Dataset dataset = open_data({scratch_ / "f"}, kOnePixel);
    QCOMPARE(dataset.names, (Names{"2/deep/b.PNG", "10/a.png", "été/é.png"}));
    QCOMPARE(dataset.annotations[0].class_names, (Names{"2", "10", "été"}));
    QCOMPARE(all_values(targets_of(dataset)), (Floats{0, 1, 2}));
    QCOMPARE(dataset.hashes[0], dataset.hashes[1]);
    QCOMPARE(skipped_of(dataset), "loose.png: it is not in a class folder\n");
    QVERIFY(!targets_of(open_data({scratch_ / "f/10"}, kOnePixel)));
  }

  void folders_that_hold_the_classes_are_refused() {
    for (const char* name : {"s/all/Train/cat/a.png", "s/all/Train/dog/a.png", "s/all/val/cat/a.png"}) save(name);
    HONE_REFUSES(pixels({scratch_ / "s/all"}), "Give --data " + (scratch_ / "s/all/Train").string());
    HONE_REFUSES(pixels({scratch_ / "s"}), "give --data " + (scratch_ / "s/all").string());
  }

  void unreadable_photos_are_skipped_with_their_reasons() {
    save("u/good.png");
    for (const char* name : {"u/cut.jpg", "u/cut.bmp"}) {
      const Path path = save(name);
      resize_file(path, file_size(path) - 4);
    }
    scratch_.write("u/empty.png", "");
    scratch_.write("u/page.jpg", "<html>");
    scratch_.write("u/huge.pgm", "P5 20000 20000 255\n");
    copy(kFixtures / "grey_alpha.tif", scratch_ / "u");
    const Dataset dataset = open_data({scratch_ / "u"}, kOnePixel);
    QCOMPARE(dataset.names, Names{"good.png"});
    for (const char* reason : {"cut.jpg: it is cut short", "cut.bmp: it is cut short", "empty.png: it is empty",
                               "page.jpg: it is not a JPEG", "20000x20000 pixels, past the limit",
                               "grey_alpha.tif: it is a TIFF of grey and alpha"}) {
      HONE_CONTAINS(skipped_of(dataset), reason);
    }
    HONE_REFUSES(pixels({scratch_ / "u/empty.png"}), "no photo can be used");
  }

  void photos_past_the_cache_are_decoded_again() {
    scratch_.write("k/0.png", "");
    const Path cached = save("k/1.png", plain({1, 2, 3}));
    const Path streamed = save("k/2.png", plain({4, 5, 6}));
    const Dataset dataset = open_data({.path = scratch_ / "k", .cache_bytes = 6}, kOnePixel);
    remove(cached);
    QCOMPARE(all_values(dataset.inputs), (Floats{1, 2, 3, 4, 5, 6}));
    remove(streamed);
    HONE_REFUSES(all_values(dataset.inputs), "2.png: there is no such file");
  }

  void progress_can_cancel() {
    const Progress cancel = [](std::string_view, size_t, size_t) { throw Cancelled(); };
    QVERIFY_THROWS_EXCEPTION(Cancelled, open_data({save("p.png")}, kOnePixel, cancel));
  }

  void a_list_gives_paths_and_labels() {
    save("l/in/a.png");
    save("l/b.png");
    const auto open = [&](std::string_view text, const std::string& targets = {}) {
      return open_data({scratch_.write("l/list.csv", text), targets}, kOnePixel);
    };
    for (const char* text : {"in/a.png,cat\nb.png,dog\n", "My photos\nKind;File\ncat;in\\a.png\n\ndog;b.png\n",
                             "id,file,Label\n1,in/a.png,cat\n2,b.png,dog\n3,gone.png,ant\n4,b.png,\n"}) {
      QCOMPARE(open(text).names, (Names{"in/a.png", "b.png"}));
      QCOMPARE(classes_of(open(text)), (Names{"cat", "dog"}));
    }
    QCOMPARE(classes_of(open("file,age,kind\nb.png,3,cat\n", "KIND")), Names{"cat"});
    HONE_REFUSES(open("file,age,kind\nb.png,3,cat\n"), "Name the one with the labels in --targets");
    QVERIFY(!targets_of(open("file\nb.png\n")));
  }
};

QTEST_GUILESS_MAIN(PhotosTest)
#include "photos_test.moc"
