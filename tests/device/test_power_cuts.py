"""Power lost at every block write, on MicroPython's real FAT and littlefs drivers."""

import vfs
from kit import Random, fed

import calib


class Flash:
    """A disk that takes `writes` more blocks, and then takes no more.

    Raw flash erases a block before it writes it, and so loses the one that is cut. A disk with
    its own controller does not.
    """

    def __init__(self, data=None, writes=1 << 20, is_raw=False):
        self.is_raw = is_raw
        self.data, self.writes = bytearray(data or 512 * 64), writes

    def readblocks(self, block, buffer, offset=0):
        start = 512 * block + offset
        buffer[:] = self.data[start : start + len(buffer)]

    def erase(self, block):
        self.data[512 * block : 512 * block + 512] = b"\xff" * 512

    def writeblocks(self, block, buffer, offset=None):
        """FAT gives no offset, and leaves erasing to the disk. littlefs asks for it."""
        for at in range(0, len(buffer), 512):
            self.writes -= 1
            if self.writes == -1 and self.is_raw and offset is None:
                self.erase(block + at // 512)
            if self.writes >= 0:
                part = buffer[at : at + 512]
                start = 512 * block + (offset or 0) + at
                self.data[start : start + len(part)] = part
        return 0 if self.writes >= 0 else -5

    def ioctl(self, operation, block):
        if operation == 6 and self.is_raw:
            self.writes -= 1
            if self.writes < 0:
                return -5
            self.erase(block)
        return {4: 64, 5: 512}.get(operation, 0)


def boot(system, flash, action):
    vfs.mount(system(flash), "/flash")
    try:
        return action()
    except OSError:
        assert flash.writes < 0
    finally:
        vfs.umount("/flash")


def after_cuts(system, data, fit, is_raw):
    """The disk after a save of `fit`, cut at each write in turn, and last of all not cut."""
    writes = 0
    while True:
        flash = Flash(data, writes, is_raw)
        boot(system, flash, lambda: calib.save("/flash/state", fit))
        yield flash.data
        if flash.writes >= 0:
            return
        writes += 1


def saved_count(system, data):
    return boot(system, Flash(data), lambda: calib.load("/flash/state").count)


def test_two_cuts_in_a_row_never_lose_the_state():
    fits = [fed(calib.EllipsoidFit(), Random().shell(count)) for count in (10, 20, 30)]
    for system, is_raw in ((vfs.VfsFat, False), (vfs.VfsLfs2, True)):
        flash, seen = Flash(is_raw=is_raw), set()
        system.mkfs(flash)
        boot(system, flash, lambda: calib.save("/flash/state", fits[0]))
        for first in after_cuts(system, flash.data, fits[1], is_raw):
            old = saved_count(system, first)
            assert old in (10, 20)
            seen.add(old)
            for second in after_cuts(system, first, fits[2], is_raw):
                assert saved_count(system, second) in (old, 30)
        assert seen == {10, 20}


def test_fat_on_raw_flash_can_lose_the_state_but_never_gives_a_wrong_one():
    flash, seen = Flash(), set()
    old, new = (fed(calib.EllipsoidFit(), Random().shell(count)) for count in (10, 20))
    vfs.VfsFat.mkfs(flash)
    boot(vfs.VfsFat, flash, lambda: calib.save("/flash/state", old))
    for data in after_cuts(vfs.VfsFat, flash.data, new, True):
        vfs.mount(vfs.VfsFat(Flash(data)), "/flash")
        try:
            seen.add(calib.load("/flash/state").count)
        except (calib.StateError, OSError):
            seen.add(None)
        vfs.umount("/flash")
    assert seen == {10, 20, None}
