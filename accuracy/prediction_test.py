import unittest
from xml.etree import ElementTree

from accuracy import plot, prediction
from accuracy.corpus import Case
from accuracy.prediction import Speedup, predicted_by
from accuracy.scoring import Result


def speedup(expected, low, high):
    return {"expected": expected, "low": low, "high": high}


def pair(measured, said, name="problem", kind="lock", software=""):
    problem = Case(name, "", ["4"], "", bottleneck=["lock"], software=software)
    fix = Case(f"{name}-fix", "", ["0"], "", fixes=[name], predicts=[name])
    report = {"bottleneck": {"kind": kind, "speedup": said}}
    return [
        Result(problem, report, measured={"operations_per_second": 100}),
        Result(fix, {}, measured={"operations_per_second": 100 * measured}),
    ]


def failed(results):
    return [name for name, (met, _) in prediction.criteria(results).items() if not met]


class Criteria(unittest.TestCase):
    def test_each_fails_by_itself(self):
        self.assertEqual(failed(pair(2, speedup(2.1, 1.8, 2.4))), [])
        self.assertEqual(failed(pair(2, speedup(2.1, 1.8, 2.4), kind="pool")), ["bottleneck"])
        self.assertEqual(failed(pair(2, speedup(2.3, 1.8, 2.4))), ["error"])
        self.assertEqual(failed(pair(2, speedup(2.1, 2.05, 2.4))), ["range"])
        self.assertEqual(failed(pair(2, speedup(2.1, 1.1, 2.4))), ["width"])

    def test_one_false_promise_among_good_predictions_fails(self):
        good = [run for n in "abcd" for run in pair(2, speedup(2, 2, 2), n)]
        self.assertEqual(failed(good + pair(1.05, speedup(1.3, 1, 1.5))), [])
        self.assertEqual(failed(good + pair(1.05, speedup(1.4, 1, 1.5))), ["promise"])

    def test_no_number_is_a_miss(self):
        self.assertEqual(failed(pair(2, None)), ["error", "range", "width"])

    def test_breadth_counts_pairs_and_not_runs(self):
        def pairs(count, measured, software=""):
            names = (f"{measured}-{n}" for n in range(count))
            return [run for name in names for run in pair(measured, None, name, software=software)]

        enough = pairs(8, 1.0) + pairs(10, 2, "MariaDB") + pairs(22, 3)
        self.assertTrue(prediction.breadth(enough)[0])
        self.assertFalse(prediction.breadth(enough[:-2] * 5)[0])


class Reading(unittest.TestCase):
    def test_full_cpus_promise_nothing_unless_a_finding_does(self):
        report = {"bottleneck": {"kind": "cpu", "speedup": speedup(2, 2, 2)}, "findings": []}
        self.assertEqual(predicted_by(report), Speedup(1, 1, 1.1))
        report["findings"] = [{"speedup": speedup(1.5, 1.2, 2)}]
        self.assertEqual(predicted_by(report), Speedup(1.5, 1.2, 2))

    def test_the_measured_speedup_compares_medians(self):
        runs = pair(2, None) + pair(3, None) + pair(50, None)
        self.assertEqual([p.measured for p in prediction.predictions(runs)], [3, 3, 3])


class Plot(unittest.TestCase):
    def test_an_overestimate_is_above_an_exact_prediction(self):
        runs = pair(2, speedup(2, 1, 3), "a<") + pair(2, speedup(5, 4, 6), "b") + pair(9, None)
        drawing = ElementTree.fromstring(plot.svg(prediction.predictions(runs)))
        exact, over = drawing.findall(".//{*}circle")
        self.assertEqual(exact.get("cx"), over.get("cx"))
        self.assertLess(float(over.get("cy")), float(exact.get("cy")))
        self.assertEqual(len(drawing.findall("{*}g")), 3)
