"""The same sums written plainly, with no shift, scale, check or compensation: the baseline."""


class PlainLine:
    def __init__(self):
        self.sums = [0.0] * 6

    def add(self, x, y):
        sums = self.sums
        sums[0] += 1
        sums[1] += x
        sums[2] += y
        sums[3] += x * x
        sums[4] += x * y
        sums[5] += y * y


def plain_moments(dimensions):
    """A class that sums every monomial up to degree four, one multiplication each, unrolled."""
    axes = "xyz"[:dimensions]
    lines, names, level = ["sums = self.sums", "sums[0] += 1"], [""], [""]
    for degree in range(1, 5):
        level = [name + axis for name in level for axis in axes if axis >= name[-1:]]
        for name in level:
            value = name[:-1] + " * " + name[-1] if degree == 4 else name
            if 1 < degree < 4:
                lines.append("%s = %s * %s" % (name, name[:-1], name[-1]))
            lines.append("sums[%d] += %s" % (len(names), value))
            names.append(name)
    source = "class Plain:\n def __init__(self):\n  self.sums = [0.0] * %d\n" % len(names)
    scope = {}
    exec(source + " def add(self, %s):\n  " % ", ".join(axes) + "\n  ".join(lines), scope)
    return scope["Plain"]
