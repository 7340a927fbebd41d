"""Average checkpoints of one run, which evens out the noise of its last steps.

python -m training.average OUT.safetensors CHECKPOINT...
"""

import argparse
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("checkpoints", type=Path, nargs="+")
    args = parser.parse_args()
    runs = [load_file(path) for path in args.checkpoints]
    save_file({name: torch.stack([run[name] for run in runs]).mean(0) for name in runs[0]}, args.out)


if __name__ == "__main__":
    main()
