"""Run every benchmark, one after another, and print their tables as Markdown.

    python benchmarks/run.py [--soak] [NAME ...]

It needs a quiet machine and a screen; on a server, `xvfb-run -s "-screen 0 1600x900x24"`. Each
script says at its top what it measures. The exit status is 1 if any of them gave that.
"""

import argparse
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

# Each script's heading, and options that keep the whole run to a few minutes.
SCRIPTS = {
    "training": ("Training, in µs a batch", "--rounds=2", "--seconds=0.3"),
    "window": ("The window at full speed",),
    "launch": ("Launching, and the first Play",),
    "controls": ("How soon controls answer",),
    "features": ("Features, at the usual size → at ten times that",),
    "exploring": ("Rewinding, the landscape and what-if",),
    "scores": ("Importance and cross-validation",),
    "doctor": ("The doctor", "--rounds=1", "--seconds=2"),
    "python": ("Python and the command line, in seconds",),
    "pictures": ("Pictures",),
    "pretrained": ("Large photos, and the pretrained network", "--count=200"),
    "pad": ("Digits drawn on the pad",),
    "texts": ("Texts",),
    "tables": ("Large tables",),
}


def run(name, heading, *options):
    """Each gets a process of its own, so that none inherits another's memory or caches."""
    print(f"\n## {heading}\n", flush=True)
    status = subprocess.call([sys.executable, Path(__file__).with_name(f"{name}.py"), *options])
    if status:
        print(f"\n**{name}.py ended with status {status}.**", flush=True)
    return status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(SCRIPTS)}")
    parser.add_argument("--soak", action="store_true", help="then ten minutes at full speed")
    options, began = parser.parse_args(), time.perf_counter()
    if unknown := set(options.names) - set(SCRIPTS):
        parser.error(f"There is no benchmark {min(unknown)!r}.")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}.")
    statuses = [run(name, *SCRIPTS[name]) for name in options.names or SCRIPTS]
    if options.soak:
        statuses.append(run("window", "Ten minutes at full speed", "--soak=10"))
    print(f"\nAll this took {(time.perf_counter() - began) / 60:.1f} minutes.")
    return any(statuses)


if __name__ == "__main__":
    sys.exit(main())
