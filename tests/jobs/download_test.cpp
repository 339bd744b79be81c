// Downloading a starter's weights, from a server on loopback.
#include "engine/starters/download.h"

#include <QTcpServer>
#include <QTcpSocket>

#include "tests/support/testing.h"

using namespace hone;
using namespace hone::testing;

namespace {

/// "abc", with the hash that FIPS 180 gives for it.
constexpr HubFile kFile{"maker/model", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", 3};

/// Gives each request the next of its answers.
class Hub : public QTcpServer {
 public:
  explicit Hub(const Scratch& scratch) {
    listen(QHostAddress::LocalHost);
    qputenv("HF_ENDPOINT", "http://127.0.0.1:" + QByteArray::number(serverPort()));
    qputenv("XDG_CACHE_HOME", (scratch / "cache").c_str());
    connect(this, &QTcpServer::newConnection, [this] {
      QTcpSocket* socket = nextPendingConnection();
      connect(socket, &QTcpSocket::readyRead, [this, socket] {
        asked << socket->readAll().split(' ').value(1);
        socket->write("HTTP/1.1 " + answers.value(asked.size() - 1));
        socket->disconnectFromHost();
      });
    });
  }

  QByteArrayList answers;
  QByteArrayList asked;
};

}  // namespace

class DownloadTest : public QObject {
  Q_OBJECT
 private Q_SLOTS:
  void only_a_whole_and_right_file_is_cached() {
    const Scratch scratch;
    Hub hub(scratch);
    hub.answers = {"404 Not Found\r\nContent-Length: 0\r\n\r\n", "200 OK\r\nContent-Length: 3\r\n\r\nab",
                   "200 OK\r\nContent-Length: 3\r\n\r\nabd",
                   "302 Found\r\nLocation: /moved\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
                   "200 OK\r\nContent-Length: 3\r\n\r\nabc"};
    for (const char* problem : {"cannot download", "cannot download", "damaged"}) {
      HONE_REFUSES(download(kFile, {}), problem);
      QVERIFY(!is_cached(kFile));
    }
    for (int time = 0; time < 2; ++time) QCOMPARE(std::string(download(kFile, {}).text()), "abc");
    QCOMPARE(hub.asked.size(), 5);
    QCOMPARE(hub.asked.first(), "/maker/model/resolve/main/model.safetensors");
    QCOMPARE(hub.asked.last(), "/moved");
  }
};

QTEST_GUILESS_MAIN(DownloadTest)
#include "download_test.moc"
