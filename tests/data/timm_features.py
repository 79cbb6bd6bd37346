"""Write timm_features.json: what timm finds in a made-up photo, with made-up and real weights.

Run it with PyTorch and timm: python timm_features.py MODEL.SAFETENSORS
"""

import json
import sys
from pathlib import Path

import timm
import torch
from safetensors.torch import load_file

sys.path.append(str(Path(__file__).parents[1] / "helpers"))
from made_up_weights import made_up, made_up_photo

model = timm.create_model("mobilenetv3_small_100.lamb_in1k", num_classes=0).eval()
mean, spread = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))
photo = ((torch.tensor(made_up_photo()) / 255 - mean) / spread).permute(2, 0, 1)[None]
shapes = {name: tuple(array.shape) for name, array in model.state_dict().items()}
made = {name: torch.tensor(made_up(name, shape)) for name, shape in shapes.items() if shape}
found = {}
for name, weights in ("made up", made), ("real", load_file(sys.argv[1])):
    assert not model.load_state_dict(weights, strict=False).missing_keys
    found[name] = [round(value, 6) for value in model(photo)[0].tolist()]
Path(__file__).with_suffix(".json").write_text(json.dumps(found) + "\n")
