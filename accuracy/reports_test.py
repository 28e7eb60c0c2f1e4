import tempfile
import unittest
from pathlib import Path

from accuracy import reports


class Steal(unittest.TestCase):
    def test_a_trace_is_disturbed_by_a_large_share_of_several_ticks(self):
        self.assertTrue(reports.is_disturbed((1000, 500), (1150, 550)))
        self.assertFalse(reports.is_disturbed((1000, 500), (1190, 510)))
        self.assertFalse(reports.is_disturbed((1000, 500), (1001, 502)))


class Kept(unittest.TestCase):
    def test_runs_are_found_by_recording_or_by_what_a_failure_left(self):
        files = ["a.rec", "a@3.13.rec", "a-b.1.rec", "a-b.1.json", "a-b.2.measured.json", "c.txt"]
        with tempfile.TemporaryDirectory() as folder:
            for name in files:
                Path(folder, name).touch()
            runs = reports.kept_runs(Path(folder))
        self.assertEqual(runs, {"a": ["", "@3.13"], "a-b": [".1", ".2"]})
