import json
import unittest

from accuracy import corpus, evidence
from accuracy.corpus import Case
from accuracy.process import RunError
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


class ServiceCriteria(unittest.TestCase):
    def test_a_fix_may_read_worse_only_if_both_labels_say_so(self):
        fix = Case("fix", "", ["0", "5"], "", fixes=["convoy"])
        self.assertEqual(failed([result(CONVOY, 4), result(fix, 5)]), [])
        self.assertIn("fixes", failed([result(CONVOY, None, "low", "idle"), result(fix, 5)]))
        self.assertNotIn("fixes", failed([result(CONVOY, None, "low", "idle"), result(fix, 0)]))

    def test_the_line_is_sought_in_the_text_across_line_breaks(self):
        case = Case("lined", "", ["4"], "", line=r"pay \(shop\.c:\d+\)")
        report = {"state": "classified", "level": 4, "confidence": "high", "x": "pay (shop.c:7)"}
        named, unnamed = Result(case, report, "in pay\n   (shop.c:7)"), Result(case, report, "libc")
        self.assertEqual(failed([named] * 9 + [unnamed]), [])
        self.assertEqual(failed([named] * 8 + [unnamed] * 2), ["line"])

    def test_no_stall_may_outlast_the_slowest_request(self):
        run = result(CONVOY, 4)
        run.report["longest_stall"] = {"seconds": 1.7}
        self.assertEqual(failed([run]), [])
        run.measured["worst_latency"] = 1.8
        self.assertEqual(failed([run]), [])
        run.measured["worst_latency"] = 0.009
        self.assertEqual(failed([run]), ["stall"])

    def test_a_steady_case_keeps_one_of_its_verdicts(self):
        case = Case("steady", "", ["0", "4"], "", steady=True)
        self.assertEqual(failed([result(case, 4), result(case, 4)]), [])
        self.assertEqual(failed([result(case, 4), result(case, 0)]), ["steady"])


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

    def test_words_and_doubt_are_checked(self):
        case = Case("words", "", ["4"], "", says=["wake one"], never=["unfair"], unsure=True)
        self.assertEqual(missing_details(case, {"confidence": "low"}, "so wake\none"), [])
        self.assertEqual(len(missing_details(case, {"confidence": "high"}, "be unfair")), 3)


class Corpus(unittest.TestCase):
    def test_every_case_has_evidence(self):
        measured = json.loads(evidence.FILE.read_text())
        self.assertEqual({case.name for case in corpus.load()}, set(measured))

    def test_thirty_pairs_are_servers_under_load(self):
        cases = corpus.load()
        self.assertGreaterEqual(sum(len(c.fixes) for c in cases if c.has_clients), 30)

    def test_a_label_that_cannot_be_scored_is_refused(self):
        for fields in ({"bottleneck": ["mutex"]}, {"predicts": ["convoy"]}, {"line": "("}):
            with self.assertRaises(RunError):
                corpus.check(Case("bad", "", ["0"], "", **fields), {"convoy": CONVOY})

    def test_a_third_is_healthy(self):
        cases = corpus.load()
        self.assertGreater(3 * sum(case.healthy for case in cases), len(cases))
