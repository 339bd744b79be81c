#include "engine/data/sound/recording.h"

#include <sndfile.h>
#include <soxr.h>

#include <Eigen/Core>
#include <QDataStream>
#include <QIODevice>
#include <numeric>
#include <set>

#include "engine/data/dataset.h"
#include "engine/data/limits.h"
#include "engine/data/readers/reading.h"
#include "engine/format/file.h"

namespace hone {
namespace {

constexpr int64_t kBlockSeconds = 8;
std::atomic<uint64_t> recordings_opened;

struct SoundFile {
  uint64_t serial = 0;
  SF_INFO facts{};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file{nullptr, sf_close};
  int64_t start = 0;           ///< In the file, of
  std::vector<float> pending;  ///< the samples that were read last. The file stands at their end.

  void open(const Path& path, uint64_t recording) {
    *this = {};
    // The library has one message for all files that it failed to open.
    static std::mutex opening;
    const std::lock_guard lock(opening);
    file.reset(sf_open(path.c_str(), SFM_READ, &facts));
    require(file || sf_error(nullptr) != SF_ERR_SYSTEM, "it cannot be opened");
    require(file != nullptr, "it is damaged, or no WAV, FLAC, Ogg, MP3 or AIFF file");
    require(facts.samplerate >= kMinSoundRate && facts.samplerate <= kMaxSoundRate,
            "its rate of {} Hz is past the limits of {} to {}", facts.samplerate, kMinSoundRate, kMaxSoundRate);
    require(facts.frames == SF_COUNT_MAX || facts.frames / facts.samplerate <= kMaxSoundSeconds,
            "it is longer than the limit of {} hours", kMaxSoundSeconds / 3600);
    serial = recording;
  }

  /// The mean of the channels from `first` to `last`, or to the file's end. Reading on needs no seek.
  std::span<const float> between(int64_t first, int64_t last) {
    if (first < start || first > start + std::ssize(pending)) {
      pending.clear();
      start = sf_seek(file.get(), first, SEEK_SET);
      require(start == first, "it is damaged");
    }
    pending.erase(pending.begin(), pending.begin() + (first - std::exchange(start, first)));
    Eigen::ArrayXXf frames(facts.channels, 4096);
    for (int64_t got = 1; got > 0 && start + std::ssize(pending) < last;) {
      got = sf_readf_float(file.get(), frames.data(), std::min(frames.cols(), last - start - std::ssize(pending)));
      require(sf_error(file.get()) == SF_ERR_NO_ERROR && frames.leftCols(got).allFinite(), "it is damaged");
      pending.resize(pending.size() + got);
      Eigen::Map<Eigen::ArrayXf>(pending.data() + pending.size() - got, got) =
          frames.leftCols(got).colwise().mean();
    }
    return std::span(pending).first(std::min(std::ssize(pending), last - first));
  }
};

thread_local SoundFile open_sound;

}  // namespace

bool is_sound(const Path& path) {
  static const std::set<std::string> kExtensions{".wav",  ".wave", ".flac", ".ogg", ".oga",
                                                 ".opus", ".mp3",  ".aif",  ".aiff"};
  return kExtensions.contains(extension_of(path));
}

std::vector<float> resample(std::span<const float> samples, int from, int to) {
  if (from == to || samples.empty()) return {samples.begin(), samples.end()};
  std::vector<float> result((samples.size() * to + from - 1) / from);
  // The usual filter would take the top tenth of the band, which a front end for 8 kHz sound listens to.
  const soxr_quality_spec_t steep = soxr_quality_spec(SOXR_HQ | SOXR_STEEP_FILTER, 0);
  const soxr_error_t error = soxr_oneshot(from, to, 1, samples.data(), samples.size(), nullptr, result.data(),
                                          result.size(), nullptr, nullptr, &steep, nullptr);
  require(!error, "it cannot be resampled: {}", soxr_strerror(error));
  return result;
}

Recording::Recording(std::vector<float> samples)
    : length_(std::ssize(samples)), block_length_(length_ + 1), hash_(hash_of(samples)), serial_(0) {
  blocks_.push_back(std::make_shared<const std::vector<float>>(std::move(samples)));
}

Recording::Recording(Path path, int rate, Room room)
    : path_(std::move(path)),
      rate_(rate),
      block_length_(kBlockSeconds * rate),
      serial_(++recordings_opened),
      room_(std::move(room)) {
  std::vector<uint64_t> hashes;
  while (length_ == std::ssize(blocks_) * block_length_) {
    const Block block = decode(std::ssize(blocks_));
    const bool is_short = open_sound.facts.frames / open_sound.facts.samplerate < kLongRecordingSeconds;
    blocks_.push_back(is_short && take_room(block) ? block : nullptr);
    hashes.push_back(hash_of(*block));
    length_ += std::ssize(*block);
    require(length_ / rate <= kMaxSoundSeconds, "it is longer than the limit of {} hours", kMaxSoundSeconds / 3600);
  }
  const SF_INFO facts = std::exchange(open_sound, {}).facts;
  file_rate_ = facts.samplerate;
  hash_ = content_hash(Bytes(std::move(hashes)).span());
  // An MP3 file may only estimate its length, and a FLAC file that was written to a pipe states none.
  const int format = facts.format & SF_FORMAT_TYPEMASK;
  const double slack = format == SF_FORMAT_MPEG                                   ? 0.5
                       : format == SF_FORMAT_FLAC && facts.frames == SF_COUNT_MAX ? 0
                                                                                  : 0.99;
  require(static_cast<double>(length_) / rate >= slack * static_cast<double>(facts.frames) / file_rate_,
          "it is cut short");
  require(length_ > 0, "it holds no sound");
}

/// Each block is resampled with some sound on both sides, so its samples are the same however it is reached.
Recording::Block Recording::decode(int64_t index) const {
  if (open_sound.serial != serial_) open_sound.open(path_, serial_);
  const int64_t rate = open_sound.facts.samplerate;
  const int64_t period = rate / std::gcd<int64_t>(rate, rate_);
  const int64_t margin = rate == rate_ ? 0 : (rate / 10 + period - 1) / period * period;
  const int64_t before = index == 0 ? 0 : margin;
  const int64_t first = index * kBlockSeconds * rate;
  const std::vector<float> wide = resample(
      open_sound.between(first - before, first + kBlockSeconds * rate + margin), static_cast<int>(rate), rate_);
  const int64_t skipped = std::min(std::ssize(wide), before * rate_ / rate);
  std::vector<float> block(wide.begin() + skipped,
                           wide.begin() + std::min(std::ssize(wide), skipped + block_length_));
  for (float& sample : block) sample = std::clamp(sample, -1.0F, 1.0F);
  return std::make_shared<const std::vector<float>>(std::move(block));
}

bool Recording::take_room(const Block& block) const {
  const auto bytes = static_cast<int64_t>(block->size() * sizeof(float));
  return (*room_ -= bytes) >= 0;
}

Recording::Block Recording::fetch(int64_t index, bool keep) const {
  if (const std::lock_guard lock(mutex_); blocks_[index]) return blocks_[index];
  // Neighbouring windows lie in the same block, or in two.
  thread_local std::array<std::pair<std::pair<uint64_t, int64_t>, Block>, 2> recent;
  auto& [key, block] = recent.at(index % 2);
  if (key != std::pair(serial_, index)) {
    block = naming_file(path_, [&] { return decode(index); });
    key = {serial_, index};
  }
  require(std::ssize(*block) == std::min(block_length_, length_ - index * block_length_),
          "{} has changed since it was read", path_.string());
  const std::lock_guard lock(mutex_);
  if (keep && !blocks_[index] && take_room(block)) blocks_[index] = block;
  return block;
}

void Recording::read(int64_t first, std::span<float> samples, bool keep) const {
  while (!samples.empty()) {
    const Block block = fetch(first / block_length_, keep);
    const int64_t count = std::min(std::ssize(samples), std::ssize(*block) - first % block_length_);
    std::copy_n(block->data() + first % block_length_, count, samples.data());
    samples = samples.subspan(count);
    first += count;
  }
}

Bytes encode_wav(std::span<const float> samples, int rate) {
  QByteArray bytes;
  QDataStream out(&bytes, QIODevice::WriteOnly);
  out.setByteOrder(QDataStream::LittleEndian);
  const auto size = static_cast<quint32>(2 * samples.size());
  out.writeRawData("RIFF", 4);
  out << size + 36;
  out.writeRawData("WAVEfmt ", 8);
  out << quint32{16} << quint16{1} << quint16{1} << rate << 2 * rate << quint16{2} << quint16{16};
  out.writeRawData("data", 4);
  out << size;
  for (const float sample : samples)
    out << static_cast<qint16>(std::clamp(std::lround(32768 * sample), -32768L, 32767L));
  return to_bytes(bytes.toStdString());
}

}  // namespace hone
