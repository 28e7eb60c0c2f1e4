import random
import unittest
from xml.etree import ElementTree

from bench import chart, tables
from bench.stats import Estimate, estimate


class Estimates(unittest.TestCase):
    def test_drift_cancels(self):
        triples = [(1.1**i, 0.9 * 1.1 ** (i + 1), 1.1 ** (i + 2)) for i in range(0, 20, 2)]
        self.assertAlmostEqual(estimate(triples).ratio, 0.9)

    def test_a_stalled_window_is_trimmed(self):
        self.assertAlmostEqual(estimate([(100, 98, 100)] * 9 + [(100, 0, 100)]).ratio, 0.98)

    def test_the_interval_covers_the_truth_and_narrows(self):
        noise = random.Random(1).lognormvariate
        triples = [(noise(0, 0.1), 0.9 * noise(0, 0.1), noise(0, 0.1)) for _ in range(160)]
        few, many = estimate(triples[:10]).interval, estimate(triples).interval
        self.assertTrue(many[0] < 0.9 < many[1])
        self.assertLess(many[1] - many[0], few[1] - few[0])

    def test_too_few_windows_give_no_interval(self):
        self.assertEqual(estimate([(1, 1, 1)] * 3).against(0.98), "unresolved")

    def test_a_goal_needs_the_whole_interval(self):
        for interval, verdict in [
            ((0.985, 1.0), "met"),
            ((0.97, 1.01), "unresolved"),
            ((0.9, 0.97), "missed"),
            ((1.06, 1.2), "missed"),
        ]:
            self.assertEqual(Estimate(1, interval, 9).against(0.98, 1.05), verdict)


class Output(unittest.TestCase):
    def test_runs_are_pooled_and_the_bystander_kept_apart(self):
        def records(subject, during, run):
            window = {"before": 100, "during": during, "after": 100}
            row = {"part": "overhead", "run": run, "subject": subject, "tracer": "default"}
            return [{**row, **window}] * 3

        pooled = records("a", 99.5, "1") + records("bystander", 50, "1") + records("a", 99.5, "2")
        text = tables.markdown(pooled)
        self.assertIn("| all workloads | default | 6 | 0.995 (0.995-0.995) | 0.99: met |", text)
        self.assertIn("bystander", "".join(ElementTree.fromstring(chart.svg(pooled)).itertext()))

    def test_a_cost_that_comes_in_bursts_is_counted_whole(self):
        row = {"part": "cost", "subject": "a", "tracer": "default", "outcome": "0", "hooks_cpu": 0}
        shares = [0.001] * 90 + [0.2] * 10
        text = tables.markdown([{**row, "tracer_cpu": s, "share": s} for s in shares])
        self.assertIn("| 2.090 (", text)
        self.assertNotIn("| met |", text)
