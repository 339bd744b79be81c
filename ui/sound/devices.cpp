#include "ui/sound/devices.h"

#include <QAudioSink>
#include <QAudioSource>
#include <QMediaDevices>

#include "engine/data/sound/recording.h"

namespace hone::ui {
namespace {

QAudioFormat mono_format(const QAudioDevice& device) {
  QAudioFormat format = device.preferredFormat();
  format.setChannelConfig(QAudioFormat::ChannelConfigMono);
  format.setSampleFormat(QAudioFormat::Float);
  return format;
}

}  // namespace

Loudspeaker::Loudspeaker() = default;
Loudspeaker::~Loudspeaker() = default;

QString Loudspeaker::play(std::span<const float> samples, int rate) {
  const QAudioDevice device = QMediaDevices::defaultAudioOutput();
  if (device.isNull()) return tr("This computer has no sound device to play on.");
  const QAudioFormat format = mono_format(device);
  const std::vector<float> converted = resample(samples, rate, format.sampleRate());
  sink_ = std::make_unique<QAudioSink>(device, format);
  buffer_.close();
  buffer_.setData(reinterpret_cast<const char*>(converted.data()),
                  static_cast<int>(converted.size() * sizeof(float)));
  buffer_.open(QIODevice::ReadOnly);
  sink_->start(&buffer_);
  return sink_->error() == QAudio::OpenError ? tr("%1 cannot be opened.").arg(device.description()) : QString();
}

Microphone::Microphone() = default;
Microphone::~Microphone() = default;

QString Microphone::start(double seconds) {
  const QAudioDevice device = QMediaDevices::defaultAudioInput();
  if (device.isNull()) return tr("This computer has no microphone.");
  format_ = mono_format(device);
  samples_.clear();
  most_ = static_cast<size_t>(seconds * rate());
  source_ = std::make_unique<QAudioSource>(device, format_);
  QIODevice* stream = source_->start();
  if (!stream || source_->error() != QAudio::NoError) {
    stop();
    return tr("%1 cannot be opened.").arg(device.description());
  }
  connect(stream, &QIODevice::readyRead, this, [this, stream] { take(stream->readAll()); });
  return {};
}

void Microphone::stop() {
  // It may be in the middle of delivering sound.
  if (source_) source_.release()->deleteLater();
}

void Microphone::take(const QByteArray& bytes) {
  if (!listening()) return;
  const auto* first = reinterpret_cast<const float*>(bytes.data());
  samples_.insert(samples_.end(), first, first + bytes.size() / sizeof(float));
  if (full()) samples_.erase(samples_.begin(), samples_.end() - static_cast<ptrdiff_t>(most_));
  Q_EMIT heard();
}

}  // namespace hone::ui
