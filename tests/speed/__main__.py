"""Time each operation against its baseline: `python -m tests.speed --seed 1`."""

import argparse
import pkgutil
from collections import Counter
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.speed.harness import RunConfig


def find_groups():
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = {name: import_module(f"tests.speed.{name}") for name in names if name != "__main__"}
    return {
        name: module.measure_timings
        for name, module in modules.items()
        if hasattr(module, "measure_timings")
    }


def main():
    groups = find_groups()
    parser = argparse.ArgumentParser(prog="python -m tests.speed", description=__doc__)
    parser.add_argument("--seed", type=int, required=True, help="generates every input")
    parser.add_argument("--only", action="append", choices=groups, help="a group; may be repeated")
    parser.add_argument("--scale", type=float, default=1.0, help="shrinks the large inputs")
    parser.add_argument(
        "--human-learn", type=Path, metavar="PYTHON", help="a Python that has human-learn 0.3.5"
    )
    parser.add_argument(
        "--embedding-atlas", type=Path, metavar="PYTHON", help="a Python that has Embedding Atlas"
    )
    arguments = parser.parse_args()
    verdicts = Counter()
    for name in arguments.only or groups:
        print(f"\n{name}")
        with TemporaryDirectory() as directory:
            config = RunConfig(
                arguments.seed,
                Path(directory),
                arguments.scale,
                arguments.human_learn,
                embedding_atlas=arguments.embedding_atlas,
            )
            for timing in groups[name](config):
                print(f"  {timing}", flush=True)
                verdicts[timing.verdict] += 1
    met, missed, untimed = (verdicts[verdict] for verdict in ("met", "MISSED", "NOT TIMED"))
    print(f"\nTargets: {met} met, {missed} missed, {untimed} not timed.")


if __name__ == "__main__":
    main()
