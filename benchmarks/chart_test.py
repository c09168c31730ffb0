"""Checks chart.py on made-up results."""

import json
import tempfile
import unittest
import xml.etree.ElementTree as xml
from pathlib import Path

import chart


class ChartTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def results(self, file: str, processor: str, means: dict[str, float]) -> Path:
        rows = [
            {"name": name, "goal": 2, "all": {"geometric_mean": mean, "worst": 0.5}} for name, mean in means.items()
        ]
        (self.folder / file).write_text(json.dumps({"processor": processor, "threads": 2, "rows": rows}))
        return self.folder / file

    def test_later_rows_replace_earlier_ones_and_text_stays_text(self) -> None:
        first = self.results("1.json", "<CPU>", {"a&b": 1.0, "loss": 0.5, "variant-x": 1.0})
        second = self.results("2.json", "<CPU>", {"a&b": 2.0})
        svg = xml.fromstring(xml.tostring(chart.draw(*chart.read_results([first, second], None))))
        texts = [text.text or "" for text in svg.findall("{*}text")]
        self.assertIn("<CPU>, 2 threads", texts[1])
        self.assertEqual(texts[-4:], ["a&b", "2.00", "loss", "0.50"])
        win, loss = svg.findall("{*}rect")[1:]
        self.assertEqual(win.get("width"), loss.get("width"))
        self.assertEqual((win.get("fill"), loss.get("fill")), (chart.WIN, chart.LOSS))

    def test_refuses_to_mix_machines(self) -> None:
        files = [self.results(f"{name}.json", name, {"row": 1.0}) for name in ("one", "other")]
        with self.assertRaisesRegex(ValueError, "different machines"):
            chart.read_results(files, None)


if __name__ == "__main__":
    unittest.main()
