"""`python folding.py STORE MOUNT`: a FUSE disk that keeps names as given, but ignores their case and form."""

import os
import sys
from unicodedata import normalize

import mfusepy


def key(name):
    return normalize("NFD", name).casefold()


class Folding(mfusepy.Operations):
    use_ns = True

    def __init__(self, store):
        self.store = store

    def stored(self, path):
        if os.path.lexists(self.store + path):
            return self.store + path
        folder, name = os.path.split(path)
        folder = self.stored(folder)
        return os.path.join(folder, next((each for each in os.listdir(folder) if key(each) == key(name)), name))

    def getattr(self, path, fh=None):
        status = os.lstat(self.stored(path)) if path else os.fstat(fh)
        plain = {f"st_{name}": getattr(status, f"st_{name}") for name in ("ino", "mode", "nlink", "uid", "gid", "size")}
        return plain | {f"st_{name}": getattr(status, f"st_{name}_ns") for name in ("atime", "mtime", "ctime")}

    def readdir(self, path, fh):
        return [(name, self.getattr(os.path.join(path, name)), 0) for name in os.listdir(self.stored(path))]

    def open(self, path, flags):
        return os.open(self.stored(path), flags)

    def create(self, path, mode, flags=0):
        return os.open(self.stored(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)

    def truncate(self, path, length, fh=None):
        os.truncate(self.stored(path), length)

    def mkdir(self, path, mode):
        os.mkdir(self.stored(path), mode)

    def rmdir(self, path):
        os.rmdir(self.stored(path))

    def unlink(self, path):
        os.unlink(self.stored(path))

    def rename(self, old, new):
        os.rename(self.stored(old), self.stored(new))

    def chmod(self, path, mode):
        os.chmod(self.stored(path), mode)

    def utimens(self, path, times=None):
        os.utime(self.stored(path))

    def symlink(self, target, source):
        os.symlink(source, self.stored(target))

    def readlink(self, path):
        return os.readlink(self.stored(path))


if __name__ == "__main__":
    uncached = {"attr_timeout": 0, "entry_timeout": 0, "negative_timeout": 0}
    mfusepy.FUSE(Folding(sys.argv[1]), sys.argv[2], foreground=True, nothreads=True, use_ino=True, **uncached)
