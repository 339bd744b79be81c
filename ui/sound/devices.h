// The computer's default loudspeaker and microphone. Nothing touches them until it is used.
#pragma once

#include <QAudioFormat>
#include <QBuffer>
#include <memory>
#include <span>
#include <vector>

class QAudioSink;
class QAudioSource;

namespace hone::ui {

class Loudspeaker : public QObject {
  Q_OBJECT
 public:
  Loudspeaker();
  ~Loudspeaker() override;

  /// Stops what is playing. Returns why these samples cannot play, or nothing.
  QString play(std::span<const float> samples, int rate);

 private:
  QBuffer buffer_;
  std::unique_ptr<QAudioSink> sink_;
};

class Microphone : public QObject {
  Q_OBJECT
 public:
  Microphone();
  ~Microphone() override;

  /// Keeps the last so many seconds. Returns why it cannot, or nothing.
  QString start(double seconds);
  void stop();
  bool listening() const { return source_ != nullptr; }

  int rate() const { return format_.sampleRate(); }
  const std::vector<float>& samples() const { return samples_; }
  /// Whether it has heard those seconds.
  bool full() const { return samples_.size() >= most_; }

 Q_SIGNALS:
  void heard();

 private:
  void take(const QByteArray& bytes);

  QAudioFormat format_;
  std::unique_ptr<QAudioSource> source_;
  std::vector<float> samples_;
  size_t most_ = 0;
};

}  // namespace hone::ui
