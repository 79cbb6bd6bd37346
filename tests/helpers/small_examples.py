"""The large examples with fewer rows, for tests that open and train them again and again.

Their answers are still slow enough to be found on another thread.
"""

import json
from functools import cache

from nnviz.experiment import files
from nnviz.schema import as_array, listed_or_packed_pixels

PICTURES = {"mnist": 100, "autoencoder": 150, "digits": 200}
CHARACTERS = {"names": 1500, "shakespeare": 1500}
EACH = {"reads": "each"}
TRANSFORMER = [{"kind": "embed", "neurons": 16}, *2 * [{"kind": "block", "heads": 2}], EACH]
RECIPES = {
    "diffusion-digits": {"rows": 40},
    "diffusion": {"rows": 200},
    "remember": {"rows": 100},
    "reverse": {"count": 150},
    "sums": {"count": 100},
    "words": {"count": 30},
}


def shrink_examples(folder, monkeypatch):
    folder.mkdir()
    for name in *PICTURES, *CHARACTERS, *RECIPES:
        content = json.loads(files.EXAMPLES[name].read_bytes())
        task = content["task"]
        if rows := PICTURES.get(name):
            task["inputs"] = listed_or_packed_pixels(as_array(task["inputs"])[:rows])
            task["labels"] = task["labels"][:rows]
        elif name in CHARACTERS:
            task["text"] = task["text"][: CHARACTERS[name]]
            content["network"] = {"layers": TRANSFORMER}  # So short a text would get an LSTM.
        else:
            task["generator"] |= RECIPES[name]
        (path := folder / f"{name}.nnviz").write_text(json.dumps(content))
        monkeypatch.setitem(files.EXAMPLES, name, path)
    # Or else later tests would find the small ones there.
    monkeypatch.setattr(files, "example_task", cache(files.example_task.__wrapped__))
