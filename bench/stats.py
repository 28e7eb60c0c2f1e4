"""Estimates from noisy paired windows."""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# Of each tail. A VM's throughput jumps between regimes, and pairs that span a jump are outliers.
TRIM = 0.2
RESAMPLES = 2000
FEWEST_FOR_INTERVAL = 4

Triple = tuple[float, float, float]  # before, during and after a tracer's window


@dataclass
class Estimate:
    ratio: float
    interval: tuple[float, float] | None  # 95%
    windows: int

    def __str__(self) -> str:
        interval = f" ({self.interval[0]:.3f}-{self.interval[1]:.3f})" if self.interval else ""
        return f"{self.ratio:.3f}{interval}"

    def against(self, lowest: float, highest: float = math.inf) -> str:
        """A goal is met or missed only if the whole interval says so."""
        if self.interval:
            low, high = self.interval
            if lowest <= low and high <= highest:
                return "met"
            if high < lowest or low > highest:
                return "missed"
        return "unresolved"


def trimmed_mean(values: Sequence[float]) -> float:
    cut = int(len(values) * TRIM)
    return statistics.fmean(sorted(values)[cut : len(values) - cut])


def small_sample_stretch(count: int) -> float:
    """A percentile bootstrap is too narrow: it divides by n, and uses z for Student's t."""
    z, freedom = 1.96, count - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    return t / z * math.sqrt(count / freedom)


def mean_of(values: Sequence[float]) -> Estimate:
    """For amounts that come in bursts, where trimming would drop the cost itself."""
    mean, count = statistics.fmean(values), len(values)
    if count < FEWEST_FOR_INTERVAL:
        return Estimate(mean, None, count)
    error = 1.96 * statistics.pstdev(values) / math.sqrt(count) * small_sample_stretch(count)
    return Estimate(mean, (mean - error, mean + error), count)


def estimate(triples: Sequence[Triple]) -> Estimate:
    """The ratio of traced to untraced windows, which must be in the order they were measured.

    Each traced window is paired with both of its neighbours, which cancels drift. The pairs stay
    apart, as their differences are symmetric under no effect and so trimming adds no bias.
    """
    floor = 1e-9  # a window in which nothing at all got done
    pairs = [
        [math.log(max(during, floor) / max(other, floor)) for other in (before, after)]
        for before, during, after in triples
    ]
    count = len(pairs)

    def ratio(chosen: Sequence[int]) -> float:
        return math.exp(trimmed_mean([value for i in chosen for value in pairs[i % count]]))

    if count < FEWEST_FOR_INTERVAL:
        return Estimate(ratio(range(count)), None, count)

    # Neighbours can share an untraced window, so resample them together where there are enough.
    block = 2 if count >= 12 else 1
    generator = random.Random(0)

    def resample() -> float:
        starts = generator.choices(range(count), k=count // block)
        return ratio([start + i for start in starts for i in range(block)])

    ratios = sorted(resample() for _ in range(RESAMPLES))
    tail = RESAMPLES // 40
    centre, stretch = ratio(range(count)), small_sample_stretch(count // block)
    low, high = (centre * (end / centre) ** stretch for end in (ratios[tail], ratios[-1 - tail]))
    return Estimate(centre, (low, high), count)
