"""python -m benchmarks [seqgan] [search] [scaling] [mixing]"""

import platform
import sys

import torch

from benchmarks import mixing, scaling, search, seqgan
from benchmarks.clock import seconds
from sparring.kit import product

PARTS = {"seqgan": seqgan, "search": search, "scaling": scaling, "mixing": mixing}


def main():
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from: {', '.join(PARTS)}.")
    gpu = torch.cuda.is_available()
    device = torch.cuda.get_device_name() if gpu else f"{platform.machine()} CPU"
    print(f"torch {torch.__version__}, {device}, {torch.get_num_threads()} threads")
    square = torch.randn(2048, 2048, device="cuda" if gpu else "cpu")
    for name, multiply in (("torch.mm", torch.mm), ("sparring's product", product)):
        rate = 2 * 2048**3 / seconds(lambda multiply=multiply: multiply(square, square), 9) / 1e9
        print(f"2048 x 2048 float32, {name}: {rate:,.0f} GFLOP/s")
    for name in sys.argv[1:] or PARTS:
        print()
        PARTS[name].report()


if __name__ == "__main__":
    main()
