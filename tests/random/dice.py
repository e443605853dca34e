"""Seeded draws, and the writing of MJCF elements."""

import math
import random


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def log(self, low, high):
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def vector(self, size, count=3):
        return [self.uniform(-size, size) for _ in range(count)]

    def interval(self, size):
        """Two ends, on either side of zero."""
        return [-self.uniform(0.05, 1) * size, self.uniform(0.05, 1) * size]

    def some(self, probability, **attributes):
        """Each of the attributes, with that probability."""
        return {name: value for name, value in attributes.items() if self.chance(probability)}

    def polynomial(self, scale):
        """A linear coefficient, now and then with the quadratic and cubic ones."""
        return [scale * self.log(0.1, 1) for _ in range(self.choice([1, 1, 1, 3]))]

    def solref(self):
        if self.chance(0.2):
            return [-self.log(200, 3000), -self.log(10, 100)]
        return [self.log(0.005, 0.08), self.uniform(0.6, 1.5)]

    def solimp(self):
        ends = [self.uniform(0.4, 0.95), self.uniform(0.8, 0.98)]
        return [*ends, self.log(1e-3, 0.05), self.uniform(0.2, 0.8), self.choice([1, 2, 2, 3.5])]

    def softness(self, suffix=""):
        return self.some(
            0.25, **{"solref" + suffix: self.solref(), "solimp" + suffix: self.solimp()}
        )


def text(value):
    if isinstance(value, list):
        return " ".join(map(text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def element(tag, attributes=None, children=()):
    head = tag + "".join(f' {name}="{text(value)}"' for name, value in (attributes or {}).items())
    inside = "".join(children)
    return f"<{head}>\n{inside}</{tag}>\n" if inside else f"<{head}/>\n"
