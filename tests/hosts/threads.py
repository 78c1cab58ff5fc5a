"""Threads in C extensions, a signal handler, a subprocess and a forked pool."""
import multiprocessing
import signal
import subprocess
import threading
import zlib

DATA = b"".join(b"%d " % (n * n) for n in range(200_000))


def compress(level):
    packed = zlib.compress(DATA, level)
    assert zlib.decompress(packed) == DATA
    return zlib.crc32(packed)


results = {}
threads = [
    threading.Thread(target=lambda level=level: results.update({level: compress(level)}))
    for level in (6, 7, 8)
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(sorted(results.items()), flush=True)

signal.signal(signal.SIGALRM, lambda *_: print("alarm", flush=True))
signal.raise_signal(signal.SIGALRM)
print(subprocess.run(["cksum"], input=DATA, capture_output=True, check=True).stdout, flush=True)

pool = multiprocessing.get_context("fork").Pool(2)
print(pool.map(compress, (1, 2)))
pool.close()
pool.join()
raise SystemExit(3)
