"""Power lost at every block write, on MicroPython's real FAT and littlefs drivers."""

import vfs
from kit import Random, fed

import calib


class Flash:
    """A disk that takes `writes` more blocks, and then takes no more."""

    def __init__(self, data=None, writes=1 << 20):
        self.data, self.writes = bytearray(data or 512 * 64), writes

    def readblocks(self, block, buffer, offset=0):
        start = 512 * block + offset
        buffer[:] = self.data[start : start + len(buffer)]

    def writeblocks(self, block, buffer, offset=0):
        for at in range(0, len(buffer), 512):
            self.writes -= 1
            if self.writes >= 0:
                part = buffer[at : at + 512]
                start = 512 * block + offset + at
                self.data[start : start + len(part)] = part
        return 0 if self.writes >= 0 else -5

    def ioctl(self, operation, _):
        return {4: 64, 5: 512}.get(operation, 0)


def boot(system, flash, action):
    vfs.mount(system(flash), "/flash")
    try:
        return action()
    except OSError:
        assert flash.writes < 0
    finally:
        vfs.umount("/flash")


def after_cuts(system, data, fit):
    """The disk after a save of `fit`, cut at each write in turn, and last of all not cut."""
    writes = 0
    while True:
        flash = Flash(data, writes)
        boot(system, flash, lambda: calib.save("/flash/state", fit))
        yield flash.data
        if flash.writes >= 0:
            return
        writes += 1


def saved_count(system, data):
    return boot(system, Flash(data), lambda: calib.load("/flash/state").count)


def test_two_cuts_in_a_row_never_lose_the_state():
    fits = [fed(calib.EllipsoidFit(), Random().shell(count)) for count in (10, 20, 30)]
    for system in (vfs.VfsFat, vfs.VfsLfs2):
        flash, seen = Flash(), set()
        system.mkfs(flash)
        boot(system, flash, lambda: calib.save("/flash/state", fits[0]))
        for first in after_cuts(system, flash.data, fits[1]):
            old = saved_count(system, first)
            assert old in (10, 20)
            seen.add(old)
            for second in after_cuts(system, first, fits[2]):
                assert saved_count(system, second) in (old, 30)
        assert seen == {10, 20}
