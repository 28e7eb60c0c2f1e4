import json
import unittest

from accuracy import corpus, evidence
from accuracy.corpus import Case
from accuracy.scoring import Result, confusion_matrix, criteria, missing_details

CONVOY = Case("convoy", "", ["4"], "")
HEALTHY = Case("healthy", "", ["0", "1"], "", healthy=True)


def result(case, level, confidence="high", state="classified"):
    return Result(case, {"state": state, "level": level, "confidence": confidence})


def failed(results):
    return [name for name, (met, _) in criteria(results).items() if not met]


class Criteria(unittest.TestCase):
    def test_one_unsure_miss_in_twenty_passes_and_two_do_not(self):
        miss = result(CONVOY, 2, "low")
        self.assertEqual(failed([result(CONVOY, 4)] * 19 + [miss]), [])
        self.assertEqual(failed([result(CONVOY, 4)] * 18 + [miss] * 2), ["right"])

    def test_one_accusation_or_confident_miss_fails(self):
        good = [result(HEALTHY, 0)] * 99
        self.assertEqual(failed([*good, result(HEALTHY, 3, "low")]), ["healthy"])
        self.assertEqual(failed([*good, result(HEALTHY, None, "low", "stuck")]), ["healthy"])
        self.assertEqual(failed([*good, result(HEALTHY, 2)]), ["overconfident"])

    def test_half_is_not_most(self):
        self.assertEqual(failed([result(CONVOY, 4), result(CONVOY, 4, "low")]), ["confident"])

    def test_matrix_marks_wrong_cells(self):
        matrix = confusion_matrix([result(CONVOY, 4), result(CONVOY, 0), result(HEALTHY, 0)])
        self.assertEqual(matrix.splitlines()[2:], ["| 0 or 1 | 1 |  |", "| 4 | **1** | 1 |"])


class Details(unittest.TestCase):
    def test_each_kind_is_checked(self):
        wanted = {"pattern": ["handoff"], "contains": ["GIL"], "phases": ["0", "4"], "time": ["io"]}
        case = Case("all", "", ["4"], "", **wanted)
        good = {
            "findings": [{"pattern": "handoff", "advice": "the GIL"}],
            "phases": [{"level": 0}, {"level": 2}, {"level": 4}],
            "time": {"io": 1, "work": 1},
        }
        bad = {
            "findings": [{"pattern": "yield-loop"}, {"pattern": "handoff"}],
            "phases": [{"level": 4}, {"level": 0}],
            "time": {"io": 0.01, "work": 1},
        }
        self.assertEqual(missing_details(case, good), [])
        self.assertEqual(len(missing_details(case, bad)), 4)


class Corpus(unittest.TestCase):
    def test_every_case_has_evidence(self):
        measured = json.loads(evidence.FILE.read_text())
        self.assertEqual({case.name for case in corpus.load()}, set(measured))

    def test_a_third_is_healthy(self):
        cases = corpus.load()
        self.assertGreater(3 * sum(case.healthy for case in cases), len(cases))
