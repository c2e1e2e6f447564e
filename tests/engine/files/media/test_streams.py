"""Streams from a server on the loopback interface. A slow machine can only lengthen the times asserted."""

import shutil
import socketserver
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
import pytest

from engine.errors import InputError
from engine.files.downloads import DownloadError, fetch
from engine.files.media import live, streams
from engine.files.media.addresses import without_secrets
from engine.files.media.opening import open_source
from engine.files.media.source import SourceLost
from engine.files.media.video_writer import write_video

pytest_plugins = ["tests.file_server"]

GREYS = range(0, 200, 8)


def grey_of(frame):
    return round(frame.image.mean() / 8) * 8


class _Camera(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        noise = np.random.default_rng(self.client_address[1])
        while not self.server.finished.wait(0.02):
            if (grey := self.server.grey) is not None:
                jpeg = cv2.imencode(".jpg", noise.integers(grey - 3, grey + 4, (48, 64, 3), np.uint8))[1]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg.tobytes() + b"\r\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def camera(monkeypatch):
    """An MJPEG camera that films a wall of `.grey`, and stalls while that is None."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(streams, "_TIMEOUT_SECONDS", 2.0)
    monkeypatch.setattr(live, "_WAKING_SECONDS", 0.0)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Camera) as server:
        server.grey, server.finished, server.handle_error = 40, threading.Event(), lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}/video"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.finished.set()
        server.shutdown()
        thread.join()


def test_a_stall_is_noticed_and_the_picture_returns(camera):
    with open_source(camera.url) as stream:
        assert grey_of(stream.read()) == 40
        camera.grey = None
        with pytest.raises(SourceLost):
            for _ in range(1000):
                stream.read()
        camera.grey = 80
        assert grey_of(stream.read()) == 80


def test_after_a_pause_a_camera_shows_the_present(camera):
    with open_source(camera.url) as stream:
        stream.read()
        time.sleep(0.7)
        camera.grey = 160
        assert grey_of(stream.read()) == 160


def serve_recording(server, folder, name):
    pictures = [np.full((48, 64, 3), grey, np.uint8) for grey in GREYS]
    write_video(folder / "talk.mp4", pictures, 25)
    if name.endswith(".m3u8"):
        with av.open(str(folder / name), "w", options={"hls_time": "0.4", "hls_list_size": "0"}) as playlist:
            track = playlist.add_stream("libx264", 25, {"g": "10"}, width=64, height=48)
            for picture in pictures:
                playlist.mux(track.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            playlist.mux(track.encode())
    server.files.update({f"/{path.name}": path.read_bytes() for path in folder.iterdir()})
    return f"{server.url}/{name}"


@pytest.mark.parametrize("name", ["talk.mp4", "talk.m3u8"])
def test_a_recording_plays_at_its_own_pace_ends_and_plays_again(file_server, tmp_path, name):
    with open_source(serve_recording(file_server, tmp_path, name)) as stream:
        frames = list(iter(stream.read, None))
        assert [grey_of(frame) for frame in frames] == list(GREYS)
        assert frames[-1].time >= (len(GREYS) - 1) / 25
        stream.seek(0)
        assert grey_of(stream.read()) == 0


def test_a_live_playlist_plays_at_its_own_pace(file_server, tmp_path):
    address = serve_recording(file_server, tmp_path, "talk.m3u8")
    file_server.files["/talk.m3u8"] = file_server.files["/talk.m3u8"].replace(b"#EXT-X-ENDLIST", b"")
    file_server.files["/talk.m3u8"] = file_server.files["/talk.m3u8"].replace(b"DURATION:0", b"DURATION:1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_PROBE_MICROSECONDS", 100_000)
        with open_source(address) as stream:
            assert [stream.read() for _ in range(11)][-1].time >= 10 / 25


def test_a_paused_recording_goes_on_where_it_was_without_a_rush(file_server, tmp_path):
    with open_source(serve_recording(file_server, tmp_path, "talk.mp4")) as stream:
        stream.read()
        time.sleep(0.7)
        resumed = time.monotonic()
        assert [grey_of(stream.read()) for _ in range(6)] == list(GREYS[1:7])
        assert time.monotonic() - resumed >= 5 / 25


def test_what_is_no_stream_is_named(file_server, dead_url):
    file_server.files["/page"] = b"<html>Please sign in"
    for address in (f"{file_server.url}/page", f"{file_server.url}/gone", dead_url):
        with pytest.raises(InputError, match="No video answers"):
            open_source(address)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("me:p@ss@camera.test/live?key=1", "camera.test/live"),
        ("me:p/s?s#@camera.test:554/live", "camera.test:554"),
        ("me:p/ss@camera/live", "…"),
        ("ann.lee:1234/56@camera.test/live", "…"),
        ("me:p@ss.wo/rd@camera.test/live", "…"),
        ("camera.test:554;user=admin;password=hunter2/live", "…"),
        ("camera.test&user=admin&password=hunter2", "…"),
        ("admin:hunter2/live", "…"),
        ("camera.test/user=admin&password=p@ss&channel=1&stream=0.sdp?real_stream", "camera.test"),
        ("camera.test/user=admin_password=hunter2_channel=1_stream=0.sdp", "camera.test"),
        ("camera.test/cam/live;pwd=hunter2", "camera.test/cam"),
        ("camera.test/live/admin/hunter2/1.ts", "camera.test/live"),
        ("camera.test/live/123456", "camera.test/live"),
        ("camera.test/Xq3vB9kLm2", "camera.test"),
        ("camera.test?password=hunter2", "camera.test"),
        ("camera.test/video#hunter2", "camera.test/video"),
        ("[::1]:554/Streaming/Channels/101", "[::1]:554/Streaming/Channels/101"),
        ("camera/axis-cgi/mjpg/video.cgi", "camera/axis-cgi/mjpg/video.cgi"),
        ("camera.test/talk.m3u8", "camera.test/talk.m3u8"),
        ("camera.test/", "camera.test/"),
    ],
)
def test_an_address_is_shown_without_its_password(address, shown):
    assert without_secrets(f"rtsp://{address}") == without_secrets(f"rtsp://{shown}") == f"rtsp://{shown}"


def test_no_refusal_shows_the_password(file_server):
    file_server.refusal = 401
    address = f"{file_server.url}/user=admin&password=hunter2"
    for name, cause in ((address, "user name or password"), ("srt" + address[4:], "cannot be opened")):
        with pytest.raises(InputError, match=cause) as refusal:
            open_source(name)
        assert "hunter2" not in str(refusal.value)


@pytest.fixture
def certificate(file_server, tmp_path):
    """The server now speaks HTTPS, under a certificate that it has signed itself."""
    if sys.platform != "linux" or not shutil.which("openssl"):
        pytest.skip("needs openssl, and an FFmpeg that does not use the system's store of certificates")
    public, key = tmp_path / "keys" / "camera.pem", tmp_path / "keys" / "camera.key"
    public.parent.mkdir()
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *options.split(), "-out", public, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, key)
    accept = file_server.get_request

    def accept_securely():
        connection, client = accept()
        return context.wrap_socket(connection, server_side=True), client

    file_server.get_request, file_server.url = accept_securely, file_server.url.replace("http", "https")
    return public


def test_an_unknown_certificate_is_refused_until_it_is_trusted(
    file_server, certificate, tmp_path, monkeypatch
):
    (tmp_path / "served").mkdir()
    address = serve_recording(file_server, tmp_path / "served", "talk.mp4")
    with pytest.raises(InputError, match="no trusted connection"):
        open_source(address)
    with pytest.raises(DownloadError, match="certificate"):
        fetch(address, "", tmp_path / "file", print)
    assert file_server.asked == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with open_source(address) as stream:
        assert grey_of(stream.read()) == 0


def test_a_dead_proxy_is_not_called_offline(file_server, dead_url, tmp_path, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", dead_url)
    with pytest.raises(DownloadError, match="proxy did not connect"):
        fetch(f"{file_server.url}/file", "", tmp_path / "file", print)


class _RtspCamera(socketserver.StreamRequestHandler):
    """It describes one track, notes the transport that is asked for, and hangs up."""

    def handle(self):
        track = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 26\r\na=control:track\r\n"
        while request := self.rfile.readline():
            lines = iter(lambda: self.rfile.readline().strip().decode(), "")
            headers = dict(line.split(": ", 1) for line in lines)
            if request.startswith(b"SETUP"):
                self.server.transports.append(headers["Transport"])
                return
            body = track * request.startswith(b"DESCRIBE")
            head = f"RTSP/1.0 200 OK\r\nCSeq: {headers['CSeq']}\r\nContent-Length: {len(body)}\r\n\r\n"
            self.wfile.write((head + body).encode())


def test_rtsp_asks_for_tcp_first():
    with socketserver.TCPServer(("127.0.0.1", 0), _RtspCamera) as server:
        server.transports, server.timeout = [], 20
        thread = threading.Thread(target=server.handle_request)
        thread.start()
        with pytest.raises(InputError):
            open_source(f"rtsp://127.0.0.1:{server.server_address[1]}/live")
        thread.join()
    assert server.transports[0].startswith("RTP/AVP/TCP")
