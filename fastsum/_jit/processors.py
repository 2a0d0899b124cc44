"""The kinds of processor that a wheel's kernels are compiled for, so that they run on other machines too."""

from typing import NamedTuple


class Processor(NamedTuple):
    """LLVM's name for a processor, and its features in LLVM's spelling, such as "+avx2,-avx512f"."""

    name: str
    features: str


# Intel's processors have these since 2013, and AMD's since 2015. The list is all that the name implies.
X86_64_V3 = Processor(
    name="x86-64-v3",
    features=(
        "+64bit,+avx,+avx2,+bmi,+bmi2,+cmov,+crc32,+cx16,+cx8,+f16c,+fma,+fxsr,+lzcnt,+mmx,+movbe,+popcnt,+sahf,"
        "+sse,+sse2,+sse3,+sse4.1,+sse4.2,+ssse3,+xsave"
    ),
)
GENERIC = Processor(name="generic", features="")  # what every processor of an architecture can do


def portable_processors(features: str) -> list[Processor]:
    """Return the kinds whose code runs on a processor with these features, the fastest first."""
    has_v3 = set(X86_64_V3.features.split(",")) <= set(features.split(","))
    return [X86_64_V3, GENERIC] if has_v3 else [GENERIC]
