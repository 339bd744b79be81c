#include "engine/starters/download.h"

#include <QCoreApplication>
#include <QCryptographicHash>
#include <QEventLoop>
#include <QNetworkAccessManager>
#include <QNetworkProxyFactory>
#include <QNetworkReply>
#include <QTimer>
#include <optional>

#include "engine/format/user_cache.h"
#include "engine/model/error.h"

namespace hone {
namespace {

constexpr std::string_view kStarterShelf = "starters";

QByteArray fetch(const QUrl& url, int64_t expected, const Progress& progress) {
  constexpr int kPatienceMilliseconds = 60'000;
  // The terminal has no application, and Qt's network needs one.
  static int count = 0;
  std::optional<QCoreApplication> application;
  if (!QCoreApplication::instance()) application.emplace(count, nullptr);
  QNetworkProxyFactory::setUseSystemConfiguration(true);
  QNetworkAccessManager network;
  network.setTransferTimeout(kPatienceMilliseconds);
  const std::unique_ptr<QNetworkReply> reply(network.get(QNetworkRequest(url)));
  QTimer wake;
  wake.start(100);
  // The progress may throw, which it must not do from within Qt's events.
  for (QEventLoop loop; !reply->isFinished() && reply->bytesAvailable() <= expected;) {
    loop.processEvents(QEventLoop::WaitForMoreEvents);
    if (progress) progress("Downloading", std::min<int64_t>(reply->bytesAvailable(), expected), expected);
  }
  require(reply->error() == QNetworkReply::NoError, "cannot download {}: {}", url.toDisplayString().toStdString(),
          reply->errorString().toStdString());
  return reply->readAll();
}

}  // namespace

bool is_cached(const HubFile& file) { return recall_from(kStarterShelf, file.sha256).has_value(); }

Bytes download(const HubFile& file, const Progress& progress) {
  if (const std::optional<Bytes> known = recall_from(kStarterShelf, file.sha256)) return *known;
  QString endpoint = qEnvironmentVariable("HF_ENDPOINT").trimmed();
  if (endpoint.isEmpty()) endpoint = "https://huggingface.co";
  if (!endpoint.endsWith('/')) endpoint += '/';
  const QUrl url(endpoint + QString::fromUtf8(file.repository) + "/resolve/main/model.safetensors");
  const QByteArray content = fetch(url, file.bytes, progress);
  require(QCryptographicHash::hash(content, QCryptographicHash::Sha256).toHex().toStdString() == file.sha256,
          "what came from {} is damaged, or is not the file that Hone knows", url.toDisplayString().toStdString());
  Bytes bytes = to_bytes(content.toStdString());
  remember_in(kStarterShelf, file.sha256, bytes);
  return bytes;
}

}  // namespace hone
