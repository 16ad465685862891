"""A stock Firefox, driven over its Marionette protocol. Playwright needs a patched build."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

PREFERENCES = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,  # so that it calls no service of its own
    "dom.w3c_touch_events.enabled": 1,
}


@contextmanager
def firefox(program, profile):
    """Yields a function that sends one WebDriver command, and returns its answer."""
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            while not (port.exists() and port.read_text()):
                assert process.poll() is None, "Firefox did not start."
                time.sleep(0.2)
            address = "127.0.0.1", int(port.read_text())
            with socket.create_connection(address, 300) as link, link.makefile("rb") as stream:

                def read():
                    size = b"".join(iter(lambda: stream.read(1) or b":", b":"))
                    return json.loads(stream.read(int(size)))

                def send(name, **parameters):
                    message = json.dumps([0, 0, f"WebDriver:{name}", parameters])
                    link.sendall(f"{len(message)}:{message}".encode())
                    _, _, error, answer = read()
                    assert not error, error
                    return answer

                read()  # its greeting
                send("NewSession")
                yield send
        finally:
            process.terminate()
